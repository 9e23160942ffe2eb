"""The way from a failing expression back to the attribute that makes it fail."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.evaluate.expressions import try_evaluate
from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.evaluate.losses import quoted
from tf_fix.evaluate.scope import Scope
from tf_fix.values.model import Choice, Known, Opaque, Record, Unknown, Value
from tf_fix.workspace.modules import Place
from tf_fix.workspace.references import Reference, references

LONGEST_TRACE = 40


class Hop(NamedTuple):
    """The definition of something that an expression refers to."""

    name: str
    instance: ModuleInstance
    scope: Scope
    node: nodes.Expression

    @property
    def step(self) -> tuple[Place, str]:
        return self.scope.place(self.node), f"{self.name} is {quoted(self.node).strip('`')}"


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


def hops_to(cause: Unknown, node: nodes.Node, instance: ModuleInstance) -> list[Hop]:
    hops: list[Hop] = []
    while len(hops) < LONGEST_TRACE:
        found = (hop for reference in references(node) for hop in definitions(reference, instance))
        fresh = (hop for hop in found if hop not in hops)
        hop = next((h for h in fresh if _holds(try_evaluate(h.node, h.scope), cause)), None)
        if hop is None:
            break
        hops.append(hop)
        node, instance = hop.node, hop.instance
    return hops


def trace_of(cause: Unknown, node: nodes.Node, instance: ModuleInstance) -> list[tuple[Place, str]]:
    steps = [hop.step for hop in hops_to(cause, node, instance)]
    if cause.origin.place is not None:
        steps.append((cause.origin.place, cause.origin.note))
    return steps
