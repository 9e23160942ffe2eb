"""The environments that a root's variable files and backend configurations stand for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from hcl_cst import nodes
from tf_fix.project import names
from tf_fix.project.var_file_index import Assignments
from tf_fix.project.var_files import Name, SettingsFile, VarFiles
from tf_fix.workspace.modules import literal_of


class Environments:
    def __init__(self, files: VarFiles) -> None:
        self._declared, self._automatic, self._shown = files.declared, files.automatic, files.shown
        self.doubts = list(files.doubts)
        """Why there may be more environments than these."""
        self.files = self._with_parts_joined(files.found)
        self.shared = [file for file in self.files if not file.name]
        self.named = _by_environment([file for file in self.files if file.name])
        """The files of each, in the order in which they are passed."""
        self._doubt_rivals(self.files)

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
