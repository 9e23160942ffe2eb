"""The repository's files, as they would be after `terragrunt stack generate`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from hcl_cst import ParseError, nodes
from tf_fix.terragrunt import FILE_NAME, JSON_FILE_NAME
from tf_fix.values.model import Value
from tf_fix.workspace.sources import SourceError, real_path
from tf_fix.workspace.workspace import Workspace, is_configuration


class CannotFollow(Exception):
    """We cannot tell what Terragrunt would do. Unlike an EvaluationError, `try` does not catch it."""


class Generated(NamedTuple):
    """A folder that a stack generates."""

    template: Path
    values: Value | None
    remote_source: str | None = None


def joined(folder: Path, path: str) -> Path:
    """Like Terragrunt, this removes each `..` without following links."""
    return Path(os.path.normpath(folder / path.replace("\0", "\ufffd")))


class Files:
    """Shared by all the units, so that each file is looked up and parsed once."""

    def __init__(self, workspace: Workspace, top: Path) -> None:
        self.workspace = workspace
        self.top = top
        self.problems: dict[Path, SourceError] = {}
        self.generated: dict[Path, Generated] = {}
        self._is_inside: dict[Path, bool] = {}
        self._bodies: dict[Path, nodes.Body] = {}

    def shown(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.top)).as_posix()

    def is_inside(self, path: Path) -> bool:
        if path not in self._is_inside:
            self._is_inside[path] = real_path(path).is_relative_to(self.top)
        return self._is_inside[path]

    def original(self, path: Path) -> Path:
        """The file that a stack would copy to this path, or else the path itself."""
        if self.generated:
            for folder in (path, *path.parents):
                if generated := self.generated.get(folder):
                    original = generated.template / path.relative_to(folder)
                    if self._is_there(original):
                        return original
        return path

    def locate(self, path: Path) -> Path:
        """Where to read it. Raises CannotFollow outside the repository."""
        original = self.original(path)
        if not self.is_inside(original):
            raise CannotFollow(f"{self.shown(path)} is outside the repository")
        return original

    def _is_there(self, path: Path) -> bool:
        return os.path.exists(path) or path in self.workspace.changes

    def exists(self, path: Path) -> bool:
        return self._is_there(self.original(path))

    def is_folder(self, path: Path) -> bool:
        return os.path.isdir(self.original(path))

    def has_terraform_files(self, folder: Path) -> bool:
        try:
            return any(map(is_configuration, self.workspace.names_in(self.locate(folder))))
        except SourceError:
            return False

    def unit_file(self, folder: Path) -> Path:
        json_file = folder / JSON_FILE_NAME
        return json_file if self.exists(json_file) else folder / FILE_NAME

    def body(self, path: Path) -> nodes.Body:
        """Raises CannotFollow."""
        original = self.locate(path)
        if original not in self._bodies and original not in self.problems:
            if not self._is_there(original) and not os.path.islink(original):
                raise CannotFollow(f"{self.shown(path)} does not exist")
            try:
                self._bodies[original] = self._parse(original)
            except SourceError as error:
                self.problems[original] = error
        if problem := self.problems.get(original):
            raise CannotFollow(f"{self.shown(original)} cannot be read: {problem.message}")
        return self._bodies[original]

    def _parse(self, path: Path) -> nodes.Body:
        file = self.workspace.file(path)
        if not path.name.endswith(".hcl.json"):
            file.parse_fully()
            return file.tree.body
        from hcl_cst.json_syntax import parse_json

        # The workspace would take it for a file of variables, in which `${` means nothing.
        try:
            return parse_json(file.text, {}).body
        except ParseError as error:
            raise file.error(error) from error
