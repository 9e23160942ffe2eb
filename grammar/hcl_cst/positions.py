"""From offsets to lines and columns."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate


class LineIndex:
    """Lines end at `\\n`. Columns count characters, other than a byte order mark."""

    __slots__ = ("_starts",)

    def __init__(self, text: str) -> None:
        lengths = (len(line) + 1 for line in text.split("\n")[:-1])
        self._starts = [1 if text.startswith("\ufeff") else 0, *accumulate(lengths)]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column, both from 1."""
        line = max(bisect_right(self._starts, offset), 1)
        return line, max(offset - self._starts[line - 1], 0) + 1
