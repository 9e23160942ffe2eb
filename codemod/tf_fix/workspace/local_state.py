"""Where the local backend keeps a root's states."""

from __future__ import annotations

from pathlib import Path

from tf_fix.workspace.backends import backend_kind, backend_of
from tf_fix.workspace.modules import Module, literal_of

DEFAULT_STATE = "terraform.tfstate"
WORKSPACES_FOLDER = "terraform.tfstate.d"


def local_state_files(module: Module) -> dict[str, Path]:
    """By workspace, those that are there."""
    return {name: path for name, path in local_workspaces(module).items() if path.is_file()}


def local_workspaces(module: Module) -> dict[str, Path]:
    """Where the state of each is, or will be once it is applied."""
    backend = backend_of(module)
    arguments = backend.body.attributes if backend and backend_kind(backend) == "local" else {}
    given = {name: literal_of(argument.value) for name, argument in arguments.items()}
    files = {"default": module.folder / str(given.get("path") or DEFAULT_STATE)}
    folder = module.folder / str(given.get("workspace_dir") or WORKSPACES_FOLDER)
    return files | {path.name: path / DEFAULT_STATE for path in sorted(folder.glob("*/"))}
