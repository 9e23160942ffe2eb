"""JSON that can be changed and printed again, and the JSON form of native syntax."""

from __future__ import annotations

import json
from typing import TypeAlias

from hcl_cst import build
from hcl_cst.layout import format_text
from hcl_cst.nodes import Expression, Literal, Node, Object, Template, Token, Tuple, Unary
from hcl_cst.parser import parse_expression
from hcl_cst.printer import raw_template
from hcl_cst.quoting import raw_text
from hcl_cst.tokens import NEWLINE, OPEN_HEREDOC

# A node is JSON as it was read, and a string is finished JSON text.
Value: TypeAlias = "Node | Container | str"


class Entry:
    """An element of an array, or with a key a member of an object. New ones have no spacing yet."""

    __slots__ = ("colon", "key", "lead", "trail", "value")

    def __init__(self, key: Node | str | None, value: Value) -> None:
        self.key = key
        self.value = value
        self.lead: str | None = None
        self.colon: str | None = None
        self.trail = ""

    @property
    def name(self) -> str | None:
        if self.key is None:
            return None
        name: str = json.loads(self.key if isinstance(self.key, str) else self.key.text)
        return name


class Container:
    """An object or an array, with the spacing that it was read with, if any."""

    __slots__ = ("brackets", "closing", "entries", "goes_if_empty", "leads")

    def __init__(self, brackets: str, entries: list[Entry] | None = None) -> None:
        self.brackets = brackets
        self.entries = entries or []
        self.leads: list[str] = []
        self.closing = ""
        self.goes_if_empty = False

    @classmethod
    def read(cls, node: Object | Tuple) -> Container:
        container = cls("{}" if isinstance(node, Object) else "[]")
        for element in node.elements[1:-1]:
            if isinstance(element, Token):
                container.entries[-1].trail = element.trivia
                continue
            if isinstance(node, Object):
                key, value = element.children()
                entry = Entry(key, value)
                entry.colon = element.elements[1].code + value.trivia
            else:
                entry = Entry(None, element)
            entry.lead = element.trivia
            container.entries.append(entry)
            container.leads.append(element.trivia)
        container.closing = node.elements[-1].trivia
        return container

    def find(self, name: str) -> Entry | None:
        return next((entry for entry in reversed(self.entries) if entry.name == name), None)


def string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def value_of(node: Expression, is_bare: bool = False, unfolds: bool = False) -> Value:
    """Constants become plain JSON, and so with `unfolds` do all tuples and objects."""
    return _value_of(build.native(node), is_bare, unfolds)


def _value_of(node: Expression, is_bare: bool, unfolds: bool) -> Value:
    if isinstance(node, Literal):
        is_number = node.text[0].isdigit()
        return str(node.value) if is_number else node.text
    if isinstance(node, Unary) and node.operator == "-" and node.operand.text.isdigit():
        return str(-int(node.operand.text))
    if isinstance(node, Tuple) and (is_bare or unfolds or _is_constant(node)):
        return Container("[]", [Entry(None, _value_of(i, is_bare, unfolds)) for i in node.items])
    if isinstance(node, Object) and (unfolds or _is_constant(node)):
        keys = [_key_of(item.literal_key, item.key) for item in node.items]
        # Native syntax lets a later key win, where JSON refuses it.
        if len(set(keys)) == len(keys):
            values = [_value_of(item.value, False, unfolds) for item in node.items]
            return Container("{}", [Entry(*pair) for pair in zip(keys, values, strict=True)])
    if is_bare and not isinstance(node, Template):
        return string(on_one_line(node).text)
    return string_of(node)


def _key_of(name: str | None, key: Expression) -> str:
    return string_of(key) if name is None else string(raw_text(name))


def string_of(node: Expression) -> str:
    flat = on_one_line(node)
    return string(raw_template(flat) if isinstance(flat, Template) else "${" + flat.text + "}")


def _is_constant(node: Node) -> bool:
    if isinstance(node, Template):
        return node.literal is not None
    if isinstance(node, Tuple):
        return all(map(_is_constant, node.items))
    if isinstance(node, Object):
        return all(i.literal_key is not None and _is_constant(i.value) for i in node.items)
    return isinstance(node, Literal)


def on_one_line(node: Expression) -> Expression:
    """The native form with no line ends, which a JSON string could only hold as escapes."""
    node = build.native(node)
    tokens = list(node.tokens())
    if any(token.kind == OPEN_HEREDOC for token in tokens) or any(
        "*/" in comment for comment in node.comments() if not comment.startswith("/*")
    ):
        return node
    text = ""
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        text += "".join(f" {_inline(comment)} " for comment in token.comments())
        is_separator = token.kind in (NEWLINE, ",")
        if not is_separator:
            text += " " * bool(token.trivia) + token.text
        elif following is not None and following.kind not in ("}", "]", ")"):
            text += ", "
    return parse_expression(format_text(f"_ = {text}\n").removeprefix("_ = "))


def _inline(comment: str) -> str:
    return comment if comment.startswith("/*") else f"/* {comment.lstrip('#/').strip()} */"
