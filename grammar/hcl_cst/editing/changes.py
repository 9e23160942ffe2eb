"""`Node.with_changes`: from a field's new value to a node's new elements."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

from hcl_cst import nodes, quoting
from hcl_cst.editing.placement import PRECEDENCE
from hcl_cst.editing.repair import regrouped, repaired
from hcl_cst.editing.sequences import inheriting_trivia
from hcl_cst.nodes.expressions import Loop, is_token
from hcl_cst.nodes.tokens import CLOSE_QUOTE, NAME, OPEN_QUOTE, QUOTED_TEXT, Token
from hcl_cst.nodes.tree import with_field
from hcl_cst.quoting import identifier, quoted_text

N = TypeVar("N", bound=nodes.Node)


@with_field.register(nodes.Node)
def _with_field(node: N, name: str, value: Any) -> N:
    old = getattr(node, name)
    elements: list[Any] = list(node.elements)
    if name in node._token_fields:
        at = node._token_fields[name]
        elements[at] = _word(node, elements[at], value)
    elif isinstance(old, nodes.Node) and isinstance(value, nodes.Node) and old in elements:
        elements[elements.index(old)] = inheriting_trivia(value, old)
    elif isinstance(node, nodes.Attribute) and name == "name":
        elements[0] = quoting.json_string(value).with_trivia(node.trivia)
    elif isinstance(node, Loop) and name in ("key_name", "value_name"):
        _set_loop_name(node, elements, name, value)
    elif isinstance(node, nodes.For) and name == "condition":
        if old is not None:
            del elements[-3:-1]
        if value is not None:
            elements[-1:-1] = (Token("if", "if", " "), value.with_trivia(value.trivia or " "))
    elif isinstance(node, nodes.Call) and name == "name":
        words = [part for word in value.split("::") for part in (Token("::", "::"), _name(word))]
        opener = next(at for at, element in enumerate(elements) if is_token(element, "("))
        elements[:opener] = (words[1].with_trivia(node.trivia), *words[2:])
    elif isinstance(node, nodes.Block) and name == "labels" and not node.body.is_json:
        labels = elements[1 : 1 + len(old)]
        elements[1 : 1 + len(old)] = [
            labels[at] if old[at : at + 1] == (label,) else _label(label)
            for at, label in enumerate(value)
        ]
    elif name in ("items", "arguments"):
        return regrouped(node, _groups(old, value))
    elif isinstance(node, nodes.TemplateIf) and name == "if_false":
        del elements[len(elements) - 3 - len(old) : -3]
        if value and node._else_index is None:
            elements[-3:-3] = (Token("%{", "%{"), Token("else", "else", " "), Token("}", "}", " "))
        elements[-3:-3] = value
    elif name in ("parts", "if_true") and isinstance(old, tuple):
        at = 1 + next((i for i, element in enumerate(elements) if is_token(element, "}")), 0)
        elements[at : at + len(old)] = value
    else:
        raise TypeError(f"`{name}` of a {node.__class__.__name__} cannot be set to {value!r}")
    return repaired(node.with_elements(elements), node)


def _word(node: nodes.Node, old: Token, text: str) -> Token:
    if old.kind == NAME:
        return _name(text).with_trivia(old.trivia)
    if text not in (PRECEDENCE if isinstance(node, nodes.Binary) else ("-", "!")):
        raise ValueError(f"{text!r} is not an operator of a {node.__class__.__name__}")
    return Token(text, text, old.trivia)


def _name(text: str) -> Token:
    return Token(NAME, identifier(text))


def _label(value: str) -> nodes.Label:
    text = quoted_text(value)
    content = [Token(QUOTED_TEXT, text)] if text else []
    return nodes.Label((Token(OPEN_QUOTE, '"', " "), *content, Token(CLOSE_QUOTE, '"')))


def _set_loop_name(loop: Loop, elements: list[Any], field: str, value: Any) -> None:
    if field == "value_name":
        at = loop._source_index - 2
        elements[at] = _name(value).with_trivia(elements[at].trivia)
        return
    if loop.key_name is not None:
        del elements[2:4]
        elements[2] = elements[2].with_trivia(elements[2].trivia or " ")
    if value is not None:
        elements[2:2] = (_name(value).with_trivia(" "), Token(",", ","))


def _groups(olds: Sequence[nodes.Node], news: Sequence[nodes.Node]) -> list[list[nodes.Node]]:
    """Match them up so that a member that stays keeps its place, and so its comments."""
    places = {old: at for at, old in enumerate(olds)}
    staying = places.keys() & set(news)
    groups: list[list[nodes.Node]] = [[] for _ in range(len(olds) or 1)]
    at = -1
    for new in news:
        if places.get(new, -1) > at:
            at = places[new]
        elif at + 1 < len(olds) and olds[at + 1] not in staying:
            at += 1
        groups[max(at, 0)].append(new)
    return groups
