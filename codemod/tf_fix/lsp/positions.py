"""From our locations and changes to the protocol's ranges and edits."""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate, takewhile

from lsprotocol import types
from pygls.workspace import PositionCodec

from tf_fix.findings import Location
from tf_fix.report.diff import edits_between

# The protocol knows these three line ends, where `str.splitlines` knows eleven.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# No position lies between the two halves of a CRLF.
_CHARACTER = re.compile(r"\r\n|.", re.DOTALL)


class ClientText:
    """A text as the client holds it, which counts columns in the units of `codec`."""

    def __init__(self, text: str, codec: PositionCodec) -> None:
        self.text = text
        self._codec = codec
        self._starts = [0, *(found.end() for found in re.finditer(r"\r\n|\r|\n", text))]
        self._own_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self._own_starts[0] = int(text.startswith("\ufeff"))

    def position(self, offset: int) -> types.Position:
        line = bisect_right(self._starts, offset) - 1
        before = self.text[self._starts[line] : offset]
        return types.Position(line, self._codec.client_num_units(before))

    def range(self, location: Location) -> types.Range:
        start = self._offset(location.line, location.column)
        end = self._offset(location.end_line, location.end_column)
        return types.Range(self.position(start), self.position(end))

    def _offset(self, line: int, column: int) -> int:
        start = self._own_starts[min(max(line, 1), len(self._own_starts)) - 1]
        return min(start + max(column, 1) - 1, len(self.text))

    def edits_to(self, after: str) -> list[types.TextEdit]:
        """Small edits, which leave the cursor, marks and folds where they are."""
        old, new = _LINE.findall(self.text), _LINE.findall(after)
        starts = [0, *accumulate(map(len, old))]
        return [
            self._edit(starts[start], "".join(old[start:end]), "".join(lines))
            for start, end, lines in edits_between(old, new)
        ]

    def _edit(self, offset: int, old: str, new: str) -> types.TextEdit:
        olds, news = _CHARACTER.findall(old), _CHARACTER.findall(new)
        head = _shared_start(olds, news)
        tail = _shared_start(olds[len(head) :][::-1], news[len(head) :][::-1])
        start, kept = len("".join(head)), len("".join(tail))
        span = types.Range(self.position(offset + start), self.position(offset + len(old) - kept))
        return types.TextEdit(span, new[start : len(new) - kept])


def _shared_start(old: list[str], new: list[str]) -> list[str]:
    return [a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))]
