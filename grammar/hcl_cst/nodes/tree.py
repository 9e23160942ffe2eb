"""What all nodes share: one tuple of tokens and child nodes. Nothing here recurses."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import singledispatch
from typing import Any, ClassVar, Self, TypeAlias

from hcl_cst.nodes.tokens import NOWHERE, Token

Element: TypeAlias = "Node | Token"


class Node:
    """An immutable piece of syntax that compares by identity.

    `Kind(elements)` makes one. Each class's docstring gives the order of its elements.
    """

    __slots__ = ("_elements",)

    # For `with_changes`: where the token behind each field that is a string lies.
    _token_fields: ClassVar[Mapping[str, int]] = {}

    def __init__(self, elements: Iterable[Element] = ()) -> None:
        self._elements: tuple[Any, ...] = tuple(elements)

    @property
    def elements(self) -> tuple[Element, ...]:
        """The node's own tokens and its children, in source order."""
        return self._elements

    def children(self) -> Sequence[Node]:
        return [element for element in self._elements if element.__class__ is not Token]

    def walk(self) -> Iterator[Node]:
        """This node and its descendants, parents first."""
        pending: list[Node] = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children())

    def tokens(self) -> Iterator[Token]:
        pending: list[Any] = [self]
        while pending:
            element = pending.pop()
            if element.__class__ is Token:
                yield element
            else:
                pending += element._elements[::-1]

    def comments(self) -> list[str]:
        """Every comment in `code`, with its marker."""
        return [comment for token in self.tokens() if token.trivia for comment in token.comments()]

    @property
    def code(self) -> str:
        """The source, with the spaces and comments that precede it."""
        pieces: list[str] = []
        pending: list[Any] = [self]
        while pending:
            element = pending.pop()
            if element.__class__ is Token:
                pieces += (element.trivia, element.text)
            elif (spelling := element._spelling()) is not None:
                pieces.append(spelling)
            else:
                pending += element._elements[::-1]
        return "".join(pieces)

    def _spelling(self) -> str | None:
        """The code, where it is not to be had by joining the elements."""
        return None

    @property
    def text(self) -> str:
        """The source from the first token on."""
        return self.code[len(self.trivia) :]

    @property
    def trivia(self) -> str:
        """The spaces and comments before the first token."""
        token = self.first_token
        return token.trivia if token else ""

    @property
    def first_token(self) -> Token | None:
        first = self._elements[0] if self._elements else None
        return first if first.__class__ is Token else next(self.tokens(), None)

    @property
    def last_token(self) -> Token | None:
        pending: list[Any] = list(self._elements)
        while pending:
            element = pending.pop()
            if isinstance(element, Token):
                return element
            pending += element._elements
        return None

    @property
    def start(self) -> int:
        """Where `text` began in the source that was parsed."""
        token = self.first_token
        return token.start if token else NOWHERE

    @property
    def end(self) -> int:
        token = self.last_token
        return token.end if token else NOWHERE

    def with_elements(self, elements: Iterable[Element]) -> Self:
        """A node of the same kind that holds exactly these elements."""
        return self.__class__(elements)

    def with_replaced(self, replacements: Mapping[Any, Element]) -> Self:
        """A copy with some of its own tokens or children exchanged, trivia and all."""
        return self.with_elements(replacements.get(old, old) for old in self._elements)

    def with_trivia(self, trivia: str) -> Self:
        """A copy whose first token has this trivia."""
        if self.trivia == trivia or (first := self.first_token) is None:
            return self
        path: list[tuple[Node, Element]] = []
        element: Element = self
        while isinstance(element, Node):
            inner = next(e for e in element._elements if not _is_empty(e))
            path.append((element, inner))
            element = inner
        changed: Any = first.with_trivia(trivia)
        for parent, old in reversed(path):
            changed = parent.with_replaced({old: changed})
        result: Self = changed
        return result

    def with_changes(self, **fields: Any) -> Self:
        """A copy with other values for some fields.

        A new child with no trivia of its own takes that of the child it replaces. Commas, line
        ends and parentheses are added where the result needs them.
        """
        node = self
        for name, value in fields.items():
            node = with_field(node, name, value)
        return node

    def __repr__(self) -> str:
        text = self.text
        return f"<{self.__class__.__name__} {text if len(text) <= 60 else text[:57] + '...'!r}>"


@singledispatch
def with_field(node: Any, name: str, value: Any) -> Any:
    """One step of `with_changes`. `editing.changes` registers it, since it needs every kind of node."""
    raise TypeError(f"{node!r} has no fields")


class Anchored(Node):
    """A node that may have no tokens, and then still has a position."""

    __slots__ = ("_offset",)

    def __init__(self, elements: Iterable[Element] = (), offset: int = NOWHERE) -> None:
        self._elements = tuple(elements)
        self._offset = offset

    @property
    def start(self) -> int:
        start: int = self._elements[0].start if self._elements else self._offset
        return start

    @property
    def end(self) -> int:
        end: int = self._elements[-1].end if self._elements else self._offset
        return end


def _is_empty(element: Element) -> bool:
    return isinstance(element, Node) and not element.elements


def child_at(index: int) -> Any:
    """A read-only field for the element at a fixed place."""
    return property(lambda node: node._elements[index])


def text_at(index: int) -> Any:
    """A read-only field for the text of the token at a fixed place."""
    return property(lambda node: node._elements[index].text)
