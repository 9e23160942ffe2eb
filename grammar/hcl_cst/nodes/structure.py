"""Files, bodies, blocks and attributes.

An attribute or block owns the NEWLINE that ends it, and so the comment at the end of its last
line. Blank lines and comments above it are the trivia of its first token.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

from hcl_cst.nodes.escapes import decode
from hcl_cst.nodes.expressions import Expression
from hcl_cst.nodes.tree import Anchored, Node, child_at, text_at


class Attribute(Node):
    """NAME `=` value NEWLINE. There is no NEWLINE inside a one-line block."""

    __slots__ = ()
    _token_fields: ClassVar = {"name": 0}
    name: str = text_at(0)
    value: Expression = child_at(2)


class Label(Node):
    """NAME, or OPEN_QUOTE QUOTED_TEXT? CLOSE_QUOTE"""

    __slots__ = ()

    @property
    def value(self) -> str:
        elements = self._elements
        if len(elements) == 2:
            return ""
        return decode(elements[1]) if len(elements) == 3 else elements[0].text


class Block(Node):
    """NAME Label* `{` NEWLINE? body `}` NEWLINE. A one-line block lacks the first NEWLINE."""

    __slots__ = ()
    _token_fields: ClassVar = {"type": 0}
    type: str = text_at(0)
    body: Body = child_at(-3)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple([e.value for e in self._elements if e.__class__ is Label])


class Body(Anchored):
    """Attributes and blocks, and no tokens of its own."""

    __slots__ = ("_attributes", "leftover")
    _attributes: dict[str, Attribute]
    leftover: str
    """Set on a body that has lost its last items: comments for its owner to put before the `}`."""
    is_json: ClassVar[bool] = False

    @property
    def items(self) -> tuple[Attribute | Block, ...]:
        return self._elements

    @property
    def attributes(self) -> Mapping[str, Attribute]:
        try:
            return self._attributes
        except AttributeError:
            self._attributes = {i.name: i for i in self.items if isinstance(i, Attribute)}
            return self._attributes

    @property
    def blocks(self) -> Sequence[Block]:
        return [item for item in self.items if isinstance(item, Block)]

    def blocks_of(self, type: str, labels: int = 0) -> Sequence[Block]:
        """The blocks of one type. Only JSON needs to be told how many labels they have."""
        return [item for item in self.items if isinstance(item, Block) and item.type == type]


class File(Node):
    """START body END"""

    __slots__ = ()
    body: Body = child_at(1)
