"""Which of a repository's variable files and backend configurations are one root's."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.project import names
from tf_fix.project.repository import Repository
from tf_fix.workspace.backends import backend_of
from tf_fix.workspace.deployments import automatic_var_files
from tf_fix.workspace.modules import Module
from tf_fix.workspace.sources import SourceError

Name = tuple[str, ...]
Assignments = Mapping[str, nodes.Expression]

# A larger one is a state or a data set, and slow to parse.
_LARGEST_PLAIN_JSON = 100_000


class SettingsFile(NamedTuple):
    path: Path
    name: Name
    """Of its environment. Empty for a file that all environments share."""
    assignments: Assignments | None
    """None if it cannot be read."""
    is_backend_config: bool = False

    @property
    def variables(self) -> set[str]:
        return set() if self.is_backend_config else set(self.assignments or ())


class VarFiles:
    def __init__(
        self,
        repository: Repository,
        root: Module,
        claimed: Collection[Path],
        used: Collection[Path],
    ) -> None:
        """`claimed` files are accounted for already. `used` ones surely deploy this root."""
        self._repository, self.root = repository, root
        self.declared = {variable.name: variable for variable in root.of_kind("variable")}
        self.doubts: list[str] = []
        """About files that may be this root's, or not."""
        automatic = automatic_var_files(repository.workspace, root.folder)
        self.automatic = [SettingsFile(path, (), self._read(path)) for path in automatic]
        twins = {path: list(self._twins_of(path)) for path in used}
        self.twins = {twin for path, found in twins.items() if found for twin in (path, *found)}
        """Used files that have look-alikes beside them, and those look-alikes."""
        candidates = sorted({*repository.settings_files, *self.twins} - {*claimed, *automatic})
        # An encrypted file says nothing that its decrypted copy does not.
        candidates = [
            p for p in candidates if p.with_suffix("") not in candidates or p.suffix == ".json"
        ]
        self.found = list(filter(None, map(self._classified, candidates)))

    def shown(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root.folder)).as_posix()

    def _read(self, path: Path) -> Assignments | None:
        try:
            if names.is_encrypted(path):
                return None
            if ".tfvars" not in path.name and path.stat().st_size > _LARGEST_PLAIN_JSON:
                return None
            file = self._repository.workspace.file(path)
            file.parse_fully()
        except (SourceError, OSError):
            return None
        assignments = {name: found.value for name, found in file.tree.body.attributes.items()}
        is_encrypted = "sops" in assignments and "sops" not in self.declared
        return None if is_encrypted else assignments

    def _twins_of(self, path: Path) -> Iterator[Path]:
        """`prod.json` for `dev.json`, and `prod/terraform.tfvars` for `dev/terraform.tfvars`."""
        own, repository = set(self._read(path) or ()), self._repository
        others: list[Path] = []
        with suppress(OSError):
            others += path.parent.glob(f"*{path.suffix}")
            if not names.environment_name(Path(path.name), [self.root.folder.name]):
                cousins = (folder / path.name for folder in path.parent.parent.iterdir())
                others += (p for p in cousins if p.parent not in repository.module_folders)
        for other in others:
            theirs = set(self._read(other) or ()) if other != path else set()
            is_alike = own & theirs and 2 * len(own & theirs) >= min(len(own), len(theirs))
            if is_alike and not names.is_example_file(other):
                yield other

    def _classified(self, path: Path) -> SettingsFile | None:
        """None for a file that is an example, or another root's."""
        root = self.root.folder
        fork = Path(os.path.commonpath([root, path]))
        relative, is_own = path.relative_to(fork), fork == root
        name = names.environment_name(relative, () if is_own else [root.name])
        if path in self.twins:
            return SettingsFile(path, name, self._read(path))
        if self._is_example(relative, is_own):
            return None
        owner = self._owner_of(path)
        if owner and not root.is_relative_to(owner):
            return None
        file = SettingsFile(path, name, self._read(path))
        if not is_own and self._names_another_root(relative, file):
            return None
        known = file.variables & self.declared.keys()
        is_fit = 2 * len(known) >= len(file.variables)
        if names.is_plain_json(path.name):
            return file if known and is_fit else None
        if path.suffix == names.BACKEND_SUFFIX or (names.is_backend_config(relative) and not known):
            return file._replace(is_backend_config=True) if backend_of(self.root) else None
        if is_fit and (known or is_own):
            return file
        if known or is_own or (file.assignments is None and self.declared):
            self.doubts.append(f"{self.shown(path)} may be the variables of a deployment")
        return None

    def _is_example(self, relative: Path, is_own: bool) -> bool:
        """A root that is an example has its own files, and takes none that lie elsewhere."""
        root, top = self.root.folder, self._repository.top
        above = root.relative_to(top).parts[:-1] if root.is_relative_to(top) and not is_own else ()
        folders = (*relative.parts[:-1], *above)
        return names.is_example_file(relative) or any(map(names.is_example_folder, folders))

    def _owner_of(self, path: Path) -> Path | None:
        """The nearest module or Terragrunt unit above a file, if that can make use of it."""
        repository = self._repository
        for folder in path.parents:
            if folder == self.root.folder or folder in repository.unit_folders:
                return folder
            if folder in repository.module_folders and self._is_used_by(folder, path):
                return folder
        return None

    def _is_used_by(self, folder: Path, path: Path) -> bool:
        try:
            module = self._repository.workspace.module(folder, tofu=True)
        except SourceError:
            return True
        if names.is_backend_config(path.relative_to(folder)):
            return backend_of(module) is not None
        if path.parent == folder and module.of_kind("resource", "data", "module"):
            return True
        variables = self._read(path)
        return not variables or any(f"var.{name}" in module.declarations for name in variables)

    def _names_another_root(self, relative: Path, file: SettingsFile) -> bool:
        """As `config/network/prod.tfvars` does, for the root `app`."""
        repository, stem, root = self._repository, names.stem_of(relative), self.root.folder
        words = {*relative.parts[:-1], stem, *stem.split(".")}
        if root.name in words:
            return False
        for other in (folder for folder in repository.folders if folder.name in words):
            # Only for a root that is one environment itself is `prod` another root's name.
            is_environment = names.is_usual_environment(other.name) and other.parent != root.parent
            if is_environment or names.is_environments_folder(other) or other in repository.callers:
                continue
            with suppress(SourceError):
                declared = repository.workspace.module(other, tofu=True).declarations
                is_backend = names.is_backend_config(relative)
                if is_backend or all(f"var.{name}" in declared for name in file.variables):
                    return True
        return False
