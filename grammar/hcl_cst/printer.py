"""Prints a tree in native syntax, with some of its nodes exchanged for others."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from hcl_cst import quoting
from hcl_cst.json_syntax import JsonAttribute, JsonBlock
from hcl_cst.nodes import (
    Attribute,
    BareKey,
    Element,
    Expression,
    Index,
    Interpolation,
    Node,
    Object,
    ObjectItem,
    Splat,
    Template,
    TemplateFor,
    TemplateIf,
    Text,
    Token,
)
from hcl_cst.placement import (
    is_on_splat_item,
    needs_parentheses,
    newlines_matter,
    spans_lines_unbracketed,
)
from hcl_cst.tokens import CLOSE_HEREDOC, CLOSE_QUOTE, OPEN_QUOTE, PLAIN_TEXT, QUOTED_TEXT, RAW_TEXT

# A node gives way to a node. Code, given as a string, may take the place of any element.
Table: TypeAlias = Mapping[Element, Node | str]


class Piece(NamedTuple):
    text: str
    is_new: bool


class _Place(NamedTuple):
    """Where an element is being printed."""

    table: Table
    parent: Node | None = None
    position: int = 0
    newlines_matter: bool = False
    is_new: bool = False
    text_kind: str = QUOTED_TEXT
    may_merge: bool = False


_Job: TypeAlias = tuple[Node | Token | str, _Place]
_RESPELLED = "RESPELLED"  # Raw text, without the indentation that a heredoc's spelling may have.
_SKIP_TRIVIA = Token("", "")  # As a job, it drops the spaces before the next token.


def printed(node: Node, table: Table | None = None) -> str:
    """The node's text, without what precedes its first token."""
    return joined(pieces_of(node, table or {}))


def joined(pieces: Sequence[Piece]) -> str:
    return "".join([piece.text for piece in pieces])


def pieces_of(node: Node, table: Table) -> list[Piece]:
    printer = _Printer()
    return printer.run([(node, _Place(table))], skip_trivia=True)


def raw_template(template: Template, table: Table | None = None) -> str:
    """The template's parts as they are written where there are no quotes and no backslashes."""
    text_kind = _RESPELLED if template.is_heredoc else RAW_TEXT
    place = _Place(table or {}, text_kind=text_kind, may_merge=not _strips(template))
    return joined(_Printer().run(_parts(template, template.parts, place), skip_trivia=False))


def is_json_object(node: Node) -> bool:
    if not isinstance(node, Object) or not node.items:
        return False
    key = node.items[0].key
    return isinstance(key, Template) and key.is_json


