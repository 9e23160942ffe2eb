"""Applies a changeset to native syntax, by treating each edited body as a list of rows."""

from __future__ import annotations

import re
from collections.abc import Set
from enum import Enum, auto
from typing import NamedTuple

from hcl_cst import quoting
from hcl_cst.changeset import Additions, Changeset, NewAttribute
from hcl_cst.nodes import Attribute, Block, Element, File, Node, Token
from hcl_cst.printer import Piece, joined, pieces_of, printed
from hcl_cst.tidy import tidied
from hcl_cst.tokens import CLOSE_HEREDOC, COMMENT, NAME, NEWLINE
from hcl_cst.wrapping import LINE_LIMIT

_TRIVIA_PART = re.compile(rf"{COMMENT.pattern}|\n", re.DOTALL)
_CUSTOMARILY_LAST = "depends_on"


class _Kind(Enum):
    BLANK = auto()
    COMMENT = auto()
    ATTRIBUTE = auto()
    BLOCK = auto()
    APART = auto()  # Becomes a blank line, unless one is there or the body starts or ends.
    HOLE = auto()  # Where something was removed.


class _Row(NamedTuple):
    """Whole lines of a body."""

    kind: _Kind
    pieces: list[Piece]
    name: str = ""


_APART = _Row(_Kind.APART, [])
_HOLE = _Row(_Kind.HOLE, [])


def edited_text(file: File, changes: Changeset, touched: Set[Node]) -> str:
    return _NativeEditor(file, changes, touched).text()


def source_with_comments(source: str, item: Node) -> str:
    rows, indent = _trivia_rows(item.trivia)
    above = rows[_start_of_comments(rows, len(rows)) :]
    text = "".join(joined(row.pieces) for row in above) + indent + source[item.start : item.end]
    return text if text.endswith("\n") else text + _line_end(source)


