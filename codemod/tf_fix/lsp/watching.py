"""Which files the analysis may depend on."""

from __future__ import annotations

from pathlib import Path

from lsprotocol import types

from tf_fix import terragrunt
from tf_fix.project.files import SKIPPED_FOLDERS
from tf_fix.project.names import VARIABLE_SUFFIXES
from tf_fix.workspace.workspace import is_configuration

WATCHERS = (types.FileSystemWatcher("**/*"),)

# Settings, version pins, and what `file()` usually reads. A folder has no suffix.
_OTHERS = ("", ".hcl", ".toml", ".json", ".yaml", ".yml", ".csv", ".txt", ".tftpl", ".tpl")


def is_buffer_read(path: Path) -> bool:
    """Whether its unsaved text is analysed."""
    name = path.name
    is_source = (
        is_configuration(name) or name.endswith(VARIABLE_SUFFIXES) or name == terragrunt.FILE_NAME
    )
    return is_source and SKIPPED_FOLDERS.isdisjoint(path.parts)


def matters_on_disk(path: Path) -> bool:
    if not SKIPPED_FOLDERS.isdisjoint(path.parts):
        return path.name == "modules.json"
    return is_buffer_read(path) or path.suffix in _OTHERS
