"""Template nodes: quoted strings, heredocs, JSON strings and their parts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Self

from hcl_cst.nodes.escapes import decode, json_content
from hcl_cst.nodes.expressions import Expression, Loop, is_token
from hcl_cst.nodes.tokens import OPEN_HEREDOC, Token
from hcl_cst.nodes.tree import Element, Node, child_at


class Text(Node):
    """QUOTED_TEXT, RAW_TEXT or PLAIN_TEXT. In a heredoc it may span many lines."""

    __slots__ = ("_value",)

    def __init__(self, elements: Iterable[Element], value: str | None = None) -> None:
        self._elements = tuple(elements)
        self._value = value

    @property
    def value(self) -> str:
        """The text with escapes decoded, and `~` stripping and `<<-` indentation applied."""
        return decode(self._elements[0]) if self._value is None else self._value


class Interpolation(Node):
    """`${` expression `}`"""

    __slots__ = ()
    expression: Expression = child_at(1)


class TemplateIf(Node):
    """`%{` `if` condition `}` if_true (`%{` `else` `}` if_false)? `%{` `endif` `}`"""

    __slots__ = ()
    condition: Expression = child_at(2)

    @property
    def _else_index(self) -> int | None:
        return next((i for i, e in enumerate(self._elements) if is_token(e, "else")), None)

    @property
    def if_true(self) -> tuple[Node, ...]:
        at = self._else_index
        return self._elements[4 : -3 if at is None else at - 1]

    @property
    def if_false(self) -> tuple[Node, ...]:
        at = self._else_index
        return () if at is None else self._elements[at + 2 : -3]


class TemplateFor(Loop):
    """`%{` `for` (NAME `,`)? NAME `in` source `}` parts `%{` `endfor` `}`"""

    __slots__ = ()

    @property
    def parts(self) -> tuple[Node, ...]:
        return self._elements[self._source_index + 2 : -3]


class Template(Expression):
    """OPEN_QUOTE parts CLOSE_QUOTE, OPEN_HEREDOC parts CLOSE_HEREDOC, or START parts END.

    In a JSON string the parts hold HCL, free of JSON's escapes, and `json` is the string as it
    was written. The template's own code is JSON: as written for as long as that says the same.
    """

    __slots__ = ("_json",)

    def __init__(self, elements: Iterable[Element], json: str | None = None) -> None:
        self._elements = tuple(elements)
        self._json = json

    @property
    def parts(self) -> tuple[Node, ...]:
        return self._elements[1:-1]

    @property
    def literal(self) -> str | None:
        """The string, if the template has only text."""
        text = ""
        for part in self._elements[1:-1]:
            if part.__class__ is not Text:
                return None
            text += part.value
        return text

    @property
    def sole(self) -> Expression | None:
        """The expression, if the template is exactly one `${}`."""
        elements = self._elements
        if len(elements) == 3 and isinstance(elements[1], Interpolation):
            return elements[1].expression
        return None

    @property
    def is_heredoc(self) -> bool:
        return is_token(self._elements[0], OPEN_HEREDOC)

    @property
    def is_json(self) -> bool:
        return self._json is not None

    def with_elements(self, elements: Iterable[Element]) -> Self:
        return self.__class__(elements, self._json)

    def _spelling(self) -> str | None:
        if self._json is None:
            return None
        opening: Token = self._elements[0]
        content = "".join([part.code for part in self.parts])
        if content == json_content(self._json):
            return opening.trivia + self._json
        import json

        return opening.trivia + json.dumps(content, ensure_ascii=False)
