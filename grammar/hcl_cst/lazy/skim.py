"""Finds where the items of a body begin and end, without making tokens.

Regular expressions pass over all that is plain. A string or heredoc that is too intricate for
them goes to the lexer, and anything else that is unusual raises Unsure.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from hcl_cst import lexer
from hcl_cst.errors import ParseError
from hcl_cst.nodes.tokens import CLOSE_HEREDOC, CLOSE_QUOTE, OPEN_HEREDOC, OPEN_QUOTE

# Every pattern can match a text in one way only, so backtracking never finds a second reading.
_NAME = r"[A-Za-z_][A-Za-z0-9_-]*+"
_COMMENT = r"#[^\n]*+|//[^\n]*+|/\*(?s:(?>.*?\*/))"
_PLAIN_STRING = r'"[^"\\$%\r\n]*+"'
_SEQUENCE = (
    r"\$\$\{|%%\{|\$(?!\$?\{)|%(?!%?\{)"
    rf'|[$%]\{{[^"{{}}#/<]*+(?:{_PLAIN_STRING}[^"{{}}#/<]*+)*\}}'
)
_INERT = rf'"[^"\\$%\n]*+(?:"|(?:(?:\\.|{_SEQUENCE})[^"\\$%\n]*+)+")|{_COMMENT}|/(?![/*])|<(?!<)'

_HEADER = re.compile(
    rf"[ \t\n]*+(?:(?:{_COMMENT}|\r\n)[ \t\n]*+)*"
    rf"(?:({_NAME})(?:[ \t]*+=|((?:[ \t]*+(?:{_PLAIN_STRING}|{_NAME}))*)[ \t]*+\{{))?"
).match
_LABELS = re.compile(rf'"([^"]*)"|({_NAME})').findall
_LINE_END = re.compile(rf"[ \t]*+(?:(?:{_COMMENT})[ \t]*+)*(?:\r?\n|\Z)").match
_TO_BRACE = re.compile(rf'[^"{{}}#/<]*+(?:(?:{_INERT})[^"{{}}#/<]*+)*').match
_TO_BRACKET = re.compile(rf'[^][()"{{}}#/<\n]*+(?:(?:{_INERT})[^][()"{{}}#/<\n]*+)*').match
_HEREDOC = re.compile(rf"<<-?({_NAME})\r?\n").match
_HEREDOC_TEXT = re.compile(rf"[^$%]*+(?:(?:{_SEQUENCE})[^$%]*+)*").match


class Unsure(Exception):
    """Only the parser can tell."""


class Item(NamedTuple):
    name: str
    header: str | None  # The labels as they are written. None for an attribute.
    trivia_start: int
    start: int
    value_start: int  # After the `=` or the `{`.
    end: int  # After the line end.

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple([quoted or bare for quoted, bare in _LABELS(self.header or "")])


def items(text: str, at: int, stop: int) -> tuple[list[Item], int]:
    """The items of the body that starts at `at`, and where the trivia after them ends."""
    found: list[Item] = []
    attributes = set()
    while True:
        match = _HEADER(text, at, stop)
        assert match
        name, header = match.groups()
        inside = match.end()
        if name is None:
            return found, inside
        if header is None:
            if name in attributes:
                raise Unsure
            attributes.add(name)
            end = _after_value(text, inside, stop)
        else:
            line_end = _LINE_END(text, _after_braces(text, inside, stop), stop)
            if line_end is None:
                raise Unsure
            end = line_end.end()
        found.append(tuple.__new__(Item, (name, header, at, match.start(1), inside, end)))
        at = end


def body_start(text: str, block: Item) -> int:
    """Where the line after a block's `{` begins."""
    line_end = _LINE_END(text, block.value_start, block.end)
    if line_end is None:
        raise Unsure
    return line_end.end()


def _after_braces(text: str, at: int, stop: int) -> int:
    depth = 1
    while depth:
        at = _TO_BRACE(text, at, stop).end()  # type: ignore[union-attr]
        if at == stop:
            raise Unsure
        character = text[at]
        if character == "}":
            depth, at = depth - 1, at + 1
        elif character == "{":
            depth, at = depth + 1, at + 1
        else:
            at = _after_template(text, at, stop)
    return at


def _after_value(text: str, at: int, stop: int) -> int:
    depth = 0
    while True:
        at = _TO_BRACKET(text, at, stop).end()  # type: ignore[union-attr]
        if at == stop:
            if depth:
                raise Unsure
            return at
        character = text[at]
        at += 1
        if character == "\n":
            if not depth:
                return at
        elif character in "([":
            depth += 1
        elif character in ")]" and depth:
            depth -= 1
        elif character == "{":
            at = _after_braces(text, at, stop)
        else:
            at = _after_template(text, at - 1, stop)


def _after_template(text: str, at: int, stop: int) -> int:
    if opener := _HEREDOC(text, at, stop):
        closing = lexer.find_closing_line(text, opener[1], opener.end(), stop)
        content = closing and _HEREDOC_TEXT(text, opener.end(), closing[0])
        if closing and content and content.end() == closing[0]:
            return closing[1]
    elif text[at] != '"':
        raise Unsure
    depth = 0
    try:
        for token in lexer.tokenize(text, lexer.BRACKETS, at, stop):
            if token.kind in (OPEN_QUOTE, OPEN_HEREDOC):
                depth += 1
            elif token.kind in (CLOSE_QUOTE, CLOSE_HEREDOC):
                depth -= 1
                if not depth:
                    return token.end
    except ParseError as error:
        raise Unsure from error
    raise Unsure