class _NativeEditor:
    def __init__(self, file: File, changes: Changeset, touched: Set[Node]) -> None:
        self._file = file
        self._source = file.code
        self._changes = changes
        self._touched = touched
        self._newline = _line_end(self._source)
        self._table: dict[Element, Node | str] = dict(changes.replacements)
        for attribute, name in changes.names.items():
            self._table[attribute.elements[0]] = name
        # Attributes are aligned with their neighbours, so they cannot be laid out one by one.
        self._has_top_attributes = bool(file.body.attributes)

    def text(self) -> str:
        source = self._source
        if not self._touched:
            return source
        mark = "\ufeff" * source.startswith("\ufeff")
        pieces = self._body(self._file, len(mark), len(source))[0]
        if self._has_top_attributes:
            text = tidied(pieces, source[len(mark) :], self._newline)
        else:
            text = joined(pieces)
        lacks_final_newline = source[len(mark) :].strip() and not source.endswith("\n")
        if lacks_final_newline and not self._ends_in_new_heredoc():
            text = text.removesuffix(self._newline)
        return mark + text

    def _ends_in_new_heredoc(self) -> bool:
        """A heredoc is not closed without the line end after its marker."""
        items = self._file.body.items
        if not items or not isinstance(items[-1], Attribute):
            return False
        return any(
            token.kind == CLOSE_HEREDOC
            for node in self._changes.replacements.values()
            for token in node.tokens()
        )

    def _body(self, owner: Block | File, start: int, stop: int) -> tuple[list[Piece], str]:
        """The lines from `start` to `stop`, and what precedes the closing brace on its line."""
        changes = self._changes
        is_top = isinstance(owner, File)
        rows: list[_Row] = []
        for item in owner.body.items:
            above, indent = _trivia_rows(self._source[start : item.start])
            rows += above
            start = item.end
            at = _start_of_comments(rows, len(rows))
            for block in reversed(changes.before.get(item, ())):
                rows[at:at] = self._new_block(block, is_top)
            if item in changes.removals:
                if changes.removals[item]:
                    del rows[_start_of_comments(rows, len(rows)) :]
                else:
                    rows += self._comments_beside(item, indent)
                rows.append(_HOLE)
            else:
                rows += self._comments_above(item, rows)
                rows.append(self._item(item, indent, is_top))
            for block in changes.after.get(item, ()):
                rows += self._new_block(block, is_top)
        tail = self._source[start:stop]
        if is_top and tail.strip() and not tail.endswith("\n"):
            tail += self._newline
        below, indent = _trivia_rows(tail)
        rows += below
        if owner in changes.additions:
            self._add(rows, changes.additions[owner], is_top)
        return self._settled(rows), indent

    def _item(self, item: Attribute | Block, indent: str, is_top: bool) -> _Row:
        old = self._source[item.start : item.end]
        is_edited = item in self._touched and self._changes_within(item)
        if not is_edited:
            pieces = [Piece(old, False)]
        elif isinstance(item, Attribute):
            pieces = pieces_of(item, self._table)
        elif item in self._changes.replacements:
            pieces = self._replaced_block(item, self._changes.replacements[item])
        else:
            pieces = self._block(item)
        pieces.insert(0, Piece(indent, False))
        if not pieces[-1].text.endswith("\n"):
            pieces.append(Piece(self._newline, not is_top))
        if is_edited:
            pieces = self._finished(pieces, indent + old, is_top)
        if isinstance(item, Block):
            return _Row(_Kind.BLOCK, pieces)
        return _Row(_Kind.ATTRIBUTE, pieces, self._changes.names.get(item, item.name))

    def _changes_within(self, item: Attribute | Block) -> bool:
        """False for an item that only has something put next to it."""
        changes = self._changes
        if item in changes.replacements or item in changes.names or item in changes.additions:
            return True
        return (item.body if isinstance(item, Block) else item.value) in self._touched

    def _finished(self, pieces: list[Piece], old: str, is_top: bool) -> list[Piece]:
        if not is_top or self._has_top_attributes:
            return pieces
        return [Piece(tidied(pieces, old, self._newline), True)]

    def _replaced_block(self, old: Block, new: Node) -> list[Piece]:
        comments = [c for c in _comments(new.trivia) if c not in old.trivia]
        text = "".join(comment + "\n" for comment in comments) + printed(new).rstrip()
        ending = old.elements[-1]
        if new.elements[-1].trivia.strip():
            return [Piece(text + "\n", True)]
        return [Piece(text, True), Piece(ending.code, False)]

    def _block(self, block: Block) -> list[Piece]:
        opener, closer = block.elements[-4], block.elements[-2]
        is_one_line = isinstance(opener, Token) and opener.kind != NEWLINE
        if is_one_line and block not in self._changes.additions:
            pieces = pieces_of(block, self._table)
            text = joined(pieces).rstrip()
            is_short = "\n" not in text and len(text) <= LINE_LIMIT
            if is_short and not any(self._is_reshaped(item) for item in block.body.items):
                return pieces
        inside, indent = self._body(block, opener.end, closer.start)
        head = self._source[block.start : opener.end]
        tail = self._source[closer.start : block.end]
        if not inside and not indent.strip() and not opener.trivia.strip():
            return [Piece(head.rstrip(), False), Piece(tail[0], True), Piece(tail[1:], False)]
        if is_one_line:
            inside = [Piece("\n" + joined(inside) + indent + tail[0], True)]
            return [Piece(head, False), *inside, Piece(tail[1:], False)]
        return [Piece(head, False), *inside, Piece(indent + tail, False)]

    def _is_reshaped(self, item: Node) -> bool:
        return item in self._changes.removals or item in self._changes.comments

    def _comments_beside(self, item: Node, indent: str) -> list[_Row]:
        """The comments that share a line with a removed item, on a line of their own."""
        ending = item.elements[-1]
        after = _comments(ending.trivia) if isinstance(ending, Token) else []
        comments = " ".join(_comments(indent) + after)
        if not comments:
            return []
        margin = indent[: len(indent) - len(indent.lstrip())]
        return [_Row(_Kind.COMMENT, [Piece(margin + comments + self._newline, True)])]

    def _comments_above(self, item: Node, rows: list[_Row]) -> list[_Row]:
        lines = self._changes.comments.get(item, []) if isinstance(item, Attribute) else []
        there = {joined(row.pieces).strip() for row in rows[_start_of_comments(rows, len(rows)) :]}
        return [] if there.issuperset(lines) else _comment_rows(lines)

    def _new_block(self, block: Block, is_top: bool) -> list[_Row]:
        text = (block.trivia.lstrip() + printed(block)).rstrip() + "\n"
        return [_APART, _Row(_Kind.BLOCK, self._finished([Piece(text, True)], "", is_top)), _APART]

    def _add(self, rows: list[_Row], additions: Additions, is_top: bool) -> None:
        followers: dict[str, str] = {}
        for new in additions.attributes.values():
            after = new.after
            while after in followers:
                after = followers[after]
            at, is_apart = _position(rows, new._replace(after=after))
            if after is not None:
                followers[after] = new.name
            added = [*_comment_rows(quoting.comment_lines(new.comment or "")), _attribute_row(new)]
            follows_block = at > 0 and rows[at - 1].kind is _Kind.BLOCK
            above = [_APART] if new.comment or follows_block else []
            rows[at:at] = above + added + [_APART] * is_apart
        for block in additions.blocks:
            rows += self._new_block(block, is_top)
        for nested_type, contents in additions.nested.items():
            inner: list[_Row] = []
            self._add(inner, contents, False)
            text = f"{nested_type} {{\n{joined(self._settled(inner))}}}\n"
            rows += [_APART, _Row(_Kind.BLOCK, [Piece(text, True)])]

    def _settled(self, rows: list[_Row]) -> list[Piece]:
        """Between two rows of content, a change leaves at most one run of blank lines."""
        pieces: list[Piece] = []
        gap: list[_Row] = []
        for row in rows:
            if row.kind in (_Kind.BLANK, _Kind.APART, _Kind.HOLE):
                gap.append(row)
                continue
            pieces += self._gap(gap, is_start=not pieces, is_end=False)
            pieces += row.pieces
            gap = []
        return pieces + self._gap(gap, is_start=not pieces, is_end=True)

    def _gap(self, gap: list[_Row], is_start: bool, is_end: bool) -> list[Piece]:
        runs: list[list[Piece]] = [[]]
        for row in gap:
            if row is _HOLE:
                runs.append([])
            runs[-1] += row.pieces
        if is_start and is_end and len(runs) > 1:
            return []
        if is_start or is_end:
            return runs[0] if is_start else runs[-1]
        blank = [Piece(self._newline, True)] if any(row is _APART for row in gap) else []
        return next((run for run in runs if run), blank)


