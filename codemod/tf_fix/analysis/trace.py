"""The way from a failing expression back to the attribute that makes it fail."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.evaluate.expressions import try_evaluate
from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.evaluate.scope import Scope
from tf_fix.values.model import Choice, Invalid, Known, Opaque, Record, Unknown, Value
from tf_fix.workspace.modules import Place
from tf_fix.workspace.references import Reference, references

LONGEST_TRACE = 40
_LONGEST_QUOTE = 80


class Hop(NamedTuple):
    """The definition of something that an expression refers to."""

    name: str
    instance: ModuleInstance
    scope: Scope
    node: nodes.Expression

    @property
    def quote(self) -> str | None:
        return whole_quote(self.node)


def whole_quote(node: nodes.Node) -> str | None:
    """None where it does not fit on a line: the start of an expression seldom holds the cause."""
    text = node.text
    return text if len(text) <= _LONGEST_QUOTE and "\n" not in text else None


def definitions(reference: Reference, instance: ModuleInstance) -> Iterator[Hop]:
    """Where the value of a local, an input, an output, `each` or an argument is written."""
    root, _, name = reference.address.partition(".")
    module = instance.module
    declaration = module.declarations.get(reference.address)
    attributes = (
        a.name for a in reversed(reference.ancestors[-3:]) if isinstance(a, nodes.GetAttr)
    )
    read = next(attributes, None)
    if root == "local" and name in module.locals:
        yield Hop(reference.address, instance, instance.scope, module.locals[name].value)
    elif root == "var":
        if instance.parent and instance.call and (argument := instance.call.argument(name)):
            yield Hop(name, instance.parent, instance.call_scope, argument)
    elif root == "each":
        blocks = (found for found in module.repeated if found.block.start <= reference.node.start)
        _, holder = module.holder_of(reference.node)
        for found in blocks:
            if holder in found.layers and found.repetition:
                yield Hop("for_each", instance, instance.scope, found.repetition.value)
    elif declaration and root == "module":
        for child in instance.children(declaration):
            for output in child.module.of_kind("output"):
                if (value := output.argument("value")) and read in (None, output.name):
                    yield Hop(f"the output {output.name}", child, child.scope, value)
    elif declaration and read and (argument := declaration.argument(read)):
        for resource in instance.resources(declaration):
            yield Hop(f"{reference.address}.{read}", instance, resource.scope, argument)


def reading(reference: Reference, scope: Scope) -> tuple[nodes.Expression, Value]:
    """The reference, with as many of the steps after it as can be evaluated here."""
    node, value = reference.node, try_evaluate(reference.node, scope)
    for outer in reversed(reference.ancestors):
        if (
            not isinstance(outer, nodes.GetAttr | nodes.Index | nodes.Splat)
            or outer.source is not node
        ):
            break
        if isinstance(further := try_evaluate(outer, scope), Invalid):
            break
        node, value = outer, further
    return node, value


def _holds(value: Value, cause: Unknown) -> bool:
    if isinstance(value, Unknown):
        return value.origin.address == cause.origin.address
    if isinstance(value, Choice):
        return any(_holds(option, cause) for _, option in value.options)
    if isinstance(value, Opaque):
        return any(_holds(member, cause) for member in value.members)
    if not isinstance(value, Known) or not isinstance(value.data, tuple | dict | Record):
        return False
    if isinstance(value.data, Record):
        name = getattr(value.data, "name", None)
        return name is None or cause.origin.address.startswith(f"{name}.")
    parts = value.data if isinstance(value.data, tuple) else value.data.values()
    return any(_holds(part, cause) for part in parts)


def _next_hop(
    cause: Unknown, node: nodes.Node, instance: ModuleInstance, taken: Container[Hop]
) -> tuple[Reference, Hop] | None:
    for reference in references(node):
        for hop in definitions(reference, instance):
            if hop not in taken and _holds(try_evaluate(hop.node, hop.scope), cause):
                return reference, hop
    return None


def _step(hop: Hop, cause: Unknown, onward: Reference | None) -> tuple[Place, str]:
    """A long definition is told by the part of it that brings the unknown in."""
    if quote := hop.quote:
        return hop.scope.place(hop.node), f"{hop.name} is {quote}"
    carriers = (r for r in references(hop.node) if _holds(reading(r, hop.scope)[1], cause))
    if carrier := onward or next(carriers, None):
        read, _ = reading(carrier, hop.scope)
        return hop.scope.place(read), f"{hop.name} uses {whole_quote(read) or carrier.address}"
    return hop.scope.place(hop.node), f"{hop.name} is set here"


def trace_of(cause: Unknown, node: nodes.Node, instance: ModuleInstance) -> list[tuple[Place, str]]:
    hops: list[Hop] = []
    steps = []
    found = _next_hop(cause, node, instance, hops)
    while found and len(hops) < LONGEST_TRACE:
        hops.append(hop := found[1])
        found = _next_hop(cause, hop.node, hop.instance, hops)
        steps.append(_step(hop, cause, found[0] if found else None))
    if cause.origin.place is not None:
        steps.append((cause.origin.place, cause.origin.note))
    return steps
