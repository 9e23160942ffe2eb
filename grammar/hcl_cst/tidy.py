"""Lays out an edited block: new code is spaced and wrapped, and old code moves only to align."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from hcl_cst.layout import COMMENT, INDENT, Line, Splice, corrections, laid_out, spliced, width
from hcl_cst.nodes import Attribute, Block, File
from hcl_cst.parser import parse
from hcl_cst.printer import Piece, joined
from hcl_cst.tokens import NEWLINE
from hcl_cst.wrapping import LINE_LIMIT, Wrapper


class _Draft:
    """Text that knows which of its characters are new."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.text = joined(pieces)
        self._marks = "".join(["no"[not piece.is_new] * len(piece.text) for piece in pieces])

    def all_new(self, start: int, end: int) -> bool:
        return "o" not in self._marks[start:end]

    def any_new(self, start: int, end: int) -> bool:
        return "n" in self._marks[start:end]

    def splice(self, splices: Sequence[Splice]) -> None:
        marks = [Splice(start, end, "n" * len(text)) for start, end, text in splices]
        self.text = spliced(self.text, splices)
        self._marks = spliced(self._marks, marks)


def tidied(pieces: Sequence[Piece], old: str, newline: str) -> str:
    """`old` is the text that the pieces were edited from, whose habits are followed."""
    draft = _Draft(pieces)
    old_file = parse(old)
    indent = _indent_of(old_file)
    old_lines = laid_out(old_file, indent)
    unruly = {_written(old, line) for line in old_lines if corrections(old, line)}
    familiar = {_wording(line) for line in old_lines}
    while True:
        file = parse(draft.text)
        lines = laid_out(file, indent)
        splices = _wrapping(draft, file, lines, familiar) or sorted(_blank_lines(draft, file))
        if not splices:
            break
        draft.splice(splices)
    final: list[Splice] = []
    for line in lines:
        if draft.any_new(line[0].start, line[-1].end) or _written(draft.text, line) not in unruly:
            final += corrections(draft.text, line)
        end = line[-1]
        if end.kind == NEWLINE and not end.in_heredoc and draft.all_new(end.start, end.end):
            final.append(Splice(end.start, end.end, newline))
    return spliced(draft.text, final)


def _indent_of(file: File) -> str:
    """Two spaces, unless every item of the block agrees on something else."""
    blocks = [block for block in file.body.blocks if block.elements[-4].text != "{"]
    indents = {item.trivia.rpartition("\n")[2] for block in blocks for item in block.body.items}
    indent = indents.pop() if len(indents) == 1 else INDENT
    return indent if indent.isspace() else INDENT


def _written(text: str, line: Line) -> str:
    return text[line[0].gap_start : line[-1].end].rstrip("\r\n")


def _wording(line: Line) -> str:
    return "".join([word.text for word in line if word.kind not in (NEWLINE, COMMENT)])


def _wrapping(draft: _Draft, file: File, lines: list[Line], familiar: set[str]) -> list[Splice]:
    """One more level of breaks for the lines that are too long."""
    splices: set[Splice] = set()
    for line in lines:
        code = [word for word in line if word.kind not in (NEWLINE, COMMENT)]
        if not code or any(word.in_heredoc for word in code):
            continue
        is_long = width(code) > LINE_LIMIT and draft.any_new(code[0].start, code[-1].end)
        if is_long and _wording(line) not in familiar:
            found = Wrapper(code, draft.all_new).breaks(file)
            # Two lines of one expression may ask for the same breaks, or for clashing ones.
            if found and (not splices or max(splices).end < min(found).start):
                splices.update(found)
    return sorted(splices)


def _blank_lines(draft: _Draft, file: File) -> Iterator[Splice]:
    """Sets apart each new attribute of an old block that takes several lines."""
    pending = list(file.body.blocks)
    while pending:
        block = pending.pop()
        if draft.all_new(block.start, block.start + 1):
            continue
        pending += block.body.blocks
        items = block.body.items
        for above, below in pairwise(items):
            is_wanted = _is_new_and_tall(draft, above) or _is_new_and_tall(draft, below)
            if is_wanted and not _has_blank_line(below.trivia):
                yield Splice(above.end, above.end, "\n")


def _is_new_and_tall(draft: _Draft, item: Attribute | Block) -> bool:
    if not isinstance(item, Attribute) or not draft.all_new(item.start, item.value.end):
        return False
    return "\n" in item.value.text


def _has_blank_line(trivia: str) -> bool:
    return any(not line.strip() for line in trivia.split("\n")[:-1])