class _Printer:
    def __init__(self) -> None:
        self._pieces: list[Piece] = []
        self._pending: list[_Job] = []
        self._skips_trivia = False
        self._after_heredoc = False

    def run(self, jobs: Sequence[_Job], skip_trivia: bool) -> list[Piece]:
        self._skips_trivia = skip_trivia
        self._push(jobs)
        while self._pending:
            element, place = self._pending.pop()
            if isinstance(element, str):
                self._write(element, place.is_new)
            elif element is _SKIP_TRIVIA:
                self._skips_trivia = True
            elif isinstance(element, Token):
                self._token(element, place)
            elif element in place.table or _is_json_interpolation(element):
                self._replacement(element, place)
            else:
                self._push(_inside(element, place))
        return self._pieces

    def _push(self, jobs: Sequence[_Job]) -> None:
        self._pending += reversed(jobs)

    def _write(self, text: str, is_new: bool) -> None:
        self._skips_trivia = False
        if not text:
            return
        if self._after_heredoc and not text.startswith(("\n", "\r\n")):
            self._pieces.append(Piece("\n", True))
        self._after_heredoc = False
        self._pieces.append(Piece(text, is_new))

    def _trivia(self, trivia: str, is_new: bool) -> None:
        if not self._skips_trivia:
            self._write(trivia, is_new)
        self._skips_trivia = True

    def _token(self, token: Token, place: _Place) -> None:
        self._trivia(token.trivia, place.is_new)
        if token.kind in ("-", "if") and self._follows_new_word():
            self._write(" ", True)
        code = place.table.get(token)
        self._write(code if isinstance(code, str) else token.text, place.is_new or code is not None)
        self._after_heredoc = token.kind == CLOSE_HEREDOC

    def _follows_new_word(self) -> bool:
        """Whether the next token could be read as the rest of a name: `f(x)-1`, but `a -1`."""
        last = self._pieces[-1] if self._pieces else None
        return last is not None and last.is_new and ("_" + last.text[-1]).isidentifier()

    def _replacement(self, old: Node, place: _Place) -> None:
        self._trivia(old.trivia, place.is_new)
        new, table = _resolved(old, place.table, unwraps=isinstance(place.parent, Attribute))
        place = place._replace(table=table, is_new=True)
        if _follows_keyword(place) and not self._pieces[-1].text[-1].isspace():
            self._pieces.append(Piece(" ", True))
        if isinstance(new, BareKey) and not _is_key(place):
            new = quoting.quoted(new.name)
        if isinstance(new, Expression) and self._needs_parentheses(new, place):
            self._write("(", True)
            self._skips_trivia = True
            self._push([(new, _Place(table, is_new=True)), (")", place)])
        else:
            self._push([(new, place)])

    def _needs_parentheses(self, new: Expression, place: _Place) -> bool:
        parent = place.parent
        if parent is None:
            return False
        if is_on_splat_item(new):
            return False
        if isinstance(parent, Splat) and place.position > 0:
            raise ValueError(f"{new.text} cannot stand for each element of a splat")
        if needs_parentheses(new, parent, place.position):
            return True
        if not place.newlines_matter:
            return False
        last = new.last_token
        if last is not None and last.kind == CLOSE_HEREDOC and not self._at_line_end():
            return True
        return spans_lines_unbracketed(new)

    def _at_line_end(self) -> bool:
        following = self._pending[-1][0] if self._pending else ""
        code = following if isinstance(following, str) else following.code
        return not code or code.startswith(("\n", "\r\n"))


def _is_json_interpolation(node: Node) -> bool:
    return isinstance(node, Template) and node.is_json and node.sole is not None


def _is_key(place: _Place) -> bool:
    return isinstance(place.parent, ObjectItem) and place.position == 0


def _follows_keyword(place: _Place) -> bool:
    if place.parent is None or not place.position:
        return False
    before = place.parent.elements[place.position - 1]
    return isinstance(before, Token) and before.kind in ("in", "if")


def _resolved(node: Node, table: Table, unwraps: bool = False) -> tuple[Node | str, Table]:
    """What is printed for the node, and the table that holds inside that."""
    while True:
        if node in table:
            new, table = table[node], {}
            if isinstance(new, str):
                return new, table
            node = new
        if not isinstance(node, Template) or not (node.is_json or unwraps) or node.sole is None:
            return node, table
        node = node.sole


def _inside(node: Node, place: _Place) -> list[_Job]:
    if isinstance(node, Template):
        return _template(node, place)
    if isinstance(node, TemplateIf | TemplateFor):
        return _parts(node, node.elements, place)
    if isinstance(node, Text):
        return [(_text(node, place), place)]
    if isinstance(node, JsonAttribute):
        head = quoting.identifier(node.name) + " = "
        return [(head, place), (_SKIP_TRIVIA, place), _job(node, 2, place), ("\n", place)]
    if isinstance(node, JsonBlock):
        # Only a schema tells nested blocks from objects, so every member becomes an argument.
        head = " ".join([node.type, *map(quoting.quoted, node.labels), "{\n"])
        return [(head, place), *((item, place) for item in node.body.items), ("}\n", place)]
    if isinstance(node, Object) and is_json_object(node):
        return list(_json_object(node, place))
    jobs = [_job(node, index, place) for index in range(len(node.elements))]
    if isinstance(node, Index) and node.is_legacy and node.key in place.table:
        new = place._replace(is_new=True)
        return [jobs[0], ("[", new), jobs[2], ("]", new)]
    return jobs


