"""Tokens: the leaves of a tree, each with the spaces and comments that precede it.

The kind of a punctuation mark, or of a word where it acts as a keyword, is its own text:
`{`, `==`, `=>`, `...`, `::`, `for`, `in`, `if`, `else`, `endif`, `endfor`. The kinds `${`, `%{`
and `}` also cover `${~`, `%{~` and `~}`. The other kinds are the constants below.
"""

from __future__ import annotations

import re
from typing import Final, NamedTuple

NAME: Final = "NAME"  # Also true, false and null.
NUMBER: Final = "NUMBER"
# Ends an attribute, a block, a block's first line or an object's item. A comment at the end of
# that line is its trivia. Its text is empty where the file lacks a final newline. All other line
# ends (blank lines, in brackets, after an object's `{` or `,`) are trivia of the next token.
NEWLINE: Final = "NEWLINE"
OPEN_QUOTE: Final = "OPEN_QUOTE"
CLOSE_QUOTE: Final = "CLOSE_QUOTE"
QUOTED_TEXT: Final = "QUOTED_TEXT"  # Backslash escapes apply, and so do `$${` and `%%{`.
RAW_TEXT: Final = "RAW_TEXT"  # In a heredoc or a bare template: only `$${` and `%%{` apply.
PLAIN_TEXT: Final = "PLAIN_TEXT"  # In a JSON string that is not a template: nothing applies.
OPEN_HEREDOC: Final = "OPEN_HEREDOC"  # `<<-EOT` and its line end.
CLOSE_HEREDOC: Final = "CLOSE_HEREDOC"  # The closing line, indented, without its line end.
START: Final = "START"  # Empty, or a byte order mark.
END: Final = "END"  # Empty. Its trivia is whatever follows the last token.

NOWHERE: Final = -1  # The offset of a token that was built rather than read.

COMMENT: Final = re.compile(r"(?:#|//)[^\n]*?(?=\r?\n|\Z)|/\*.*?\*/", re.DOTALL)


class Token(NamedTuple):
    """`start` and `end` are the offsets of `text`. Tokens compare by identity, as nodes do."""

    kind: str
    text: str
    trivia: str = ""
    start: int = NOWHERE
    end: int = NOWHERE

    @property
    def code(self) -> str:
        return self.trivia + self.text

    def with_trivia(self, trivia: str) -> Token:
        return Token(self.kind, self.text, trivia, self.start, self.end)

    def with_text(self, text: str) -> Token:
        return Token(self.kind, text, self.trivia)

    def comments(self) -> list[str]:
        """The comments in the trivia, with their markers and without line ends."""
        return COMMENT.findall(self.trivia)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    def __hash__(self) -> int:
        return id(self)


Token.type = Token.kind  # type: ignore[attr-defined]  # What lark's parser calls it.
