"""The deployments of one root module."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from tf_fix.terragrunt.units import Unit
from tf_fix.workspace.deployments import Data, Deployment, Typed, automatic_var_files, module_tree
from tf_fix.workspace.engine import Feature
from tf_fix.workspace.requirements import (
    Warn,
    choose_engine,
    locked_versions,
    pinned_engine,
    uses_tofu,
)
from tf_fix.workspace.settings import DeploymentSetting, Settings
from tf_fix.workspace.sources import EncryptedError
from tf_fix.workspace.workspace import Workspace


def deployments_of(
    workspace: Workspace,
    root: Path,
    top: Path,
    settings: Settings,
    units: Sequence[Unit],
    overrides: Sequence[Path | tuple[str, str]],
    warn: Warn,
) -> list[Deployment]:
    """`overrides` are the `--var-file` and `--var` options, in order. Raises SourceError."""
    given = settings.engine or pinned_engine(workspace, root, top, warn)
    tofu = given.has(Feature.TOFU_FILES) if given else uses_tofu(workspace, root)
    modules = [path.module for path in module_tree(workspace, root, tofu)]
    engine = choose_engine(given, tofu, modules, settings.library)
    plain = Deployment(root, top, engine, locked=locked_versions(workspace, root, warn))

    def with_inputs(deployment: Deployment, var_files: Sequence[Path] = ()) -> Deployment:
        inputs, defaults_apply = dict(deployment.inputs), deployment.defaults_apply
        automatic = automatic_var_files(workspace, root)
        for source in (*automatic, *settings.var_files, settings.var, *var_files, *overrides):
            if isinstance(source, tuple):
                inputs[source[0]] = Typed(source[1])
            elif not isinstance(source, Path):
                inputs.update((name, Data(data)) for name, data in source.items())
            elif _is_encrypted(workspace, source, warn):
                # It may set any variable, over whatever came before it.
                inputs, defaults_apply = {}, False
            else:
                file = workspace.file(source)
                file.parse_fully()
                inputs.update((k, found.value) for k, found in file.tree.body.attributes.items())
        return deployment._replace(inputs=inputs, defaults_apply=defaults_apply)

    def from_setting(entry: DeploymentSetting) -> Deployment:
        named = plain._replace(name=entry.name, workspace=entry.workspace, state=entry.state)
        return with_inputs(named._replace(declared=True), entry.var_files)

    def from_unit(unit: Unit) -> Deployment:
        name = unit.folder.relative_to(top) if unit.folder.is_relative_to(top) else unit.folder
        named = plain._replace(name=name.as_posix(), unit=unit.folder, declared=True)
        return with_inputs(named._replace(inputs=unit.settings().inputs, defaults_apply=False))

    found = [from_setting(entry) for entry in settings.deployment if entry.root == root]
    return [*found, *map(from_unit, units)] or [with_inputs(plain)]


def _is_encrypted(workspace: Workspace, path: Path, warn: Warn) -> bool:
    try:
        workspace.file(path)
    except EncryptedError as error:
        warn(error.causing("the variables are taken as not in sight"))
        return True
    return False
