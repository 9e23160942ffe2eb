"""What an expression needs around it to keep its meaning in a new place."""

from __future__ import annotations

from hcl_cst.nodes import (
    Attribute,
    BareKey,
    Binary,
    Call,
    Conditional,
    For,
    GetAttr,
    Index,
    Interpolation,
    Literal,
    Node,
    Object,
    ObjectItem,
    Parens,
    Splat,
    SplatItem,
    Template,
    TemplateFor,
    TemplateIf,
    Tuple,
    Unary,
)
from hcl_cst.nodes.expressions import CONSTANTS
from hcl_cst.nodes.tokens import COMMENT

LINE_LIMIT = 100

_LADDER = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%"))
PRECEDENCE = {operator: rung for rung, operators in enumerate(_LADDER, 1) for operator in operators}
_LOOSEST = 0
_UNARY, _SPLAT, _TERM = range(len(_LADDER) + 1, len(_LADDER) + 4)

_BRACKETED = (Parens, Call, Tuple, For, Interpolation, TemplateIf, TemplateFor)
_OPENERS = frozenset({"(", "[", "{", "${", "%{"})
_CLOSERS = frozenset({")", "]", "}"})


def newlines_matter(parent: Node, index: int, around_parent: bool) -> bool:
    """Whether a line end would cut short the element at this index."""
    if isinstance(parent, Attribute | ObjectItem):
        return True
    if isinstance(parent, _BRACKETED):
        return False
    return around_parent and not (isinstance(parent, Index) and index and not parent.is_legacy)


def spans_lines_unbracketed(node: Node) -> bool:
    if isinstance(node, (*_BRACKETED, Object, Template)):
        return False
    depth = 0
    for position, token in enumerate(node.tokens()):
        if position and not depth and has_line_end(token.trivia):
            return True
        depth += (token.kind in _OPENERS) - (token.kind in _CLOSERS)
    return False


def has_line_end(trivia: str) -> bool:
    return "\n" in trivia and "\n" in COMMENT.sub("", trivia)


def is_on_splat_item(node: Node) -> bool:
    """Whether this is a part of a splat's `each`, which cannot stand alone."""
    while isinstance(node, GetAttr | Index | Splat):
        node = node.source
    return isinstance(node, SplatItem)


def needs_parentheses(node: Node, parent: Node, index: int) -> bool:
    """Whether the node would be read differently as the parent's element at this index."""
    if isinstance(parent, ObjectItem) and index == 0:
        return not _is_key(node)
    if isinstance(parent, Tuple) and index == 1:
        first = node.first_token
        return first is not None and first.text == "for"
    if isinstance(parent, GetAttr | Index | Splat) and index == 0:
        return not _takes_postfix(node, parent)
    return _tightness(node) < _least_tightness(parent, index)


def _is_key(node: Node) -> bool:
    if isinstance(node, Literal):
        return node.text not in CONSTANTS
    if isinstance(node, Template):
        return not node.is_heredoc
    return isinstance(node, BareKey | Parens)


def _takes_postfix(node: Node, parent: Node) -> bool:
    if isinstance(node, Splat):
        # `a.*.b[0]` indexes the result, whereas `a[*].b[0]` indexes each element.
        return node.is_legacy and isinstance(parent, Index) and not parent.is_legacy
    if isinstance(node, Literal):
        return node.text in CONSTANTS
    return _tightness(node) == _TERM


def _tightness(node: Node) -> int:
    match node:
        case Conditional():
            return _LOOSEST
        case Binary():
            return PRECEDENCE[node.operator]
        case Unary():
            return _UNARY
        case Splat():
            return _SPLAT
    return _TERM


def _least_tightness(parent: Node, index: int) -> int:
    match parent:
        case Conditional() if index == 0:
            return _LOOSEST + 1
        case Binary():
            return PRECEDENCE[parent.operator] + (index > 0)
        case Unary():
            return _UNARY
    return _LOOSEST
