"""The way in: every unit of a repository, or why it could not be followed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from tf_fix.terragrunt.units import UnfollowedUnit, Unit
from tf_fix.workspace.sources import SourceError
from tf_fix.workspace.workspace import Workspace


def read_units(
    workspace: Workspace, files: Sequence[Path], top: Path
) -> Iterator[Unit | UnfollowedUnit | SourceError]:
    """`files` are all the unit and stack files below `top`."""
    if files:
        # Most repositories have none, and need not wait for the evaluator's import.
        from tf_fix.terragrunt.discovery import discover

        yield from discover(workspace, files, top)
