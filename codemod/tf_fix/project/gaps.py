"""Why a root may have deployments that the repository does not show."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from hcl_cst import nodes
from tf_fix.project.files import files_under
from tf_fix.project.repository import Repository
from tf_fix.terragrunt.units import Unit
from tf_fix.workspace.backends import backend_kind, backend_of, missing_arguments
from tf_fix.workspace.deployments import Deployment, module_tree
from tf_fix.workspace.local_state import local_state_files
from tf_fix.workspace.modules import Module, literal_of
from tf_fix.workspace.references import references
from tf_fix.workspace.sources import SourceError, read_text

_SCRIPT = re.compile(
    r"(?i).*\.(?:sh|bash|ps1|bat|cmd|mk|ya?ml|groovy|envrc)|(?:gnu)?makefile|jenkinsfile.*|justfile"
)
_OTHER_WORKSPACE = re.compile(r"\bworkspace\s+(?:select|new)\b|\bTF_WORKSPACE\b")
# These deploy one root many times, from files of their own.
_ORCHESTRATORS = {"atmos.yaml": "", "atlantis.yaml": r"\bworkspace\s*:"}


class Gap(NamedTuple):
    reason: str
    subject: Literal["backend", "workspaces", "other"] = "other"
    """`--pull-state` asks the backend for its workspaces, and so closes a gap about those."""


def gaps_of(repository: Repository, deployment: Deployment, units: Sequence[Unit]) -> Iterator[Gap]:
    root = repository.workspace.module(deployment.root, deployment.tofu)
    backend = backend_of(root)
    settings = {unit: unit.settings() for unit in units}
    # A unit's `remote_state` completes the backend.
    if backend and not (units and all(found.sets_backend for found in settings.values())):
        yield from _of_backend(root, backend)
    for unit in (unit for unit, found in settings.items() if found.has_unknown_state):
        shown = Path(os.path.relpath(unit.folder, repository.top)).as_posix()
        yield Gap(f"the state of the unit {shown} is chosen when Terragrunt runs")
    # The local backend's workspaces are all there to see, on the machine that has its states.
    if backend_kind(backend) != "local" or not local_state_files(root):
        signs = _signs_of_workspaces(repository, deployment, backend)
        yield from (Gap(f"{sign} suggests several workspaces", "workspaces") for sign in signs)
    if not units:
        yield from _of_scripts(repository, root.folder)


def _of_backend(root: Module, backend: nodes.Block) -> Iterator[Gap]:
    name = f'backend "{backend_kind(backend)}"' if backend.labels else "the cloud block"
    if missing := missing_arguments(backend):
        yield Gap(f"{name} leaves {' and '.join(missing)} to be given for each deployment")
    elif any(references(block) for block in _naming_parts(backend)):
        yield Gap(f"{name} is built from variables or locals")
    elif overridden := _overridden_by_init(root.folder, backend):
        yield Gap(
            f"{name} was initialised with another {overridden} than the source gives", "backend"
        )


def _naming_parts(backend: nodes.Block) -> Iterator[nodes.Node]:
    yield from (argument.value for argument in backend.body.attributes.values())
    yield from backend.body.blocks_of("workspaces")


def _overridden_by_init(root: Path, backend: nodes.Block) -> str | None:
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        recorded = json.loads((root / ".terraform/terraform.tfstate").read_bytes())["backend"]
        for name, argument in backend.body.attributes.items():
            written = literal_of(argument.value)
            if isinstance(written, str) and recorded["config"].get(name, written) != written:
                return name
    return None


def _signs_of_workspaces(
    repository: Repository, deployment: Deployment, backend: nodes.Block | None
) -> Iterator[str]:
    if backend and "workspace_key_prefix" in backend.body.attributes:
        yield "workspace_key_prefix"
    for selection in backend.body.blocks_of("workspaces") if backend else ():
        if "name" in selection.body.attributes:
            return
        yield "a workspaces block without a name"
    with suppress(SourceError):
        if read_text(deployment.root / ".terraform/environment").strip() not in ("", "default"):
            yield "the workspace selected in .terraform"
    for path in module_tree(repository.workspace, deployment):
        for file in (file for file in path.module.files if "workspace" in file.text):
            read = {reference.address for reference in references(file.tree)}
            yield from read & {"terraform.workspace", "tofu.workspace"}


def _of_scripts(repository: Repository, root: Path) -> Iterator[Gap]:
    """A pipeline can choose another state even where the backend is written out in full."""
    for path in sorted(files_under(repository.top, lambda n: _SCRIPT.fullmatch(n) is not None)):
        owner = next(
            (folder for folder in path.parents if folder in repository.module_folders), None
        )
        if owner and not root.is_relative_to(owner):
            continue
        try:
            text = re.sub(r"(?m)^\s*#.*", "", read_text(path))
        except SourceError:
            continue
        shown = Path(os.path.relpath(path, root)).as_posix()
        if path.name in _ORCHESTRATORS and re.search(_ORCHESTRATORS[path.name], text):
            yield Gap(f"{shown} may deploy it several times")
        elif re.search(r"(?i)terraform|tofu", text):
            if "-backend-config" in text:
                yield Gap(f"{shown} passes -backend-config", "backend")
            if re.search(r"(?<![\w-])-state=", text):
                yield Gap(f"{shown} passes -state")
            if _OTHER_WORKSPACE.search(text):
                yield Gap(f"{shown} selects a workspace", "workspaces")
