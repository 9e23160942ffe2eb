"""Telling the units from the files that only serve them: templates, and included parents."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tf_fix.terragrunt import CACHE_FOLDER, STACK_FILE_NAME
from tf_fix.terragrunt.configuration import Reader
from tf_fix.terragrunt.files import CannotFollow, Files
from tf_fix.terragrunt.following import follow
from tf_fix.terragrunt.stacks import Stack
from tf_fix.terragrunt.units import UnfollowedUnit, Unit
from tf_fix.workspace.local_state import DEFAULT_STATE
from tf_fix.workspace.sources import SourceError
from tf_fix.workspace.workspace import Workspace


def discover(
    workspace: Workspace, paths: Sequence[Path], top: Path
) -> Iterator[Unit | UnfollowedUnit | SourceError]:
    files = Files(workspace, top)
    stacks = _outermost_stacks(files, [p.parent for p in paths if p.name == STACK_FILE_NAME])
    written = [path.parent for path in paths if path.name != STACK_FILE_NAME]
    folders = _unit_folders(files, stacks, written)
    with_autoinclude = {folder for stack in stacks for folder in stack.with_autoinclude}

    found: list[Unit | UnfollowedUnit] = []
    includers: dict[Path, list[Path]] = {}
    for folder in folders:
        try:
            unit = Reader(files, folder).configuration(files.unit_file(folder))
        except CannotFollow as error:
            found.append(UnfollowedUnit(folder, str(error)))
            continue
        with suppress(CannotFollow):
            for path in set(unit.included_paths().values()) - {unit.path}:
                includers.setdefault(path, []).append(folder)
        if folder in with_autoinclude or files.exists(folder / "terragrunt.autoinclude.hcl"):
            # It may replace the source.
            found.append(UnfollowedUnit(folder, "`autoinclude` is not supported"))
        elif followed := follow(unit):
            found.append(followed)

    for each in found:
        children = includers.get(files.unit_file(each.folder), [])
        if not _is_only_included(files, each, children):
            yield each
    for stack in stacks:
        yield from stack.unfollowed
    yield from files.problems.values()


def _has_run(files: Files, folder: Path) -> bool:
    """Whether Terragrunt has left signs of running in the folder itself."""
    return any(files.exists(folder / name) for name in (CACHE_FOLDER, DEFAULT_STATE))


def _outermost_stacks(files: Files, folders: Sequence[Path]) -> list[Stack]:
    """Those that are not merely another's template, or its generated copy."""
    stacks: list[Stack] = []
    for folder in sorted(folders):
        if folder not in files.generated:
            stacks.append(Stack(files, folder))
    templates = {each.template for stack in stacks for each in stack.generated.values()}
    # Stacks that only nest each other are kept, so that the cycle is reported.
    outermost = (stack for stack in stacks if stack.folder not in templates)
    nested = {each.template for stack in outermost for each in stack.generated.values()}
    return [
        stack
        for stack in stacks
        if stack.folder not in nested or any(_has_run(files, unit) for unit in stack.units)
    ]


def _unit_folders(files: Files, stacks: Sequence[Stack], written: Collection[Path]) -> list[Path]:
    copies: dict[Path, list[Path]] = {}
    for stack in stacks:
        for folder, generated in stack.generated.items():
            copies.setdefault(generated.template, []).append(folder)
    folders = {folder for stack in stacks for folder in stack.units}
    for folder in written:
        if folder not in copies or _has_run(files, folder):
            folders.add(folder)
        if copies and folder not in copies:
            # A template is copied whole, with any unit that lies deeper in it.
            for parent in folder.parents:
                folders.update(copy / folder.relative_to(parent) for copy in copies.get(parent, ()))
    return sorted(folders)


def _is_only_included(files: Files, unit: Unit | UnfollowedUnit, children: Sequence[Path]) -> bool:
    """A unit may include the file of another that is deployed too, as prod may include dev's."""
    if not children or _has_run(files, unit.folder):
        return False
    is_parent = all(child.is_relative_to(unit.folder) for child in children)
    if isinstance(unit, UnfollowedUnit):
        return is_parent or unit.source == "*"
    return is_parent and unit.source != unit.folder
