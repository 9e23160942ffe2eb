"""Colour, and showing users' text without letting it command the terminal."""

from __future__ import annotations

import unicodedata
from typing import NamedTuple

_STYLES = {
    "error": "1;31",
    "warning": "1;33",
    "fixed": "1;32",
    "margin": "1;34",
    "strong": "1",
    "removed": "31",
    "added": "32",
    "hunk": "36",
}
# Controls, direction overrides and the like, undecodable bytes, and other kinds of line end.
_UNSAFE = ("Cc", "Cf", "Cs", "Zl", "Zp")
_JOINERS = "\u200c\u200d"


class Terminal(NamedTuple):
    colour: bool = False
    encoding: str = "utf-8"

    def printable(self, text: str) -> str:
        """Tabs become spaces, and whatever is not safe to show becomes an escape."""
        text = text.replace("\t", "    ")
        if not text.isprintable():
            text = "".join(ascii(c)[1:-1] if _is_unsafe(c) else c for c in text)
        return text.encode(self.encoding, "backslashreplace").decode(self.encoding)

    def paint(self, style: str, text: str) -> str:
        shown = self.printable(text)
        return f"\x1b[{_STYLES[style]}m{shown}\x1b[0m" if self.colour and shown else shown

    def width(self, text: str) -> int:
        """How many cells it takes, once printable."""
        return sum(map(_cells, self.printable(text)))


def _is_unsafe(character: str) -> bool:
    return unicodedata.category(character) in _UNSAFE and character not in _JOINERS


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
