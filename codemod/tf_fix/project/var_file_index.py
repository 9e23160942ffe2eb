"""The variable files and backend configurations of a repository, by the folder that they serve."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from hcl_cst import nodes
from tf_fix.project import names
from tf_fix.project.repository import Repository
from tf_fix.workspace.backends import backend_of
from tf_fix.workspace.deployments import is_automatic_var_file
from tf_fix.workspace.sources import EncryptedError, SourceError

Assignments = Mapping[str, nodes.Expression]

# A larger one is a state or a data set, and slow to parse.
_LARGEST_PLAIN_JSON = 100_000


class VarFileIndex:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.errors: dict[Path, SourceError] = {}
        """Of the files that `read` gave None for."""

    def within_reach_of(self, root: Path) -> list[Path]:
        """Those that no other module, unit or example has for itself."""
        return [path for home in (root, *root.parents, None) for path in self._homes.get(home, ())]

    def is_example_folder(self, folder: Path, path: Path) -> bool:
        """`sites/docs` is not, where `sites/www` has a file of the same name as `path`."""
        if not names.is_example_folder(folder.name):
            return False
        cousins = (p.parent for p in self.repository.settings_files if p.name == path.name)
        peers = (p for p in cousins if p.parent == folder.parent != self.repository.top)
        return folder != path.parent or all(
            names.is_example_folder(peer.name) or peer in self.repository.module_folders
            for peer in peers
        )

    def is_declared_only_by(self, root: Path, variables: Iterable[str]) -> bool:
        """Whether no other root has a use for one of these variables."""
        return any(self._declarers.get(name, set()) <= {root} for name in variables)

    @cached_property
    def _declarers(self) -> dict[str, set[Path]]:
        repository, declarers = self.repository, defaultdict(set)
        for folder in (f for f in repository.folders if f not in repository.callers):
            with suppress(SourceError):
                for variable in repository.workspace.module(folder, tofu=True).of_kind("variable"):
                    declarers[variable.name].add(folder)
        return declarers

    def read(self, path: Path) -> Assignments | None:
        try:
            return self._assignments(path)
        except SourceError as error:
            self.errors[path] = error
            return None

    def _assignments(self, path: Path) -> Assignments:
        if names.is_encrypted(path):
            raise EncryptedError(path, "it is encrypted")
        file = self.repository.workspace.file(path)
        if ".tfvars" not in path.name and len(file.text) > _LARGEST_PLAIN_JSON:
            raise SourceError(path, "it is too large")
        file.parse_fully()
        assignments = {name: found.value for name, found in file.tree.body.attributes.items()}
        if isinstance(assignments.get("sops"), nodes.Object):
            raise EncryptedError(path, "it is encrypted with sops")
        return assignments

    @cached_property
    def _homes(self) -> dict[Path | None, list[Path]]:
        homes: dict[Path | None, list[Path]] = {}
        paths = dict.fromkeys(self.repository.settings_files)
        for path in paths:
            # An encrypted file says nothing that its decrypted copy does not.
            if names.is_example_file(path) or (
                names.is_encrypted(path) and path.with_suffix("") in paths
            ):
                continue
            home = next((folder for folder in path.parents if self._keeps(folder, path)), None)
            if not (home == path.parent and is_automatic_var_file(path.name)):
                homes.setdefault(home, []).append(path)
        return homes

    def _keeps(self, folder: Path, path: Path) -> bool:
        """Whether a folder above a file is an example, a unit, or a module that can use the file."""
        repository = self.repository
        if folder in repository.unit_folders:
            return True
        if folder not in repository.module_folders:
            is_inside = folder != repository.top and folder.is_relative_to(repository.top)
            return is_inside and self.is_example_folder(folder, path)
        try:
            module = repository.workspace.module(folder, tofu=True)
        except SourceError:
            return True
        if names.is_backend_config(path.relative_to(folder)):
            return backend_of(module) is not None
        if path.parent == folder and module.of_kind("resource", "data", "module"):
            return True
        variables = self.read(path)
        return not variables or any(f"var.{name}" in module.declarations for name in variables)
