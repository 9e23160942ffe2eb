"""`--pull-state`: the state of every workspace, from the root's own backend."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from tf_fix.state.files import State, parse_state
from tf_fix.terraform_cli.program import Done, Program, find_program
from tf_fix.workspace.deployments import Deployment
from tf_fix.workspace.sources import SourceError

_UNINITIALISED = re.compile(r"initiali[sz]ation required|(?:terraform|tofu) init\b", re.IGNORECASE)
_LISTED = re.compile(r"^[* ] (\S+)\s*$", re.MULTILINE)


def pull_states(deployments: Sequence[Deployment]) -> Mapping[str, State]:
    """By workspace. Raises SourceError."""
    root = deployments[0].root
    if any(deployment.unit for deployment in deployments):
        raise SourceError(
            root,
            "--pull-state cannot reach the backends of Terragrunt units: save"
            " `terragrunt state pull` of each, and pass it as --state ROOT@UNIT=FILE",
        )
    try:
        program = find_program(deployments[0])
    except SourceError as error:
        raise SourceError(root, f"cannot pull the state: {error.message}") from error
    return {name: _pull(program, root, name) for name in _workspaces(program, root)}


def _workspaces(program: Program, root: Path) -> list[str]:
    done = program.run(root, "workspace", "list", workspace=os.environ.get("TF_WORKSPACE"))
    if not done.succeeded and "workspaces not supported" in done.errors:
        return ["default"]
    if not done.succeeded:
        raise _failure(program, root, done, "workspace list")
    if not (names := _LISTED.findall(done.output)):
        raise SourceError(root, f"cannot pull the state: {program.name} lists no workspace")
    return names


def _pull(program: Program, root: Path, workspace: str) -> State:
    done = program.run(root, "state", "pull", workspace=workspace)
    if not done.succeeded:
        raise _failure(program, root, done, "state pull", f" in the workspace {workspace}")
    try:
        return parse_state(root, done.output)
    except SourceError as error:
        problem = f"cannot use the state of the workspace {workspace}: {error.message}"
        raise SourceError(root, problem) from None


def _failure(
    program: Program, root: Path, done: Done, command: str, where: str = ""
) -> SourceError:
    if _UNINITIALISED.search(done.errors):
        why = f"this folder is not initialised: run `{program.name} init` in it"
    else:
        # What the engine says of a damaged state may quote it.
        why = f"`{program.name} {command}` failed{where}: run it here to see why"
    return SourceError(root, f"cannot pull the state: {why}")
