"""Copying from the user's own folders into a scratch checkout. No link is ever followed."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tf_fix.batch.job import Job, Request
from tf_fix.batch.listing import parse_state_option
from tf_fix.project.files import files_under, ignored_files_under
from tf_fix.project.names import is_settings_file
from tf_fix.workspace.local_state import WORKSPACES_FOLDER
from tf_fix.workspace.settings import FILE_NAME, StateOption, read_settings
from tf_fix.workspace.sources import SourceError

DATA_FOLDER = ".terraform"
_FROM_INIT = ("modules", "environment", "terraform.tfstate")
_ALSO_LENT = (WORKSPACES_FOLDER, DATA_FOLDER, ".terraform.lock.hcl")
_NEVER_COPIED = (".git", ".terragrunt-cache")


def is_inside(path: Path, top: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(top)


def cut_outward_links(top: Path) -> None:
    """They stay, so that a module never quietly loses a file, but they lead to nothing."""
    for parent, folders, names in os.walk(top):
        for path in (Path(parent, name) for name in (*folders, *names)):
            if path.is_symlink() and not is_inside(path, top):
                path.unlink()
                path.symlink_to(_nowhere(top))


def _nowhere(top: Path) -> Path:
    return top.parent.parent / "outside" / "the repository"


class _Copier:
    def __init__(self, original: Path, top: Path, skipped: tuple[Path | None, ...] = ()) -> None:
        self.copied: set[Path] = set()
        self._original = original
        self._top = top
        self._skipped = (top, *skipped)

    def copy(self, name: Path, replace: bool = False) -> None:
        source, target = self._original / name, self._top / name
        is_linked = any(os.path.realpath(p.parent) != str(p.parent) for p in (source, target))
        if is_linked or name.name in _NEVER_COPIED or source in self._skipped:
            return
        if source.is_dir() and not source.is_symlink():
            inner = _FROM_INIT if name.name == DATA_FOLDER else os.listdir(source)
            for child in inner:
                self.copy(name / child, replace)
        elif source.is_symlink() or source.is_file():
            if os.path.lexists(target) and not (replace and target.is_file()):
                return
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            self._copy_file(source, target)
            self.copied.add(target)

    def _copy_file(self, source: Path, target: Path) -> None:
        if not source.is_symlink():
            shutil.copy(source, target)
        elif is_inside(source, self._original):
            target.symlink_to(
                self._top / Path(os.path.realpath(source)).relative_to(self._original)
            )
        else:
            target.symlink_to(_nowhere(self._top))


def copy_folder(original: Path, top: Path, job: Job) -> None:
    # The output and scratch folders may lie inside it.
    copier = _Copier(original, top, (job.request.out, job.scratch.parent))
    for name in os.listdir(original):
        copier.copy(Path(name))


def lend_local_files(original: Path, top: Path, folder: Path, request: Request) -> frozenset[Path]:
    """Add what git usually ignores, but says what is deployed: state, variables and modules.

    Without them, a fix that `tf-fix --write` would hold back in the user's folder could pass here.
    """
    copier = _Copier(original, top)
    states = [parse_state_option(text, folder).file for text in request.states]
    # These may lie in folders of which nothing is committed.
    found = (*files_under(original, _is_lent), *ignored_files_under(original, _is_lent))
    variables = [top / path.relative_to(original) for path in found]
    for parent in [Path(parent) for parent, _, _ in os.walk(top)]:
        with suppress(OSError):
            names = os.listdir(original / parent.relative_to(top))
            states += (parent / name for name in names if name.endswith(".tfstate"))
            variables += (parent / n for n in names if is_settings_file(n) or n in _ALSO_LENT)
        for path, is_state in _named_in_settings(parent / FILE_NAME):
            (states if is_state else variables).append(path)
    # A committed state may be older than the one beside it.
    for paths, replace in ((states, True), (variables, False)):
        for path in (Path(os.path.normpath(path)) for path in paths):
            if path.is_relative_to(top) and path != top:
                copier.copy(path.relative_to(top), replace or path.name == WORKSPACES_FOLDER)
    return frozenset(copier.copied)


def _is_lent(name: str) -> bool:
    return is_settings_file(name) or name.endswith(".tfstate")


def _named_in_settings(path: Path) -> Iterator[tuple[Path, bool]]:
    try:
        settings = read_settings(path)
    except SourceError:
        # If it is there and matters, the analysis reports it.
        return
    yield from ((StateOption.parse(text, path.parent).file, True) for text in settings.state)
    yield from ((file, False) for file in settings.var_files)
    for deployment in settings.deployment:
        yield from ((file, False) for file in deployment.var_files)
        if deployment.state:
            yield deployment.state, True
