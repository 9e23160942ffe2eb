"""A line of source with carets under it, and remarks below."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from tf_fix.findings import Location
from tf_fix.report.terminal import Terminal
from tf_fix.report.wording import relative

# A .tf.json file may be one enormous line.
_MOST_BEFORE, _MOST_MARKED, _MOST_AFTER = 80, 120, 40


class Snippet:
    def __init__(self, location: Location, folder: Path, terminal: Terminal) -> None:
        self._location = location
        self._folder = folder
        self._terminal = terminal
        self._margin = " " * (len(str(location.line)) + 2)

    def pointer(self) -> str:
        path, line, column, *_ = self._location
        place = self._terminal.printable(f"{relative(path, self._folder)}:{line}:{column}")
        return f"{self._margin[1:]}{self._terminal.paint('margin', '-->')} {place}"

    def source(self, line: str, label: str, style: str) -> Iterator[str]:
        terminal = self._terminal
        before, marked, after = self._parts(line)
        bar = terminal.paint("margin", "|")
        number = terminal.paint("margin", str(self._location.line))
        carets = "^" * max(1, terminal.width(marked))
        yield f"{self._margin}{bar}"
        yield f" {number} {bar} {terminal.printable(before + marked + after)}"
        indent = " " * terminal.width(before)
        yield f"{self._margin}{bar} {indent}{terminal.paint(style, f'{carets} {label}'.rstrip())}"

    def _parts(self, line: str) -> tuple[str, str, str]:
        location, line = self._location, line.rstrip(" \t")
        start = location.column - 1
        end = location.end_column - 1 if location.end_line == location.line else len(line)
        before, marked, after = line[:start], line[start:end], line[end:]
        if len(before) > _MOST_BEFORE:
            before = "..." + before[-_MOST_BEFORE // 2 :]
        if len(marked) > _MOST_MARKED:
            return before, marked[:_MOST_MARKED], "..."
        return before, marked, after[:_MOST_AFTER] + "..." * (len(after) > _MOST_AFTER)

    def remark(self, text: str, heading: str = "") -> Iterator[str]:
        terminal = self._terminal
        first, *rest = map(terminal.printable, text.rstrip("\n").split("\n"))
        start = f"{terminal.paint('strong', heading)}: " if heading else ""
        yield f"{self._margin}{terminal.paint('margin', '=')} {start}{first}"
        yield from (f"{self._margin}  {line}".rstrip() for line in rest)

    def step(self, location: Location, note: str) -> Iterator[str]:
        return self.remark(f"{relative(location.path, self._folder)}:{location.line}: {note}")
