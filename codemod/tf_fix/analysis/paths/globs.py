"""Whether a pattern of `fileset` may match a file, where a part of the pattern is not known."""

from __future__ import annotations

import re
from pathlib import Path

from tf_fix.analysis.paths.spellings import ANYTHING, absolute

# Wildcards become characters that no name has, since a folder's own name may have a `*` or a `[`.
ANY_PATH, _ANY_NAME, _ANY_CHARACTER = "\1", "\2", "\3"
_WILDCARD = re.compile(r"(?<![^/])\*\*(?![^/])|\*+|\?|\[[^\]]*\]|\\.", re.DOTALL)
_EXPRESSIONS = {
    f"{ANY_PATH}/": "(?:.*/)?",
    ANY_PATH: ".*",
    ANYTHING: ".*",
    _ANY_NAME: "[^/]*",
    _ANY_CHARACTER: "[^/]",
}
_MOST_BRACES = 4


def with_wildcards(pattern: str) -> list[str]:
    """The paths for `Glob` that a pattern stands for, one for each choice in its braces."""
    braces = re.search(r"\{([^{}]*)\}", pattern)
    if braces is None:
        return [_WILDCARD.sub(_wildcard, pattern)]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    options = braces[1].split(",") if pattern.count("{") <= _MOST_BRACES else [ANYTHING]
    return [found for option in options for found in with_wildcards(before + option + after)]


def _wildcard(found: re.Match[str]) -> str:
    text = found[0]
    if text.startswith("*"):
        return _ANY_NAME if text == "*" else ANY_PATH
    return text[1] if text.startswith("\\") else _ANY_CHARACTER


class Glob:
    def __init__(self, path: str, root: Path) -> None:
        full = re.sub(f"{ANYTHING}+", ANYTHING, absolute(path, root))
        # A folder that is not known may be ".", or empty.
        full = full.replace(f"/{ANYTHING}/", f"/{ANY_PATH}/")
        tokens = re.findall(f"{ANY_PATH}/|.", full, re.DOTALL)
        self._expressions = [_EXPRESSIONS.get(token) or re.escape(token) for token in tokens]

    def matches(self, file: Path) -> bool:
        return re.fullmatch("".join(self._expressions), file.as_posix()) is not None

    def reaches_into(self, folder: Path) -> bool:
        """Whether it may match some file below a folder, whatever the files are called."""
        starts = ("".join(self._expressions[: end + 1]) for end in range(len(self._expressions)))
        return any(re.fullmatch(start, f"{folder.as_posix()}/") for start in starts)