def _job(parent: Node, index: int, place: _Place) -> _Job:
    element = parent.elements[index]
    if isinstance(element, Token):
        return element, place
    matter = newlines_matter(parent, index, place.newlines_matter)
    return element, _Place(place.table, parent, index, matter, place.is_new)


def _template(template: Template, place: _Place) -> list[_Job]:
    opener, closer = template.elements[0], template.elements[-1]
    assert isinstance(opener, Token)
    if template.is_json:
        opener, closer = Token(OPEN_QUOTE, '"', opener.trivia), Token(CLOSE_QUOTE, '"')
    is_quoted = opener.kind == OPEN_QUOTE
    inner = place._replace(
        text_kind=QUOTED_TEXT if is_quoted else RAW_TEXT,
        may_merge=is_quoted and bool(place.table) and not _strips(template),
    )
    return [(opener, place), *_parts(template, template.parts, inner), (closer, place)]


def _parts(parent: Node, parts: Sequence[Element], place: _Place) -> list[_Job]:
    """The parts of a template, or all the elements of a directive."""
    jobs: list[_Job] = []
    for index, part in enumerate(parts):
        if isinstance(part, Expression):
            jobs.append(_job(parent, index, place))
        elif isinstance(part, Interpolation) and (inner := _merged(parts, index, place)):
            jobs += _parts(inner, inner.parts, place._replace(table={}, is_new=True))
        else:
            jobs.append((part, place))
    return _with_dollars_guarded(jobs)


def _merged(parts: Sequence[Element], index: int, place: _Place) -> Template | None:
    """The string whose parts can stand where the interpolation at this index is."""
    part = parts[index]
    if not place.may_merge or not isinstance(part, Interpolation):
        return None
    inner = place.table.get(part.expression)
    if not isinstance(inner, Template) or inner.is_heredoc or _strips(inner) or part.comments():
        return None
    if not inner.parts and not any(isinstance(other, Text) for other in parts):
        # What is left might be a lone `${x}`, which does not convert x to a string.
        return None
    return inner


def _with_dollars_guarded(jobs: list[_Job]) -> list[_Job]:
    """Rewrites text that would run into its neighbour to make `${`, `$${` or the like."""
    guarded: list[_Job] = []
    for element, place in jobs:
        previous = guarded[-1][0] if guarded else None
        if isinstance(previous, Text) and previous.value.endswith(("$", "%")):
            new = place._replace(is_new=True)
            if isinstance(element, Text):
                guarded[-1] = _unspelled(previous.value + element.value), new
                continue
            code = element if isinstance(element, str) else element.text
            if code.startswith(_text(previous, place)[-1] + "{"):
                head = previous.value.rstrip("$%")
                tail = quoting.quoted(previous.value[len(head) :])
                guarded[-1:] = [(_unspelled(head), new), ("${" + tail + "}", new)]
        guarded.append((element, place))
    return guarded


def _unspelled(value: str) -> Text:
    return Text([Token(PLAIN_TEXT, value)])


def _text(text: Text, place: _Place) -> str:
    token = text.first_token
    if token is not None and token.kind == place.text_kind:
        return token.text
    escape = quoting.quoted_text if place.text_kind == QUOTED_TEXT else quoting.raw_text
    return escape(text.value)


def _strips(template: Template) -> bool:
    return any("~" in token.text for token in template.tokens() if token.kind in ("${", "%{", "}"))


def _json_object(node: Object, place: _Place) -> Iterator[_Job]:
    """JSON may break its lines anywhere, so only the choice of one line or many is kept."""
    is_multiline = "\n" in node.text
    yield node.elements[0], place
    for number, item in enumerate(node.items):
        yield "\n" if is_multiline else ", " if number else " ", place
        name = item.literal_key
        if name is None or item.key in place.table:
            yield _SKIP_TRIVIA, place
            yield _job(item, 0, place)
        else:
            yield quoting.object_key(name), place
        yield " = ", place
        yield _SKIP_TRIVIA, place
        yield _job(item, 2, place)
    yield "\n}" if is_multiline else " }", place
