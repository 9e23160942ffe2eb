"""Rewriting a tree by visiting it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, ClassVar

import lark

from hcl_cst import nodes
from hcl_cst.repair import repaired
from hcl_cst.sequences import inheriting_trivia, regroup

_SEQUENCES = (nodes.Body, nodes.Tuple, nodes.Object, nodes.Call)
_PARTS = (nodes.Text, nodes.Interpolation, nodes.TemplateIf, nodes.TemplateFor)

_Outcomes = list[Sequence[nodes.Node]]  # For each child, the nodes that take its place.


class Rewriter(lark.Transformer[Any, Any]):
    """Subclass it, define methods named after kinds of node, and call `transform(tree)`.

    `visit_get_attr(node)` runs before a GetAttr's children, and skips them by returning False.
    `leave_get_attr(original, updated)` runs after them, with their changes made in `updated`,
    and returns what takes the node's place: a node, a list of nodes, or `Rewriter.REMOVE`.
    Where a kind has no method, that of its base (`leave_expression`, `leave_node`) is used.

    A replacement with no trivia takes the original's, and commas, line ends and parentheses are
    added as needed. Subtrees that do not change keep their identity. A JSON file is visited as
    the objects and arrays that it is written in, so its blocks and attributes are not met.
    """

    REMOVE: ClassVar[Any] = lark.Discard

    def transform(self, tree: Any) -> Any:
        """The rewritten tree. The one given is left as it is."""
        results: _Outcomes = []
        pending = [self._enter(tree)]
        while pending:
            node, children, outcomes = pending[-1]
            if (child := next(children, None)) is not None:
                pending.append(self._enter(child))
                continue
            pending.pop()
            outcome = self._leave(node, _rebuilt(node, outcomes))
            (pending[-1][2] if pending else results).append(outcome)
        if len(results[0]) != 1:
            raise ValueError("the root of a tree must be replaced by exactly one node")
        return results[0][0]

    def _enter(self, node: nodes.Node) -> tuple[nodes.Node, Iterator[nodes.Node], _Outcomes]:
        visit = self._method("visit", node)
        is_pruned = visit is not None and visit(node) is False
        return node, iter(() if is_pruned else _children(node)), []

    def _leave(self, original: nodes.Node, updated: nodes.Node) -> Sequence[nodes.Node]:
        leave = self._method("leave", original)
        result = updated if leave is None else leave(original, updated)
        if result is self.REMOVE:
            return []
        found = list(result) if isinstance(result, list | tuple) else [result]
        if not all(isinstance(each, nodes.Node) for each in found):
            kind = original.__class__.__name__
            raise TypeError(f"leaving a {kind} gave {result!r}: expected nodes or Rewriter.REMOVE")
        return found

    def _method(self, verb: str, node: nodes.Node) -> Callable[..., Any] | None:
        cls: type = node.__class__
        methods = (getattr(self, f"{verb}_{kind}", None) for kind in _kinds(cls))
        return next(filter(None, methods), None)


@cache
def _kinds(cls: type) -> list[str]:
    names = (base.__name__ for base in cls.__mro__ if base.__name__ in nodes.__all__)
    return [re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower() for name in names]


def _children(node: nodes.Node) -> list[nodes.Node]:
    return [element for element in node.elements if isinstance(element, nodes.Node)]


def _rebuilt(node: nodes.Node, outcomes: _Outcomes) -> nodes.Node:
    pairs = list(zip(_children(node), outcomes, strict=False)) if outcomes else []
    if all(len(news) == 1 and news[0] is old for old, news in pairs):
        return node
    is_sequence = isinstance(node, _SEQUENCES) and not getattr(node, "is_json", False)
    if is_sequence and (isinstance(node, nodes.Body) or any(len(n) != 1 for n in outcomes)):
        return repaired(regroup(node, outcomes), node)
    elements: list[nodes.Element] = []
    remaining = iter(outcomes)
    for old in node.elements:
        if not isinstance(old, nodes.Node):
            elements.append(old)
            continue
        news = next(remaining)
        if len(news) != 1 and not isinstance(old, (*_PARTS, nodes.Label)):
            parent, child = node.__class__.__name__, old.__class__.__name__
            raise ValueError(f"a {parent} needs exactly one node in place of its {child}")
        elements += (inheriting_trivia(new, old) for new in news)
    return repaired(node.with_elements(elements), node)
