"""One way in which a root module is deployed: its engine, its inputs and its state."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hcl_cst import nodes
from tf_fix.values.versions import Version
from tf_fix.workspace.engine import Engine, Feature
from tf_fix.workspace.modules import Declaration, Module
from tf_fix.workspace.requirements import (
    Warn,
    choose_engine,
    locked_versions,
    pinned_engine,
    uses_tofu,
)
from tf_fix.workspace.settings import DeploymentSetting, Settings
from tf_fix.workspace.sources import EncryptedError, SourceError
from tf_fix.workspace.terragrunt import Unit
from tf_fix.workspace.workspace import Target, Workspace

MOST_CALLS = 20_000


class Typed(NamedTuple):
    """A value as typed after `--var`, which the variable's type says how to read."""

    text: str


class Data(NamedTuple):
    """A value from the settings."""

    data: Any


Input = nodes.Expression | Typed | Data


class Deployment(NamedTuple):
    root: Path
    top: Path
    """The folder beyond which `file()` and its kin read nothing."""
    engine: Engine = Engine()
    name: str = "default"
    workspace: str | None = None
    inputs: Mapping[str, Input] = {}
    defaults_apply: bool = True
    """False when values may come from where we cannot see."""
    unit: Path | None = None
    """The Terragrunt unit that deploys it."""
    state: Path | None = None
    declared: bool = False
    """Whether a setting or a unit says that the root is deployed in this way."""
    locked: Mapping[str, Version] = {}
    """The providers' versions in the lock file."""

    @property
    def tofu(self) -> bool:
        return self.engine.has(Feature.TOFU_FILES)


class CallPath(NamedTuple):
    """A module, and the calls that lead to it from a root."""

    module: Module
    calls: tuple[Declaration, ...] = ()
    editable: bool = True


def module_tree(
    workspace: Workspace, root: Path, tofu: bool, every_call: bool = False
) -> Iterator[CallPath]:
    """The root and each readable module that it leads to: once, or once for every call.

    Raises SourceError when calls multiply past any real use.
    """
    pending = [CallPath(workspace.module(root, tofu))]
    seen = {root}
    for _ in range(MOST_CALLS):
        if not pending:
            return
        yield (path := pending.pop())
        for call in path.module.calls:
            calls = (*path.calls, call)
            key = ".".join(step.name for step in calls)
            target = workspace.target(root, key, Target(path.module.folder, path.editable), call)
            above = {step.file.path.parent for step in calls}
            if target and target.folder not in (above if every_call else seen):
                seen.add(target.folder)
                try:
                    pending.append(
                        CallPath(workspace.module(target.folder, tofu), calls, target.editable)
                    )
                except SourceError:
                    continue
    raise SourceError(root, f"it leads to more than {MOST_CALLS:,} module calls")


def automatic_var_files(workspace: Workspace, root: Path) -> list[Path]:
    """In the order in which Terraform loads them."""
    names = workspace.names_in(root)
    first = [name for name in ("terraform.tfvars", "terraform.tfvars.json") if name in names]
    rest = [name for name in names if name.endswith((".auto.tfvars", ".auto.tfvars.json"))]
    return [root / name for name in (*first, *rest)]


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
        return with_inputs(named._replace(inputs=unit.inputs, defaults_apply=False))

    found = [from_setting(entry) for entry in settings.deployment if entry.root == root]
    return [*found, *map(from_unit, units)] or [with_inputs(plain)]


def _is_encrypted(workspace: Workspace, path: Path, warn: Warn) -> bool:
    try:
        workspace.file(path)
    except EncryptedError as error:
        warn(error.causing("the variables are taken as not in sight"))
        return True
    return False
