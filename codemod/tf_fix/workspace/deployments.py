"""One way in which a root module is deployed: its engine, its inputs and its state."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from hcl_cst import nodes
from tf_fix.values.model import Value
from tf_fix.values.versions import Version
from tf_fix.workspace.engine import Engine, Feature
from tf_fix.workspace.modules import Declaration, Module
from tf_fix.workspace.sources import SourceError
from tf_fix.workspace.workspace import Target, Workspace

MOST_CALLS = 20_000


class Typed(NamedTuple):
    """A value as typed after `--var`, which the variable's type says how to read."""

    text: str


class Data(NamedTuple):
    """A value from the settings."""

    data: Any


Input = nodes.Expression | Typed | Data | Value
"""A Value is one of which a part is opaque, such as an output of another unit."""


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
