"""The environments that a root's variable files and backend configurations stand for."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.project import names
from tf_fix.project.repository import Repository
from tf_fix.workspace.backends import backend_of
from tf_fix.workspace.deployments import automatic_var_files
from tf_fix.workspace.modules import Module, literal_of
from tf_fix.workspace.sources import SourceError

Name = tuple[str, ...]
Assignments = Mapping[str, nodes.Expression]


class SettingsFile(NamedTuple):
    path: Path
    name: Name
    """Empty for a file that all environments share."""
    assignments: Assignments | None
    """None if it cannot be read."""
    is_backend_config: bool = False

    @property
    def variables(self) -> set[str]:
        return set() if self.is_backend_config else set(self.assignments or ())


class Environments:
    def __init__(self, repository: Repository, root: Module, claimed: Collection[Path]) -> None:
        """`claimed` files are those that the settings or a Terragrunt unit already account for."""
        self._repository, self._root = repository, root
        self._declared = {variable.name: variable for variable in root.of_kind("variable")}
        self.doubts: list[str] = []
        """Why there may be more environments than these."""
        automatic = automatic_var_files(repository.workspace, root.folder)
        self._automatic = [SettingsFile(path, (), self.read(path)) for path in automatic]
        paths = (p for p in repository.settings_files if p not in claimed and p not in automatic)
        files = self._with_parts_joined(list(filter(None, map(self._classified, paths))))
        self.files = files
        self.shared = [file for file in files if not file.name]
        self.named = _by_environment([file for file in files if file.name])
        """The files of each, in the order in which they are passed."""
        self._doubt_rivals(files)

    def read(self, path: Path) -> Assignments | None:
        try:
            file = self._repository.workspace.file(path)
            file.parse_fully()
        except SourceError:
            return None
        assignments = {name: found.value for name, found in file.tree.body.attributes.items()}
        is_encrypted = "sops" in assignments and "sops" not in self._declared
        return None if is_encrypted else assignments

    def _shown(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._root.folder)).as_posix()

    def _classified(self, path: Path) -> SettingsFile | None:
        """None for a file that is an example, or another root's."""
        root = self._root.folder
        fork = Path(os.path.commonpath([root, path]))
        relative = path.relative_to(fork)
        top, is_own = self._repository.top, fork == root
        # An example has its own files, and takes none of those that lie elsewhere.
        above = root.relative_to(top).parts if root.is_relative_to(top) and not is_own else ()
        folders = (*relative.parts[:-1], *above)
        if names.is_example_file(path) or any(map(names.is_example_folder, folders)):
            return None
        owner = self._owner_of(path)
        if owner and not root.is_relative_to(owner):
            return None
        name = names.environment_name(relative, () if is_own else [root.name])
        file = SettingsFile(path, name, self.read(path))
        if not is_own and self._names_another_root(relative, file):
            return None
        known = file.variables & self._declared.keys()
        if path.suffix == names.BACKEND_SUFFIX or (names.is_backend_config(relative) and not known):
            return file._replace(is_backend_config=True) if backend_of(self._root) else None
        if 2 * len(known) >= len(file.variables) and (known or is_own):
            return file
        if known or is_own or (file.assignments is None and self._declared):
            self.doubts.append(f"{self._shown(path)} may be the variables of a deployment")
        return None

    def _owner_of(self, path: Path) -> Path | None:
        """The nearest module or Terragrunt unit above a file, if that can make use of it."""
        repository = self._repository
        for folder in path.parents:
            if folder == self._root.folder or folder in repository.unit_folders:
                return folder
            if folder in repository.module_folders and self._is_used_by(folder, path):
                return folder
        return None

    def _is_used_by(self, folder: Path, path: Path) -> bool:
        workspace = self._repository.workspace
        try:
            module = workspace.module(folder, tofu=True)
        except SourceError:
            return True
        if names.is_backend_config(path.relative_to(folder)):
            return backend_of(module) is not None
        if path.parent == folder and module.of_kind("resource", "data", "module"):
            return True
        variables = self.read(path)
        return not variables or any(f"var.{name}" in module.declarations for name in variables)

    def _names_another_root(self, relative: Path, file: SettingsFile) -> bool:
        """As `config/network/prod.tfvars` does, for the root `app`."""
        repository, stem = self._repository, names.stem_of(relative)
        words = {*relative.parts[:-1], stem, *stem.split(".")}
        if self._root.folder.name in words:
            return False
        for other in repository.folders:
            is_named = other.name in words and not names.is_environments_folder(other)
            if is_named and other not in repository.callers:
                try:
                    declared = repository.workspace.module(other, tofu=True).declarations
                except SourceError:
                    continue
                is_backend = names.is_backend_config(relative)
                if is_backend or all(f"var.{name}" in declared for name in file.variables):
                    return True
        return False

    def _with_parts_joined(self, files: list[SettingsFile]) -> list[SettingsFile]:
        """`network.tfvars` and `db.tfvars`, with no variable in common, are one environment."""
        folders: dict[tuple[Path, Name], list[SettingsFile]] = {}
        for file in files:
            is_by_stem = file.name and file.name[-1] not in file.path.parent.parts
            if is_by_stem and not (file.is_backend_config or names.is_complement(file.path)):
                folders.setdefault((file.path.parent, file.name[:-1]), []).append(file)
        stems = [{file.name[-1] for file in siblings} for siblings in folders.values()]
        joined: set[Path] = set()
        for siblings, own_stems in zip(folders.values(), stems, strict=True):
            if len(siblings) < 2 or any(map(names.is_usual_environment, own_stems)):
                continue
            if any(a.variables & b.variables for a, b in combinations(siblings, 2)):
                continue
            joined.update(file.path for file in siblings)
            are_needed = all(file.variables & self._required for file in siblings)
            if not (are_needed or stems.count(own_stems) > 1):
                self._doubt_pair(siblings[0], siblings[1])
        return [f._replace(name=f.name[:-1]) if f.path in joined else f for f in files]

    @property
    def _required(self) -> set[str]:
        return {name for name, found in self._declared.items() if "default" not in found.attributes}

    def _doubt_pair(self, first: SettingsFile, second: SettingsFile) -> None:
        shown = f"{self._shown(first.path)} and {self._shown(second.path)}"
        self.doubts.append(f"{shown} may belong to different deployments")

    def _doubt_rivals(self, files: Sequence[SettingsFile]) -> None:
        """Files that were taken to be passed together, but do not look it."""
        layers: dict[Name, list[SettingsFile]] = {(): list(self._automatic)}
        for file in files:
            layers.setdefault(file.name, []).append(file)
        for layer in layers.values():
            for first, second in combinations(layer, 2):
                are_backends = first.is_backend_config and second.is_backend_config
                if second not in self._automatic and (are_backends or _disagree(first, second)):
                    self._doubt_pair(first, second)
        for file in self.shared:
            if file.is_backend_config:
                self.doubts.append(f"{self._shown(file.path)} may point at another state")
            elif file.variables & set(self._distinguishing_variables()):
                self.doubts.append(f"{self._shown(file.path)} may be a deployment of its own")

    def _assignments(self) -> list[Assignments]:
        return [_merged(files) for files in self.named.values() if _merged(files)]

    def _distinguishing_variables(self) -> Iterator[str]:
        """Those that every environment sets to a string of its own, as `env = "prod"`."""
        environments = self._assignments()
        for name in environments[0] if environments else ():
            values = [literal_of(assignments.get(name)) for assignments in environments]
            if all(isinstance(v, str) for v in values) and len(set(values)) == len(values):
                yield name

    def condition_of(self, files: Sequence[SettingsFile]) -> str | None:
        """A file that people copy to `terraform.tfvars` may never be passed with `-var-file`.

        That matters where an `.auto.tfvars` file overrides the copy, as it could not the original.
        """
        own, automatic = _merged(files), _merged(self._automatic)
        copies = (_merged([file]) for file in self._automatic)
        is_copied = any(own.keys() == copy.keys() and _agree(own, copy) for copy in copies)
        if is_copied and not _agree(own, automatic):
            return f"{self._shown(files[-1].path)} is passed with -var-file"
        return None

    def includes_default(self) -> bool:
        """Whether a run with no environment's file looks like one more deployment.

        It does for `staging.tfvars` and `prod.tfvars` beside `env = "dev"` in the defaults.
        """
        environments = self._assignments()
        defaults = {name: variable.argument("default") for name, variable in self._declared.items()}
        base = {name: value for name, value in defaults.items() if value}
        base |= _merged([*self._automatic, *self.shared])
        varying = {name for found in environments for name in found} & self._declared.keys()
        if not varying or not varying <= base.keys():
            return False
        distinguishing = varying.intersection(self._distinguishing_variables())
        if distinguishing and not any(literal_of(base[name]) for name in distinguishing):
            return False
        return not any(
            all(
                _equal(found[name], base[name])
                for name in (distinguishing or varying) & found.keys()
            )
            for found in environments
        )


