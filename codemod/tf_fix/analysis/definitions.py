"""Where the value of a reference is written, in one instance of a module."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.evaluate.expressions import try_evaluate
from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.evaluate.scope import Scope
from tf_fix.values.model import Invalid, Value
from tf_fix.workspace.references import Reference

_LONGEST_QUOTE = 80


class Definition(NamedTuple):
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


def definitions(reference: Reference, instance: ModuleInstance) -> Iterator[Definition]:
    """Where the value of a local, an input, an output, `each` or an argument is written."""
    root, _, name = reference.address.partition(".")
    module = instance.module
    declaration = module.declarations.get(reference.address)
    attributes = (
        a.name for a in reversed(reference.ancestors[-3:]) if isinstance(a, nodes.GetAttr)
    )
    read = next(attributes, None)
    if root == "local" and name in module.locals:
        yield Definition(reference.address, instance, instance.scope, module.locals[name].value)
    elif root == "var":
        if instance.parent and instance.call and (argument := instance.call.argument(name)):
            yield Definition(name, instance.parent, instance.call_scope, argument)
    elif root == "each":
        blocks = (found for found in module.repeated if found.block.start <= reference.node.start)
        _, holder = module.holder_of(reference.node)
        for found in blocks:
            if holder in found.layers and found.repetition:
                yield Definition("for_each", instance, instance.scope, found.repetition.value)
    elif declaration and root == "module":
        for child in instance.children(declaration):
            for output in child.module.of_kind("output"):
                if (value := output.argument("value")) and read in (None, output.name):
                    yield Definition(f"the output {output.name}", child, child.scope, value)
    elif declaration and read and (argument := declaration.argument(read)):
        for resource in instance.resources(declaration):
            yield Definition(f"{reference.address}.{read}", instance, resource.scope, argument)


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
