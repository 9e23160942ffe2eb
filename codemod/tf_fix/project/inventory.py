"""The deployments of one root module, and whether there may be more."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from hcl_cst import ParseError
from tf_fix.project.computed_sources import with_computed_sources
from tf_fix.project.engines import engine_for, named_engine
from tf_fix.project.environments import Environments
from tf_fix.project.gaps import gaps_of
from tf_fix.project.names import environment_of
from tf_fix.project.pipelines import Gap
from tf_fix.project.var_file_index import VarFileIndex
from tf_fix.project.var_files import SettingsFile, VarFiles
from tf_fix.terragrunt.units import Unit
from tf_fix.values.model import Opaque, Value
from tf_fix.workspace.backends import backend_kind, backend_of, missing_arguments
from tf_fix.workspace.deployments import (
    WORKSPACE,
    Data,
    Deployment,
    Input,
    Typed,
    automatic_var_files,
    is_automatic_var_file,
    loading_order,
    module_tree,
)
from tf_fix.workspace.local_state import local_workspaces
from tf_fix.workspace.requirements import Warn, locked_versions
from tf_fix.workspace.settings import DeploymentSetting, Settings
from tf_fix.workspace.sources import EncryptedError, SourceError, SourceFile
from tf_fix.workspace.workspace import Overlay, is_configuration

Argument = Path | tuple[str, str]
"""A `-var-file`, or the name and the value of a `-var`."""

Layer = Argument | Mapping[str, object] | SettingsFile | SourceFile


class Inventory:
    """Making one raises SourceError."""

    def __init__(
        self,
        index: VarFileIndex,
        root: Path,
        settings: Settings,
        arguments: Sequence[Argument],
        states: Sequence[Path],
        warn: Warn,
    ) -> None:
        """`arguments` are the `--var-file` and `--var` options, and `states` the files of `--state`."""
        self.root, self._index, repository = root, index, index.repository
        self._repository, self._workspace = repository, repository.workspace
        self._settings, self._warn = settings, warn
        self._entries = [entry for entry in settings.deployment if entry.root == root]
        self._units = repository.units.get(root, [])
        states = [*states, *filter(None, (entry.state for entry in self._entries))]
        named = named_engine(repository, root, settings, states, warn)
        locked = locked_versions(self._workspace, root, warn)
        self._plain = Deployment(root, repository.top, named.provisional, locked=locked)
        self._module = self._workspace.module(root, self._plain.tofu)
        passed = [Path(os.path.abspath(a)) for a in arguments if isinstance(a, Path)]
        listed = [path for entry in self._entries for path in entry.var_files]
        self._var_files = VarFiles(index, self._module, self._claimed_files(), [*passed, *listed])
        self._environments = Environments(self._var_files)
        own = {file.path.resolve() for files in self._environments.named.values() for file in files}
        self._chosen = own & {path.resolve() for path in passed}
        self._arguments = arguments

        found = [self._with_inputs(self._plain, ()), *self._find()]
        if any(None in repository.sources(folder) for folder in repository.reached_from(root)):
            found = [with_computed_sources(self._workspace, deployment) for deployment in found]
        trees = {(d.overlay, tuple(d.sources.items())): d for d in found}.values()
        modules = [path.module for d in trees for path in module_tree(self._workspace, d)]
        engine = engine_for(named, list(dict.fromkeys(modules)), self._units, settings.library)
        base, *others = (deployment._replace(engine=engine) for deployment in found)
        self.base = base
        """What holds for a deployment of which we know only that it exists."""
        self.deployments = others or [base]

    @cached_property
    def _gaps(self) -> list[Gap]:
        doubts = map(Gap, self._environments.doubts)
        found = gaps_of(self._repository, self.base, self._units)
        # A script that picks a variable file is explained by the files that were found.
        is_explained = bool(self._environments.named or self._units)
        return [*(g for g in found if not (is_explained and g.subject == "variables")), *doubts]

    @property
    def gaps(self) -> list[Gap]:
        """Why there may be more deployments. Those that the user has listed are all there are."""
        return [] if self._entries else self._gaps

    @property
    def overrides_backend(self) -> bool:
        """Whether `-backend-config` is in use, so that the source does not name every state."""
        has_file = any(file.is_backend_config for file in self._environments.files)
        is_passed = has_file or any(gap.subject == "backend" for gap in self._gaps)
        return is_passed and backend_of(self._module) is not None

    @property
    def var_files(self) -> list[Path]:
        """Those that some deployment is given with `-var-file`."""
        found = (file.path for file in self._environments.files if not file.is_backend_config)
        listed = (path for entry in self._entries for path in entry.var_files)
        return [*self._settings.var_files, *listed, *found]

    @property
    def is_listed(self) -> bool:
        return bool(self._entries)

    @property
    def chosen(self) -> list[Deployment]:
        """Those whose files `--var-file` names."""
        return [d for d in self.deployments if self._chosen and self._chosen.issubset(d.found_in)]

    def _claimed_files(self) -> set[Path]:
        passed = (a for unit in self._units for a in unit.settings().arguments)
        listed = (path for entry in self._entries for path in entry.var_files)
        return {*self._settings.var_files, *listed, *(a for a in passed if isinstance(a, Path))}

    def _find(self) -> Iterator[Deployment]:
        yield from map(self._of_entry, self._entries)
        yield from map(self._of_unit, self._units)
        environments, local = self._unlisted_environments(), self._local_workspaces()
        workspaces = {environment_of(name, local, environments): name for name in local}
        names = {*environments, *workspaces}
        if self._entries or self._units:
            listed = {name for entry in self._entries for name in (entry.name, entry.workspace)}
            names -= listed | ({"default"} - environments.keys())
        elif environments and self._has_default():
            names.add("default")
        if self._is_deployed_beside_units():
            names.add("default")
        for name in sorted(names):
            files = environments.get(name, [])
            deployment = self._plain._replace(
                name=name,
                workspace=workspaces.get(name),
                origin="files",
                found_in=tuple(file.path.resolve() for file in files),
                condition=self._environments.condition_of(files),
            )
            yield self._with_inputs(deployment, files)

    def _local_workspaces(self) -> list[str]:
        """Empty where there is only the default one."""
        is_local = backend_kind(backend_of(self._module)) == "local"
        states = local_workspaces(self._module) if is_local else {}
        names = [name for name, path in states.items() if name != "default" or path.is_file()]
        return [] if names == ["default"] else names

    def _is_deployed_beside_units(self) -> bool:
        """Its own backend names a state, and no unit uses that one."""
        backend = backend_of(self._module)
        if self._entries or not (self._units and backend) or missing_arguments(backend):
            return False
        return all(u.folder != self.root and u.settings().sets_backend for u in self._units)

    def _has_default(self) -> bool:
        """Whether the root is also deployed with none of its environments' files."""
        backend, environments = backend_of(self._module), self._environments
        if backend and any(file.is_backend_config and file.name for file in environments.files):
            return not missing_arguments(backend)
        return environments.includes_default()

    def _unlisted_environments(self) -> dict[str, list[SettingsFile]]:
        """Beside `[[deployment]]` entries, only a file that is a twin of a listed one counts."""
        named = self._environments.named
        if not self._entries:
            return named
        twins = self._var_files.twins
        return {name: fs for name, fs in named.items() if any(file.path in twins for file in fs)}

    def _of_entry(self, entry: DeploymentSetting) -> Deployment:
        deployment = self._plain._replace(
            name=entry.name, workspace=entry.workspace, state=entry.state, origin="settings"
        )
        return self._with_inputs(deployment, entry.var_files)

    def _of_unit(self, unit: Unit) -> Deployment:
        given, top = unit.settings(), self._repository.top
        name = unit.folder.relative_to(top) if unit.folder.is_relative_to(top) else unit.folder
        # Terragrunt copies the unit's own files over those of the module.
        home = unit.template or unit.folder
        deployment = self._plain._replace(
            name=name.as_posix(),
            origin="terragrunt",
            unit=unit.folder,
            workspace=given.workspace,
            inputs=given.inputs,
            given=frozenset(given.inputs),
            defaults_apply=not given.has_unknown_inputs,
            editable=unit.remote_source is None,
            overlay=self._overlay(home, given.generated),
            locked=locked_versions(self._workspace, home, self._warn) or self._plain.locked,
        )
        # Terragrunt copies the unit's variable files, and then generates its own.
        layers: dict[str, Layer] = {
            path.name: path
            for folder in (self.root, home)
            for path in automatic_var_files(self._workspace, folder)
        }
        for file_name, text in given.generated.items():
            if is_automatic_var_file(file_name):
                layers[file_name] = SourceFile(unit.folder / file_name, text)
        automatic = [] if given.has_unknown_var_file else sorted(layers, key=loading_order)
        opaque = dict.fromkeys(given.opaque_variables, Opaque())
        own = [*(layers[name] for name in automatic), *given.arguments, opaque]
        return self._with_inputs(deployment, own)

    def _overlay(self, home: Path, generated: Mapping[str, str]) -> Overlay:
        names = self._workspace.names_in(home) if home != self.root else []
        texts = {n: self._workspace.file(home / n).text for n in names if is_configuration(n)}
        texts |= {name: text for name, text in generated.items() if is_configuration(name)}
        return tuple(item for item in sorted(texts.items()) if _declares_something(*item))

    def _with_inputs(self, deployment: Deployment, own: Sequence[Layer]) -> Deployment:
        """With the variables in the order in which the engine takes them."""
        layers: list[Layer] = []
        if not deployment.unit:
            layers += automatic_var_files(self._workspace, self.root)
        if deployment.origin in (None, "files"):
            layers += (file for file in self._environments.shared if file.assignments)
        assumed = len(layers)
        # The file of one deployment is never meant for the others.
        arguments = (
            argument
            for argument in self._arguments
            if not isinstance(argument, Path)
            or argument.resolve() not in self._chosen
            or argument.resolve() in deployment.found_in
            or deployment.origin is None
        )
        layers += (*self._settings.var_files, self._settings.var, *own, *arguments)
        inputs, given = dict(deployment.inputs), set(deployment.given)
        defaults_apply = deployment.defaults_apply
        for position, layer in enumerate(layers):
            values = self._values_of(layer)
            if values is None:
                # It may set any variable, over whatever came before it.
                inputs, given, defaults_apply = {}, set(), False
            else:
                inputs |= values
                if position >= assumed:
                    given |= values.keys()
        if deployment.workspace:
            given.add(WORKSPACE)
        return deployment._replace(
            inputs=inputs, given=frozenset(given), defaults_apply=defaults_apply
        )

    def _values_of(self, layer: Layer) -> Mapping[str, Input] | None:
        """None for a file that cannot be read, yet is no reason to stop."""
        consequence = "its variables are taken as not known"
        if isinstance(layer, SettingsFile):
            if layer.is_backend_config:
                return {}
            if layer.assignments is None:
                self._warn(self._index.errors[layer.path].causing(consequence))
            return layer.assignments
        if isinstance(layer, tuple):
            return {layer[0]: Typed(layer[1])}
        if isinstance(layer, Mapping):
            return {k: v if isinstance(v, Value) else Data(v) for k, v in layer.items()}
        try:
            file = self._workspace.file(layer) if isinstance(layer, Path) else layer
        except EncryptedError as encrypted:
            self._warn(encrypted.causing(consequence))
            return None
        file.parse_fully()
        return {name: found.value for name, found in file.tree.body.attributes.items()}


def _declares_something(name: str, text: str) -> bool:
    """Providers and backends, which are most of what is generated, decide no instance."""
    try:
        blocks = SourceFile(Path(name), text).tree.body.blocks
    except (SourceError, ParseError):
        return False
    return any(block.type not in ("terraform", "provider") for block in blocks)
