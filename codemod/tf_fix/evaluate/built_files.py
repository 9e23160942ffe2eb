"""Whether files that are not there may be made before Terraform runs."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def may_be_built(pattern: Path, top: Path) -> bool:
    """A repository has git ignore what it builds. One with no `.gitignore` does not tell."""
    folders = [folder for folder in pattern.parents if folder.is_relative_to(top)]
    texts = {folder: text for folder in folders if (text := _ignore_text(folder))}
    # With no fixed ending, it may match ignored files that its own spelling does not.
    if not texts or not re.search(r"\.\w+$", pattern.name):
        return True
    return any(
        _parsed(text).match_file(pattern.relative_to(folder)) for folder, text in texts.items()
    )


def _ignore_text(folder: Path) -> str:
    file = folder / ".gitignore"
    try:
        is_plain = file.is_file() and not file.is_symlink()
        return file.read_text(encoding="utf-8", errors="replace") if is_plain else ""
    except OSError:
        return ""


@lru_cache(maxsize=64)
def _parsed(text: str) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(text.splitlines())
    except (ValueError, re.error):
        return GitIgnoreSpec.from_lines(["*"])
