"""Expression nodes, other than templates."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

from hcl_cst.nodes.tokens import NAME, Token
from hcl_cst.nodes.tree import Anchored, Node, child_at, text_at

if TYPE_CHECKING:
    from decimal import Decimal

CONSTANTS: Mapping[str, bool | None] = {"true": True, "false": False, "null": None}
_LONGEST_PLAIN_INTEGER = 600  # Python may be set to refuse int() of a longer string.


class Expression(Node):
    __slots__ = ()


class Literal(Expression):
    """NUMBER, or the NAME `true`, `false` or `null`."""

    __slots__ = ()

    @property
    def value(self) -> bool | int | Decimal | None:
        text: str = self._elements[0].text
        if text in CONSTANTS:
            return CONSTANTS[text]
        if text.removeprefix("-").isdigit() and len(text) <= _LONGEST_PLAIN_INTEGER:
            return int(text)
        from decimal import Decimal

        return Decimal(text)


class Name(Expression):
    """NAME"""

    __slots__ = ()
    _token_fields: ClassVar = {"name": 0}
    name: str = text_at(0)


class BareKey(Expression):
    """NAME, as the key of an object's item, where it stands for itself."""

    __slots__ = ()
    _token_fields: ClassVar = {"name": 0}
    name: str = text_at(0)


class Parens(Expression):
    """`(` inner `)`"""

    __slots__ = ()
    inner: Expression = child_at(1)


class Unary(Expression):
    """operator operand"""

    __slots__ = ()
    _token_fields: ClassVar = {"operator": 0}
    operator: str = text_at(0)
    operand: Expression = child_at(1)


class Binary(Expression):
    """left operator right"""

    __slots__ = ()
    _token_fields: ClassVar = {"operator": 1}
    left: Expression = child_at(0)
    operator: str = text_at(1)
    right: Expression = child_at(2)


class Conditional(Expression):
    """condition `?` if_true `:` if_false"""

    __slots__ = ()
    condition: Expression = child_at(0)
    if_true: Expression = child_at(2)
    if_false: Expression = child_at(4)


class GetAttr(Expression):
    """source `.` NAME"""

    __slots__ = ()
    _token_fields: ClassVar = {"name": 2}
    source: Expression = child_at(0)
    name: str = text_at(2)


class Index(Expression):
    """source `[` key `]`, or the legacy source `.` key, where the key is a Literal."""

    __slots__ = ()
    source: Expression = child_at(0)
    key: Expression = child_at(2)

    @property
    def is_legacy(self) -> bool:
        return len(self._elements) == 3


class Splat(Expression):
    """source `[` `*` `]` each, or source `.` `*` each. `each` is built on a SplatItem."""

    __slots__ = ()
    source: Expression = child_at(0)
    each: Expression = child_at(-1)

    @property
    def is_legacy(self) -> bool:
        return len(self._elements) == 4


class SplatItem(Anchored, Expression):
    """No tokens. Stands for each element of the nearest enclosing splat."""

    __slots__ = ()


class Call(Expression):
    """NAME (`::` NAME)* `(` arguments and commas, `...`? `)`"""

    __slots__ = ()

    @property
    def name(self) -> str:
        elements = self._elements
        name: str = elements[0].text
        at = 1
        while elements[at].kind == "::":
            name += "::" + elements[at + 1].text
            at += 2
        return name

    @property
    def arguments(self) -> tuple[Expression, ...]:
        return tuple([e for e in self._elements if e.__class__ is not Token])

    @property
    def expands(self) -> bool:
        return is_token(self._elements[-2], "...")


class Tuple(Expression):
    """`[` items and commas `]`"""

    __slots__ = ()

    @property
    def items(self) -> tuple[Expression, ...]:
        return self._elements[1:-1:2]


class ObjectItem(Node):
    """key, `=` or `:`, value"""

    __slots__ = ()
    key: Expression = child_at(0)
    value: Expression = child_at(2)

    @property
    def literal_key(self) -> str | None:
        """The key, if it is a bare name or a string of plain text."""
        key = self._elements[0]
        return key.name if key.__class__ is BareKey else getattr(key, "literal", None)


class Object(Expression):
    """`{` items `}`. One `,` or one NEWLINE follows each item; after the last it is optional."""

    __slots__ = ()

    @property
    def items(self) -> tuple[ObjectItem, ...]:
        return self._elements[1:-1:2]


class Loop(Node):
    """What both kinds of `for` begin with: a bracket, `for` (NAME `,`)? NAME `in` source."""

    __slots__ = ()

    @property
    def _source_index(self) -> int:
        return 6 if self._elements[3].kind == "," else 4

    @property
    def key_name(self) -> str | None:
        return self._elements[2].text if self._source_index == 6 else None

    @property
    def value_name(self) -> str:
        name: Token = self._elements[self._source_index - 2]
        assert name.kind == NAME
        return name.text

    @property
    def source(self) -> Expression:
        source: Expression = self._elements[self._source_index]
        return source


class For(Loop, Expression):
    """`[` or `{`, `for` (NAME `,`)? NAME `in` source `:` (key `=>`)? value `...`?
    (`if` condition)?, `]` or `}`"""

    __slots__ = ()

    @property
    def key(self) -> Expression | None:
        return self._elements[self._source_index + 2] if self._elements[0].kind == "{" else None

    @property
    def value(self) -> Expression:
        skipped = 4 if self._elements[0].kind == "{" else 2
        value: Expression = self._elements[self._source_index + skipped]
        return value

    @property
    def condition(self) -> Expression | None:
        return self._elements[-2] if is_token(self._elements[-3], "if") else None

    @property
    def groups(self) -> bool:
        return any(is_token(element, "...") for element in self._elements)


def is_token(element: object, kind: str) -> bool:
    return isinstance(element, Token) and element.kind == kind
