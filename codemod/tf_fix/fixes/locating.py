"""Finding the Context of a node, from where it is written."""

from __future__ import annotations

from collections.abc import Sequence

from hcl_cst import nodes
from tf_fix.evaluate.scope import Scope
from tf_fix.fixes.context import Context, instances_in
from tf_fix.fixes.draft import Draft
from tf_fix.workspace.modules import Declaration, Module

_Place = tuple[Declaration, nodes.Attribute]


def definition_around(draft: Draft, node: nodes.Node, scopes: Sequence[Scope]) -> Context | None:
    """The local or the argument that a node is in, for the instances that these scopes are of."""
    module = scopes[0].namespace.module
    instances = [instance for instance in instances_in(scopes) if instance.module is module]
    if (block_and_argument := _place_of(module, node)) is None:
        return None
    block, argument = block_and_argument
    if block.repetition in (None, argument):
        return Context(draft, module, argument.value, [instance.scope for instance in instances])
    repeats = [i.scope.bind(r.names) for i in instances for r in i.expansion(block).repeats]
    return Context.in_block(draft, block, argument.value, repeats) if repeats else None


def _place_of(module: Module, node: nodes.Node) -> _Place | None:
    """Every repair asks this of the same nodes, so the answers are kept."""
    known: dict[nodes.Node, _Place | None] = module.memo.setdefault(_place_of, {})
    if node not in known:
        top = module.holder_of(node)[1] if module.file_of(node) else None
        block = next((found for found in module.everything() if top in found.layers), None)
        around = (a for a in (top.body.attributes.values() if top else ()) if _spans(a, node))
        argument = next(around, None)
        known[node] = (block, argument) if block and argument else None
    return known[node]


def inside(outer: Context, node: nodes.Expression) -> Context:
    """A node somewhere in another, with the loops that it stands in."""
    site = outer
    for loop in (found for found in outer.node.walk() if isinstance(found, nodes.For)):
        if loop is not node and _spans(loop, node) and not _spans(loop.source, node):
            site = site.enter(loop)[1]
    return site.at(node)


def _spans(outer: nodes.Node, inner: nodes.Node) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end
