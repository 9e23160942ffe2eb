"""A throwaway copy of a tree, in which the engine may write what it likes."""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tf_fix.project.files import SKIPPED_FOLDERS
from tf_fix.terraform_cli.interrupts import awaited_at_exit, stop_if_exiting


class Scratch:
    """Every path is mirrored whole, so that relative paths and folder names keep their values."""

    def __init__(self, folder: Path, trees: Collection[Path]) -> None:
        self._folder = folder
        self._mirror = folder / "tree"
        self._trees = [t for t in set(trees) if not any(p in trees for p in t.parents)]
        self._private = 0
        for tree in self._trees:
            self._copy(tree)

    def place(self, path: Path) -> Path:
        return self._mirror / path.relative_to(path.anchor)

    def origin(self, copy: Path) -> Path:
        """The inverse of `place`."""
        real = Path(os.path.realpath(copy.parent), copy.name)
        if not real.is_relative_to(self._mirror):
            return real
        return Path(self._trees[0].anchor) / real.relative_to(self._mirror)

    def private_folder(self) -> Path:
        """A new folder that no configuration can come upon."""
        self._private += 1
        folder = self._folder / str(self._private)
        folder.mkdir()
        return folder

    def write(self, path: Path, text: str | None) -> None:
        """Replace the copy of a file, or with None, remove it. A link is never followed."""
        copy = self.place(path)
        if not Path(os.path.realpath(copy.parent)).is_relative_to(self._mirror):
            raise OSError(f"{path.parent} is a link to a folder that was not copied")
        copy.unlink(missing_ok=True)
        if text is not None:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text.encode())

    def _copy(self, tree: Path) -> None:
        for parent, folders, names in os.walk(tree):
            stop_if_exiting()
            self.place(Path(parent)).mkdir(parents=True, exist_ok=True)
            # The temporary folder may itself lie in the tree.
            folders[:] = [name for name in folders if Path(parent, name) != self._folder]
            folders[:] = set(folders) - SKIPPED_FOLDERS
            for name in (*folders, *set(names) - SKIPPED_FOLDERS):
                self._copy_entry(Path(parent, name))

    def _copy_entry(self, path: Path) -> None:
        copy = self.place(path)
        if path.is_symlink():
            target = Path(os.path.realpath(path))
            if any(map(target.is_relative_to, self._trees)):
                return copy.symlink_to(self.place(target))
            if os.path.isdir(target):
                return copy.symlink_to(target)
        if os.path.isfile(path) and os.access(path, os.R_OK):
            shutil.copy(path, copy)


@contextmanager
def scratch_copy(trees: Collection[Path]) -> Iterator[Scratch]:
    """Only its owner can read it. It is also removed if the process exits first."""
    with (
        awaited_at_exit(),
        TemporaryDirectory(prefix="tf-fix-", ignore_cleanup_errors=True) as folder,
    ):
        yield Scratch(Path(os.path.realpath(folder)), trees)