def _by_environment(files: Sequence[SettingsFile]) -> dict[str, list[SettingsFile]]:
    """`prod/common.tfvars` is part of `prod/eu` and `prod/us`, and no environment itself."""
    found = {}
    for name in sorted({file.name for file in files}):
        is_parent = any(f.name[: len(name)] == name != f.name for f in files)
        if not (is_parent and all(names.is_complement(f.path) for f in files if f.name == name)):
            layers = (file for file in files if name[: len(file.name)] == file.name)
            found[name] = sorted(layers, key=lambda file: len(file.name))
    # A folder that holds them all, such as `deploy/`, is no part of their names.
    while found and all(name[1:] and name[0] == next(iter(found))[0] for name in found):
        if names.is_usual_environment(next(iter(found))[0]):
            break
        found = {name[1:]: layers for name, layers in found.items()}
    return {"/".join(name): layers for name, layers in found.items()}


def _merged(files: Sequence[SettingsFile]) -> dict[str, nodes.Expression]:
    given = (file.assignments or {} for file in files if not file.is_backend_config)
    return {name: value for assignments in given for name, value in assignments.items()}


def _disagree(first: SettingsFile, second: SettingsFile) -> bool:
    return not _agree(_merged([first]), _merged([second]))


def _agree(first: Assignments, second: Assignments) -> bool:
    return all(_equal(first[name], second[name]) for name in first.keys() & second.keys())


def _equal(first: nodes.Expression, second: nodes.Expression) -> bool:
    return "".join(first.text.split()) == "".join(second.text.split())
