"""Whether we have been shown everything that a root module has deployed."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.state.files import State, read_state
from tf_fix.workspace.addresses import parse_address
from tf_fix.workspace.deployments import Deployment, automatic_var_files, module_tree
from tf_fix.workspace.modules import Module, literal_of
from tf_fix.workspace.references import references
from tf_fix.workspace.sources import SourceError
from tf_fix.workspace.workspace import Workspace

WORKSPACES_FOLDER = "terraform.tfstate.d"


class StateOption(NamedTuple):
    """`[ROOT[@NAME]=]FILE`."""

    file: Path
    root: Path | None = None
    name: str | None = None

    @classmethod
    def parse(cls, text: str, folder: Path) -> StateOption:
        subject, equals, file = text.partition("=")
        if not equals or (folder / text).exists():
            return cls(folder / text)
        root, at, name = subject.rpartition("@")
        if not at or (folder / subject).is_dir():
            root, name = subject, ""
        return cls(
            folder / file, Path(os.path.realpath(folder / root)) if root else None, name or None
        )


class RootState(NamedTuple):
    """What we were given for one root."""

    states: Mapping[str, State] = {}
    """By the name of the deployment."""
    pulled: bool = False
    """Whether the engine itself listed the workspaces."""
    named: bool = False


def local_state_files(module: Module) -> dict[str, Path]:
    """The files in which the local backend keeps each workspace, if they are there."""
    backends = [b for b in module.settings("backend", 1) if b.labels == ("local",)]
    given = {k: literal_of(v.value) for b in backends for k, v in b.body.attributes.items()}
    files = {"default": module.folder / str(given.get("path") or "terraform.tfstate")}
    folder = module.folder / str(given.get("workspace_dir") or WORKSPACES_FOLDER)
    files |= {path.parent.name: path for path in sorted(folder.glob("*/terraform.tfstate"))}
    return {name: path for name, path in files.items() if path.is_file()}


def is_local(module: Module) -> bool:
    backends = (*module.settings("backend", 1), *module.settings("cloud"))
    return all(backend.labels == ("local",) for backend in backends)


def local_states(module: Module) -> Iterator[tuple[str, Path, State]]:
    for name, path in local_state_files(module).items():
        yield name, path, read_state(path)


def _signs_of_several(workspace: Workspace, deployment: Deployment) -> Iterator[str]:
    root = workspace.module(deployment.root, deployment.tofu)
    if (deployment.root / WORKSPACES_FOLDER).is_dir():
        yield WORKSPACES_FOLDER
    yield from _rival_variable_files(workspace, deployment.root)
    for backend in (*root.settings("backend", 1), *root.settings("cloud")):
        if "workspace_key_prefix" in backend.body.attributes:
            yield "workspace_key_prefix"
        for selection in backend.body.blocks_of("workspaces"):
            yield from (
                f"workspace {name}"
                for name in ("tags", "prefix")
                if name in selection.body.attributes
            )
    for path in module_tree(workspace, deployment.root, deployment.tofu):
        if any(
            _reads_workspace(file.tree) for file in path.module.files if ".workspace" in file.text
        ):
            yield "terraform.workspace"


def _rival_variable_files(workspace: Workspace, root: Path) -> Iterator[str]:
    """Files that set the same variable, and of which each run is given one."""
    found = sorted({*root.glob("*.tfvars"), *root.glob("*/*.tfvars")})
    # A folder with a configuration of its own has those files for itself.
    own = (p for p in found if p.parent == root or not any(p.parent.glob("*.tf")))
    setters: dict[str, Path] = {}
    for path in (p for p in own if p not in automatic_var_files(workspace, root)):
        with suppress(SourceError):
            for name in workspace.file(path).tree.body.attributes:
                if (other := setters.setdefault(name, path)) != path:
                    yield f"{other.relative_to(root)} beside {path.relative_to(root)}"


def _reads_workspace(tree: nodes.File) -> bool:
    return any(r.address in ("terraform.workspace", "tofu.workspace") for r in references(tree))


def missing_state(
    workspace: Workspace, deployments: Sequence[Deployment], given: RootState
) -> str | None:
    """What must still be passed before addresses of this root may change, if anything."""
    usable = {name for name, state in given.states.items() if state.exists or given.pulled}
    if not given.states:
        return "pass --state or --no-state"
    if not any(state.managed for state in given.states.values()):
        return "the state is empty: pass the right one, or --no-state if nothing is deployed"
    first = deployments[0]
    local = local_states(workspace.module(first.root, first.tofu))
    expected = {deployment.name for deployment in deployments if deployment.declared or given.named}
    expected |= {name for name, _, state in local if state.managed and name != "default"}
    covered = {*usable, *(d.workspace for d in deployments if d.name in usable)}
    if absent := sorted(expected - covered):
        have = ", ".join(sorted(usable)) or "none"
        return f"pass the state of {', '.join(absent)} too, as --state ROOT@NAME=FILE (covered: {have})"
    if given.pulled or first.declared or len(usable) > 1:
        return None
    if sign := next(_signs_of_several(workspace, first), None):
        return (
            f"{sign} suggests several deployments, and one state covers only one: pass --pull-state,"
            " or --state ROOT@NAME=FILE for each, or list them as [[deployment]] in .tf-fix.toml"
        )
    return None


def check_belongs(module: Module, state: State, path: Path) -> None:
    """Raises SourceError for the state of some other configuration."""
    sources = filter(None, (block.argument("from") for block in module.of_kind("moved", "removed")))
    known = {*module.declarations, *(step.block for s in sources for step in parse_address(s)[:1])}
    if state.managed and known.isdisjoint(address[0].block for address in state.managed):
        raise SourceError(
            path,
            f"none of this state's resources is declared in {module.folder.name}: is it another configuration's?",
        )
