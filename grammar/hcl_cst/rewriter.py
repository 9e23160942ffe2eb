"""Rewriting a tree by visiting it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import lark

from hcl_cst import nodes
from hcl_cst.editing.repair import regrouped, repaired
from hcl_cst.editing.sequences import inheriting_trivia

_SEQUENCES = (nodes.Tuple, nodes.Object, nodes.Call)
_PARTS = (nodes.Text, nodes.Interpolation, nodes.TemplateIf, nodes.TemplateFor)

_Outcomes = list[Sequence[nodes.Node]]  # For each child, the nodes that take its place.
_Method = Callable[..., Any] | None
_Methods = tuple[_Method, _Method]
_Open = tuple[nodes.Node, _Method, Iterator[nodes.Node], _Outcomes]

_KINDS = {
    getattr(nodes, name): re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower() for name in nodes.__all__
}


class Rewriter(lark.Transformer[Any, Any]):
    """Subclass it, define methods named after kinds of node, and call `transform(tree)`.

    `visit_get_attr(node)` runs before a GetAttr's children, and skips them by returning False.
    `leave_get_attr(original, updated)` runs after them, with their changes made in `updated`,
    and returns what takes the node's place: a node, a list of nodes, or `Rewriter.REMOVE`.
    Where a kind has no method, that of its base (`leave_expression`, `leave_node`) is used.

    A replacement with no trivia takes the original's, and commas, line ends and parentheses are
    added as needed. Subtrees that do not change keep their identity. JSON does not say which of a
    block's members are blocks, so there they are all met as attributes.
    """

    REMOVE: ClassVar[Any] = lark.Discard

    def transform(self, tree: Any) -> Any:
        """The rewritten tree. The one given is left as it is."""
        methods: dict[type, _Methods] = {}
        results: _Outcomes = []
        pending: list[_Open] = [(tree, None, iter([tree]), results)]
        while pending:
            node, leave, children, outcomes = pending[-1]
            if (child := next(children, None)) is not None:
                if child.__class__ not in methods:
                    methods[child.__class__] = self._methods(child.__class__)
                visit, leave = methods[child.__class__]
                is_pruned = visit is not None and visit(child) is False
                pending.append((child, leave, iter(() if is_pruned else child.children()), []))
                continue
            pending.pop()
            if pending:
                updated = _rebuilt(node, outcomes)
                pending[-1][3].append(_nodes(leave(node, updated), node) if leave else [updated])
        if len(results[0]) != 1:
            raise ValueError("the root of a tree must be replaced by exactly one node")
        return results[0][0]

    def _methods(self, cls: type) -> _Methods:
        kinds = [_KINDS[base] for base in cls.__mro__ if base in _KINDS]
        visit, leave = (
            next(filter(None, (getattr(self, f"{verb}_{kind}", None) for kind in kinds)), None)
            for verb in ("visit", "leave")
        )
        return visit, leave


def _nodes(result: Any, original: nodes.Node) -> Sequence[nodes.Node]:
    if result is Rewriter.REMOVE:
        return []
    found = list(result) if isinstance(result, list | tuple) else [result]
    if not all(isinstance(each, nodes.Node) for each in found):
        kind = original.__class__.__name__
        raise TypeError(f"leaving a {kind} gave {result!r}: expected nodes or Rewriter.REMOVE")
    return found


def _rebuilt(node: nodes.Node, outcomes: _Outcomes) -> nodes.Node:
    pairs = zip(node.children(), outcomes, strict=True) if outcomes else ()
    changed = {old: news for old, news in pairs if len(news) != 1 or news[0] is not old}
    if not changed:
        return node
    is_resized = any(len(news) != 1 for news in changed.values())
    if isinstance(node, nodes.Body) or (is_resized and isinstance(node, _SEQUENCES)):
        return regrouped(node, outcomes)
    elements: list[nodes.Element] = []
    for old in node.elements:
        if not isinstance(old, nodes.Node) or old not in changed:
            elements.append(old)
            continue
        if len(changed[old]) != 1 and not isinstance(old, (*_PARTS, nodes.Label)):
            parent, child = node.__class__.__name__, old.__class__.__name__
            raise ValueError(f"a {parent} needs exactly one node in place of its {child}")
        elements += (inheriting_trivia(new, old) for new in changed[old])
    return repaired(node.with_elements(elements), node)