def _line_end(source: str) -> str:
    return "\r\n" if source.partition("\n")[0].endswith("\r") else "\n"


def _comments(trivia: str) -> list[str]:
    return COMMENT.findall(trivia)


def _trivia_rows(trivia: str) -> tuple[list[_Row], str]:
    """The whole lines, and the start of the last line."""
    rows = []
    start = 0
    for part in _TRIVIA_PART.finditer(trivia):
        if part[0] == "\n":
            line = trivia[start : part.end()]
            rows.append(_Row(_Kind.COMMENT if line.strip() else _Kind.BLANK, [Piece(line, False)]))
            start = part.end()
    return rows, trivia[start:]


def _start_of_comments(rows: list[_Row], at: int) -> int:
    while at and rows[at - 1].kind is _Kind.COMMENT:
        at -= 1
    return at


def _comment_rows(lines: list[str]) -> list[_Row]:
    return [_Row(_Kind.COMMENT, [Piece(line + "\n", True)]) for line in lines]


def _attribute_row(new: NewAttribute) -> _Row:
    hole = Node()
    attribute = Attribute(
        [Token(NAME, new.name), Token("=", "= ", " "), hole, Token(NEWLINE, "\n")]
    )
    text = printed(attribute, {hole: new.value})
    return _Row(_Kind.ATTRIBUTE, [Piece(text, True)], new.name)


def _position(rows: list[_Row], new: NewAttribute) -> tuple[int, bool]:
    """Where a new attribute goes, and whether a blank line should follow it."""
    attributes = {row.name: at for at, row in enumerate(rows) if row.kind is _Kind.ATTRIBUTE}
    if new.after in attributes:
        at = attributes[new.after] + 1
    elif new.first:
        return 0, True
    elif new.name == _CUSTOMARILY_LAST:
        at = max((at + 1 for at, row in enumerate(rows) if _is_item(row)), default=0)
    else:
        at = max(
            (at + 1 for name, at in attributes.items() if name != _CUSTOMARILY_LAST), default=0
        )
    following = next((row for row in rows[at:] if _is_item(row)), None)
    return at, following is not None and following.kind is _Kind.BLOCK


def _is_item(row: _Row) -> bool:
    return row.kind in (_Kind.ATTRIBUTE, _Kind.BLOCK)
