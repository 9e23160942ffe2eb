"""Finding the modules of a repository, and which of them are roots."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from hcl_cst import ParseError
from tf_fix import terragrunt
from tf_fix.terragrunt.reading import read_units
from tf_fix.terragrunt.units import Unit
from tf_fix.workspace.modules import literal_of
from tf_fix.workspace.sources import SourceError
from tf_fix.workspace.workspace import Workspace, is_configuration

SKIPPED_FOLDERS = frozenset({".git", ".terraform", ".terragrunt-cache"})
_MAY_CALL = re.compile(r'module(?:"\s*:|[ \t]*+(?:"|/\*|[\w-]++[ \t]*+[{/]))')


def git_top(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if (folder / ".git").exists()), None)


def _is_wanted(name: str) -> bool:
    return is_configuration(name) or name in terragrunt.FILE_NAMES


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - SKIPPED_FOLDERS)
        yield from (Path(parent, name) for name in names if _is_wanted(name))


def _git(folder: Path, *arguments: str) -> bytes | None:
    import subprocess

    # A repository's own configuration could name a program to run as its file monitor.
    command = ["git", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
    except OSError:
        return None
    return done.stdout if done.returncode == 0 else None


def files_under(folder: Path) -> list[Path]:
    """What git does not ignore. A folder that is itself ignored was named, and is read whole."""
    listing = None
    if git_top(folder):
        listing = _git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if not listing:
        return list(_walk(folder))
    found: list[Path] = []
    for entry in os.fsdecode(listing).split("\0"):
        name = entry.rpartition("/")[2]
        if entry and SKIPPED_FOLDERS.isdisjoint(entry.split("/")):
            if _is_wanted(name):
                found += [folder / entry] * os.path.lexists(folder / entry)
            elif not name:
                # Git lists a repository inside this one as a folder.
                found += files_under(folder / entry)
    return found


class Repository:
    """The folders below `top` that hold a module, and who calls or deploys each."""

    def __init__(self, workspace: Workspace, top: Path, named: Iterable[Path] = ()) -> None:
        """`named` folders are searched too, even if they are ignored."""
        self.workspace = workspace
        self.top = top
        self.problems: list[SourceError] = []
        files = {*files_under(top), *(p for p in workspace.changes if p.is_relative_to(top))}
        for folder in named:
            if folder != top:
                files.update(files_under(folder))
            files.update(folder / name for name in workspace.names_in(folder) if _is_wanted(name))
        self._unit_files = sorted(p for p in files if p.name in terragrunt.FILE_NAMES)
        self.folders = sorted({path.parent for path in files if is_configuration(path.name)})
        self._callees: dict[Path, set[Path]] = {}

    @cached_property
    def units(self) -> dict[Path, list[Unit]]:
        """By the folder that they deploy."""
        units: dict[Path, list[Unit]] = {}
        for found in read_units(self.workspace, self._unit_files, self.top):
            if isinstance(found, Unit):
                units.setdefault(found.source, []).append(found)
            elif isinstance(found, SourceError):
                self.problems.append(found)
        return units

    def callees(self, folder: Path) -> set[Path]:
        if folder not in self._callees:
            targets = (self.workspace.local_target(folder, s) for s in self._sources(folder))
            self._callees[folder] = set(filter(None, targets))
        return self._callees[folder]

    def _sources(self, folder: Path) -> Iterator[str]:
        try:
            names = self.workspace.names_in(folder)
        except SourceError:
            return
        for name in filter(is_configuration, names):
            try:
                file = self.workspace.file(folder / name)
                calls = file.tree.body.blocks_of("module") if _MAY_CALL.search(file.text) else []
                sources = filter(None, (call.body.attributes.get("source") for call in calls))
                yield from (str(literal_of(source.value)) for source in sources)
            except (SourceError, ParseError):
                # Reported when the module is loaded.
                continue

    @cached_property
    def callers(self) -> dict[Path, set[Path]]:
        callers: dict[Path, set[Path]] = {}
        for folder in self.folders:
            for callee in self.callees(folder) - {folder}:
                callers.setdefault(callee, set()).add(folder)
        return callers

    def reached_from(self, folder: Path) -> set[Path]:
        reached, pending = {folder}, [folder]
        while pending:
            fresh = self.callees(pending.pop()) - reached
            reached |= fresh
            pending += fresh
        return reached

    def roots_of(self, folders: Iterable[Path], declared: Iterable[Path] = ()) -> list[Path]:
        """The root modules that are, or lead to, any of these folders."""
        above, pending = set(folders), list(folders)
        while pending:
            fresh = self.callers.get(pending.pop(), set()) - above
            above |= fresh
            pending += fresh
        deployed = {*declared, *self.units}
        roots = {f for f in above if f in deployed or f not in self.callers or self._has_state(f)}
        # Modules that only call each other have no root, and must still be looked at.
        orphans = above.difference(*map(self.reached_from, roots))
        return sorted(roots | orphans)

    def _has_state(self, folder: Path) -> bool:
        try:
            module = self.workspace.module(folder)
            backend = module.settings("backend", 1) or module.settings("cloud")
        except SourceError:
            return False
        return bool(backend) or "terraform.tfstate" in self.workspace.names_in(folder)
