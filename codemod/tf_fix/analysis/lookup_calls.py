"""The lookup() calls that a placeholder block depends on, with what each is given."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.analysis.definitions import definitions
from tf_fix.analysis.placeholders import iterations, placeholders, with_precise_lookup
from tf_fix.analysis.rule import Detection
from tf_fix.evaluate.expressions import try_evaluate
from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.evaluate.repetition import iterate, loop_names
from tf_fix.evaluate.scope import Scope
from tf_fix.values.choices import options_of
from tf_fix.values.model import EvaluationError, Invalid, Opaque, Value
from tf_fix.workspace.references import references


class LookupCall(NamedTuple):
    """One evaluation of a call, in a plan whose lookup() sees past unknowns."""

    call: nodes.Call
    parent: nodes.Node | None
    instance: ModuleInstance
    scope: Scope

    def values(self, node: nodes.Expression) -> list[Value]:
        options = options_of(try_evaluate(node, self.scope))
        return [value for _, value in options if not isinstance(value, Invalid)]


def sites_of(detection: Detection) -> Iterator[LookupCall]:
    """Those in the whole of each affected block, and in what its `for_each` arguments refer to."""
    twin = with_precise_lookup(detection.instance)
    if twin is None:
        return
    found = list(placeholders(detection.instance, detection.declaration))
    for outermost in dict.fromkeys(placeholder.blocks[0] for placeholder in found):
        for resource in twin.resources(detection.declaration):
            yield from _calls(outermost, None, twin, resource.scope)
    blocks = dict.fromkeys(block for placeholder in found for block in placeholder.blocks)
    sources = (block.body.attributes.get("for_each") for block in blocks)
    pending = [(source.value, twin) for source in sources if source]
    seen = []
    while pending:
        node, instance = pending.pop()
        for hop in (hop for used in references(node) for hop in definitions(used, instance)):
            if hop not in seen:
                seen.append(hop)
                pending.append((hop.node, hop.instance))
                yield from _calls(hop.node, None, hop.instance, hop.scope)


def _calls(
    node: nodes.Node, parent: nodes.Node | None, instance: ModuleInstance, scope: Scope
) -> Iterator[LookupCall]:
    if isinstance(node, nodes.Call):
        # There a failing lookup() has a meaning, and an unknown anywhere hides the result anyway.
        if node.name in ("try", "can"):
            return
        if node.name == "lookup" and len(node.arguments) in (2, 3) and not node.expands:
            yield LookupCall(node, parent, instance, scope)
    for child, inner in _scoped_children(node, scope):
        yield from _calls(
            child, parent if isinstance(node, nodes.Parens) else node, instance, inner
        )


def _scoped_children(node: nodes.Node, scope: Scope) -> Iterator[tuple[nodes.Node, Scope]]:
    if isinstance(node, nodes.For | nodes.TemplateFor):
        yield node.source, scope
        for _, source in options_of(try_evaluate(node.source, scope)):
            try:
                scopes = [scope.bind(loop_names(node, *pair)) for pair in iterate(source)]
            except EvaluationError:
                continue
            repeated = [child for child in node.children() if child is not node.source]
            yield from ((child, inner) for inner in scopes for child in repeated)
    elif isinstance(node, nodes.Block) and node.type == "dynamic":
        if for_each := node.body.attributes.get("for_each"):
            yield for_each, scope
            for _, source in options_of(try_evaluate(for_each.value, scope)):
                # A block that is left out today is read with other inputs.
                for inner in iterations(node, source, scope) or iterations(node, Opaque(), scope):
                    yield from ((content, inner) for content in node.body.blocks_of("content"))
    elif isinstance(node, nodes.Block):
        yield node.body, scope
    elif isinstance(node, nodes.Body):
        dynamics = node.blocks_of("dynamic", 1)
        others = (item for item in node.items if item not in dynamics)
        yield from ((item, scope) for item in (*others, *dynamics))
    elif isinstance(node, nodes.Splat):
        yield node.source, scope
    else:
        yield from ((child, scope) for child in node.children())
