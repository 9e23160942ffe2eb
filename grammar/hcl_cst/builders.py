"""From the elements that a rule of hcl.lark matched to its node."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from hcl_cst import nodes
from hcl_cst.errors import MAX_DEPTH, TOO_DEEP, Invalid
from hcl_cst.expressions import CONSTANTS, is_token
from hcl_cst.tokens import NAME, NUMBER, Token
from hcl_cst.whitespace import text_values

Builder = Callable[[list[Any]], nodes.Node]


def _file(elements: list[Any]) -> nodes.File:
    _anchor(elements, 1)
    return nodes.File(elements)


def _block(elements: list[Any]) -> nodes.Block:
    _anchor(elements, -3)
    return nodes.Block(elements)


def _anchor(elements: list[Any], at: int) -> None:
    """An empty body lies where the token before it ends."""
    if not elements[at].elements:
        elements[at] = nodes.Body((), elements[at - 1].end)


def _body(items: list[Any]) -> nodes.Body:
    seen = set()
    for item in items:
        if item.__class__ is nodes.Attribute:
            name = item.name
            if name in seen:
                raise Invalid(set_twice(name), item.start)
            seen.add(name)
    return nodes.Body(items)


def set_twice(name: str) -> str:
    return f"`{name}` is already set in this body: expected each argument only once"


def _name(elements: list[Any]) -> nodes.Expression:
    return nodes.Literal(elements) if elements[0].text in CONSTANTS else nodes.Name(elements)


def _object_item(elements: list[Any]) -> nodes.ObjectItem:
    key = elements[0].elements
    if len(key) == 1 and key[0].kind == NAME:
        elements[0] = nodes.BareKey(key)
    return nodes.ObjectItem(elements)


def _traversal(elements: list[Any]) -> nodes.Expression:
    """`[*]` takes every step after it. `.*` takes only those that are written with a dot."""
    node: nodes.Expression = elements[0]
    splats: list[list[Any]] = []  # The elements of each open splat, all but `each`.
    in_legacy_splat = False
    at, count = 1, len(elements)
    while at < count:
        opener, inner = elements[at], elements[at + 1]
        dotted = opener.kind == "."
        if in_legacy_splat and not dotted:
            node, in_legacy_splat = nodes.Splat([*splats.pop(), node]), False
        after = at + (2 if dotted else 3)
        if inner.__class__ is not Token:
            node = nodes.Index((node, opener, inner, elements[at + 2]))
        elif inner.kind == NAME:
            node = nodes.GetAttr((node, opener, inner))
        elif inner.kind == NUMBER:
            node = nodes.Index((node, opener, nodes.Literal((inner,))))
        else:
            if in_legacy_splat:
                raise Invalid("expected a name: one `.*` cannot follow another", inner.start)
            if len(splats) == MAX_DEPTH:
                raise Invalid(TOO_DEEP, inner.start)
            splats.append([node, *elements[at:after]])
            node, in_legacy_splat = nodes.SplatItem((), elements[after - 1].end), dotted
        at = after
    while splats:
        node = nodes.Splat([*splats.pop(), node])
    return node


def _template(elements: list[Any]) -> nodes.Template:
    if elements[0].text.startswith("<<-") or any(map(_may_strip, elements[1:-1])):
        for text, value in text_values(elements).items():
            text._value = value  # Nobody else has seen the node yet.
    return nodes.Template(elements)


def _may_strip(part: nodes.Node) -> bool:
    if part.__class__ is nodes.Text:
        return False
    opener, closer = part.elements[0], part.elements[-1]
    return is_token(opener, "%{") or "~" in opener.text or "~" in closer.text


BUILDERS: Mapping[str, Builder] = {
    "file": _file,
    "lone_expression": lambda elements: elements[1],
    "lone_template": _template,
    "body": _body,
    "attribute": nodes.Attribute,
    "block": _block,
    "label": nodes.Label,
    "conditional": nodes.Conditional,
    "binary": nodes.Binary,
    "unary": nodes.Unary,
    "traversal": _traversal,
    "literal": nodes.Literal,
    "name": _name,
    "parens": nodes.Parens,
    "call": nodes.Call,
    "tuple": nodes.Tuple,
    "object": nodes.Object,
    "object_item": _object_item,
    "for": nodes.For,
    "template": _template,
    "text": nodes.Text,
    "interpolation": nodes.Interpolation,
    "template_if": nodes.TemplateIf,
    "template_for": nodes.TemplateFor,
}
# These can nest with no bracket left open, where the lexer cannot count the depth.
NESTING = frozenset(["conditional", "unary", "template_if", "template_for"])
