"""Following one unit to the module that it deploys."""

from __future__ import annotations

from functools import cache, partial
from pathlib import Path

from tf_fix.evaluate.functions.registry import TOO_DEEP
from tf_fix.terragrunt import CACHE_FOLDER
from tf_fix.terragrunt.cache import cached_module
from tf_fix.terragrunt.configuration import Configuration, why_unknown
from tf_fix.terragrunt.files import CannotFollow, joined
from tf_fix.terragrunt.generating import generated_files
from tf_fix.terragrunt.patterns import pattern_of, text_of
from tf_fix.terragrunt.settings import settings_of
from tf_fix.terragrunt.sources import checkout_path, folder_of, local_path, source_pattern
from tf_fix.terragrunt.units import UnfollowedUnit, Unit
from tf_fix.values.model import Value
from tf_fix.workspace.sources import real_path


def follow(unit: Configuration) -> Unit | UnfollowedUnit | None:
    """None when it deploys nothing."""
    try:
        source = unit.source()
    except CannotFollow as error:
        own = source_pattern(unit.folder, unit.own_source())
        return UnfollowedUnit(unit.folder, str(error), own)
    try:
        if source is None or text_of(source) == "":
            return _without_source(unit)
        return _with_source(unit, source)
    except CannotFollow as error:
        return UnfollowedUnit(unit.folder, str(error), source_pattern(unit.folder, source))
    except RecursionError:
        return UnfollowedUnit(unit.folder, TOO_DEEP)


def _without_source(unit: Configuration) -> Unit | None:
    files = unit.reader.files
    if files.has_terraform_files(unit.folder):
        return _unit(unit, real_path(files.original(unit.folder)))

    if any(file.may_call_a_module for file in generated_files(unit, unit.folder)):
        raise CannotFollow("it has no source, and all its Terraform files are generated")
    return None


def _with_source(unit: Configuration, source: Value) -> Unit:
    files = unit.reader.files
    text = text_of(source)
    if (module := folder_of(files, unit.folder, source)) is None:
        if text is None:
            raise CannotFollow(why_unknown("its source", source))
        return _unit(unit, _download(unit, text), text)
    is_mapped = local_path(pattern_of(source)) is None
    if not is_mapped and not files.is_inside(module):
        raise CannotFollow(f"its source {files.shown(module)} is outside the repository")
    if not files.is_folder(module):
        raise CannotFollow(f"its source {files.shown(module)} is not a folder")
    if not (is_mapped or any(map(files.has_terraform_files, (module, unit.folder)))):
        raise CannotFollow(f"its source {files.shown(module)} has no Terraform files")
    return _unit(unit, module)


def _download(unit: Configuration, source: str) -> Path:
    files = unit.reader.files
    path = checkout_path(source)
    if path is not None and files.is_inside(joined(unit.folder, path)):
        # A cached copy would hide that today's edits reach this unit when its `ref` moves.
        raise CannotFollow(
            f"its source {source} is another commit of this repository:"
            " list it in the `sources` setting to check it against the files here"
        )
    folder = joined(unit.folder, text_of(unit.setting("download_dir")) or CACHE_FOLDER)
    if module := cached_module(files, folder, unit.folder, source):
        return real_path(module)
    raise CannotFollow(
        f"its source {source} is not in {CACHE_FOLDER}:"
        " run `terragrunt init` there, or list it in the `sources` setting"
    )


def _unit(unit: Configuration, module: Path, remote_source: str | None = None) -> Unit:
    generated = unit.reader.files.generated
    # The module may be part of a template that a stack has downloaded.
    holders = (generated[f] for f in (module, *module.parents) if f in generated)
    remote_source = remote_source or next(filter(None, (h.remote_source for h in holders)), None)
    template = unit.reader.files.original(unit.folder)
    settings = cache(partial(settings_of, unit, module))
    is_copy = unit.folder in generated or template != unit.folder
    return Unit(unit.folder, module, settings, remote_source, template if is_copy else None)
