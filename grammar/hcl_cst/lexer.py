"""From text to tokens.

A stack of modes decides whether a newline matters, whether a word is a keyword, and whether we
are in code or in the text of a template. Joining the tokens' `code` gives the text back.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

from hcl_cst.errors import MAX_DEPTH, TOO_DEEP, ParseError, character_name, error_at
from hcl_cst.nodes.tokens import (
    CLOSE_HEREDOC,
    CLOSE_QUOTE,
    END,
    NAME,
    NEWLINE,
    NUMBER,
    OPEN_HEREDOC,
    OPEN_QUOTE,
    QUOTED_TEXT,
    RAW_TEXT,
    START,
    Token,
)

# Modes. A newline can matter in the first two, and the last three read text rather than code.
BODY: Final = 0
OBJECT: Final = 1
BRACKETS: Final = 2  # Also a whole `for` expression, and an expression that stands alone.
INTERPOLATION: Final = 3  # Also a directive.
STRING: Final = 4
HEREDOC: Final = 5
TEMPLATE: Final = 6

# Anything beyond ASCII passes here, and is then held to Unicode's rules by `is_identifier`.
IDENTIFIER: Final = r"[^\x00-@\[-^`{-\x7f][^\x00-,./:-@\[-^`{-\x7f]*"
_TOKEN = rf"""(?:
    ({IDENTIFIER})
  | (<<-?{IDENTIFIER}\r?\n)
  | ([=!<>]=|=>|&&|\|\||::|\.\.\.|/(?!\*)|[-=.,:?!<>+*%])
  | ([(\[{{"])
  | ([)\]}}]|~}})
  | (\r?\n)
  | ([0-9]+(?:\.[0-9]+|\.(?=[eE][-+]?[0-9]))?(?:[eE][-+]?[0-9]+)?)
  | ()
)"""
_WORD, _HEREDOC, _OPERATOR, _OPENER, _CLOSER, _LINE_END, _NUMBER = range(2, 9)
_OPENERS = (_OPENER, _HEREDOC)
_COMMENT = r"(?:\#|//)[^\r\n]*(?:\r(?!\n)[^\r\n]*)*|/\*(?s:.*?)\*/"
_ON_THIS_LINE = re.compile(rf"([ \t]*(?:(?:{_COMMENT})[ \t]*)*){_TOKEN}", re.VERBOSE).match
_ON_ANY_LINE = re.compile(rf"([ \t\n]*(?:(?:\r\n|{_COMMENT})[ \t\n]*)*){_TOKEN}", re.VERBOSE).match

_ESCAPE = (
    r'\\(?:[nrt"\\]' r"|(?:(?:u|U0000)(?![dD][89a-fA-F])|U00(?:0[1-9a-fA-F]|10))[0-9a-fA-F]{4})"
)
_QUOTED_TEXT = re.compile(rf'(?:[^"\\$%\r\n]+|\$\$\{{|%%\{{|[$%](?!\{{)|{_ESCAPE})+').match
_RAW_TEXT = re.compile(r"(?:[^$%]+|\$\$\{|%%\{|[$%](?!\{))+").match

_ENDS_OPERAND = frozenset([NAME, NUMBER, CLOSE_QUOTE, CLOSE_HEREDOC, ")", "]", "}", "..."])
_KEYWORDS = frozenset(["for", "in", "if", "else", "endif", "endfor"])
_BEFORE_AN_ITEM = (frozenset([START, NEWLINE]), frozenset([NEWLINE, "{", ","]))  # By mode.
_LONGEST_EXPONENT = 9


def is_identifier(text: str) -> bool:
    return text[:1] != "-" and text.replace("-", "_").isidentifier()


def tokenize(
    text: str, mode: int = BODY, start: int = 0, stop: int | None = None
) -> Iterator[Token]:
    """The tokens of `text[start:stop]`, from START to END.

    `mode` is BODY for a file, BRACKETS for an expression and TEMPLATE for a bare template.
    """
    stop = len(text) if stop is None else stop
    new = tuple.__new__  # Twice as fast as calling Token.
    at = 1 if start == 0 and text.startswith("\ufeff") else start
    yield Token(START, text[start:at], "", start, at)

    outermost = mode
    outer: list[tuple[int, Token]] = []  # For each open mode: the one around it, and its opener.
    closing_lines: dict[Token, tuple[int, int]] = {}
    previous = START
    opens_value = False  # Whether the last opener began a tuple or an object.
    while True:
        if mode >= STRING:
            limit = stop
            if mode == HEREDOC:
                opener = outer[-1][1]
                if closing_lines.get(opener, (-1,))[0] < at:
                    closing_lines[opener] = _closing_line(text, opener, at, stop, outermost)
                limit, after = closing_lines[opener]
            match = (_QUOTED_TEXT if mode == STRING else _RAW_TEXT)(text, at, limit)
            if match:
                end = match.end()
                kind = QUOTED_TEXT if mode == STRING else RAW_TEXT
                yield new(Token, (kind, match[0], "", at, end))
                at = end
            if at < limit and text[at] in "$%":
                previous = text[at : at + 2]
                end = at + (3 if text.startswith("~", at + 2) else 2)
                token = new(Token, (previous, text[at:end], "", at, end))
                outer.append((mode, token))
                mode = INTERPOLATION
            elif mode == STRING:
                if at == limit or text[at] != '"':
                    raise _bad_string(text, at, outer[-1][1])
                previous, end = CLOSE_QUOTE, at + 1
                token = new(Token, (CLOSE_QUOTE, '"', "", at, end))
                mode = outer.pop()[0]
            elif mode == HEREDOC:
                previous, end = CLOSE_HEREDOC, after
                token = Token(CLOSE_HEREDOC, text[at:end], "", at, end)
                mode = outer.pop()[0]
            else:
                yield Token(END, "", "", at, at)
                return
            at = end
            yield token
            continue

        line_matters = mode <= OBJECT and previous not in _BEFORE_AN_ITEM[mode]
        match = (_ON_THIS_LINE if line_matters else _ON_ANY_LINE)(text, at, stop)
        assert match and match.lastindex
        group = match.lastindex
        trivia, word = match.group(1, group)
        begin, at = match.span(group)

        if group == _WORD:
            kind = NAME
            if word in _KEYWORDS:
                if previous == "%{" or (word in ("in", "if") and _follows(previous, mode)):
                    kind = word
                elif word == "for" and opens_value and previous in ("[", "{"):
                    kind, mode = word, BRACKETS
            elif not word.isascii() and not is_identifier(word):
                raise _bad_identifier(text, begin, word)
        elif group == _OPERATOR:
            kind = word
            if word == "*" and previous == ".":
                previous = "]"  # A splat ends an operand, however it is written.
                yield Token(kind, word, trivia, begin, at)
                continue
        elif group == _LINE_END:
            kind = NEWLINE
        elif group in _OPENERS:
            opens_value = previous not in _ENDS_OPERAND
            if word == '"':
                kind, inner = OPEN_QUOTE, STRING
            elif word == "{":
                kind, inner = word, OBJECT if opens_value else BODY
            elif group == _OPENER:
                kind, inner = word, BRACKETS
            else:
                kind, inner = OPEN_HEREDOC, HEREDOC
            if len(outer) >= MAX_DEPTH:
                raise error_at(text, begin, TOO_DEEP)
            token = new(Token, (kind, word, trivia, begin, at))
            outer.append((mode, token))
            mode, previous = inner, kind
            yield token
            continue
        elif group == _CLOSER:
            kind = "}" if word == "~}" and mode == INTERPOLATION else word
            if outer:
                mode = outer.pop()[0]
        elif group == _NUMBER:
            kind = NUMBER
            if not word.isdigit():
                word = _number(text, begin, word, is_index=previous == ".")
                at = begin + len(word)
        elif at < stop:
            raise _bad_character(text, at)
        else:
            if line_matters and not outer:
                yield Token(NEWLINE, "", trivia, at, at)
                trivia = ""
            yield Token(END, "", trivia, at, at)
            return
        previous = kind
        yield new(Token, (kind, word, trivia, begin, at))


def _follows(previous: str, mode: int) -> bool:
    """Whether an operand has just ended, in a mode where no name can come next."""
    return mode >= BRACKETS and previous in _ENDS_OPERAND


def _number(text: str, at: int, word: str, is_index: bool) -> str:
    if is_index:
        word = word.partition(".")[0]  # `a.0.1` has two indexes and no fraction.
    if len(word.lower().partition("e")[2].lstrip("+-0")) > _LONGEST_EXPONENT:
        raise error_at(text, at, "the exponent of this number is too large")
    return word


def heredoc_marker(opener: str) -> str:
    return opener.removeprefix("<<").removeprefix("-").rstrip("\r\n")


def find_closing_line(text: str, marker: str, at: int, stop: int) -> tuple[int, int] | None:
    """The span, without its line end, of the first line from `at` that holds only the marker."""
    search = at
    while (found := text.find(marker, search, stop)) >= 0:
        begin = text.rfind("\n", 0, found) + 1
        end = text.find("\n", found, stop)
        if end < 0:
            end = stop
        if begin >= at and text[begin:end].strip() == marker:
            return begin, end - 1 if end < stop and text[end - 1] == "\r" else end
        search = end
    return None


def _closing_line(text: str, opener: Token, at: int, stop: int, outermost: int) -> tuple[int, int]:
    marker = heredoc_marker(opener.text)
    if not is_identifier(marker):
        raise _bad_identifier(text, opener.start + opener.text.index(marker), marker)
    span = find_closing_line(text, marker, at, stop)
    if span is None:
        message = f"this heredoc never ends: expected a line that holds only `{marker}`"
        raise error_at(text, opener.start, message)
    if span[1] == stop and outermost == BODY:
        raise error_at(text, stop, f"expected a newline after the `{marker}` that ends a heredoc")
    return span


def _bad_string(text: str, at: int, opener: Token) -> ParseError:
    if not text.startswith("\\", at):
        message = "this string never ends: expected a closing quote before the end of the line"
        return error_at(text, opener.start, message)
    if text.startswith(("u", "U"), at + 1):
        message = "expected a Unicode character's code: `\\u` and 4 hex digits, or `\\U` and 8"
        return error_at(text, at, message)
    message = 'expected one of `n r t " \\ u U` after a backslash; a backslash itself is `\\\\`'
    return error_at(text, at, message)


def _bad_identifier(text: str, at: int, word: str) -> ParseError:
    if is_identifier(word[0]):
        at += next(i for i, character in enumerate(word) if not is_identifier("_" + character))
    return _bad_character(text, at)


def _bad_character(text: str, at: int) -> ParseError:
    if text.startswith("/*", at):
        return error_at(text, at, "this comment never ends: expected `*/`")
    character = text[at]
    message = f"{character_name(character)} cannot be used here"
    if character in "'`\u2018\u2019\u201c\u201d":
        message += ': expected a straight double quote (") around a string'
    elif character == ";":
        message += ": expected a newline between arguments, or a comma between items"
    elif character in "&|":
        message += f": expected `{character * 2}`"
    elif character == "$":
        message += ": outside a string, write the expression without `${ }`"
    return error_at(text, at, message)
