"""The dynamic blocks that are unknown only because of the lookup() of old engines.

They are found by evaluating each `for_each` twice: with that lookup(), and with today's.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.analysis.counterparts import counterpart
from tf_fix.evaluate.bodies import dynamic_scopes, nested_names
from tf_fix.evaluate.expressions import try_evaluate
from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.evaluate.plan import Plan
from tf_fix.evaluate.resources import META_ARGUMENTS
from tf_fix.evaluate.scope import Scope
from tf_fix.providers.schema import BlockSchema, NestedBlock
from tf_fix.values.choices import both, options_of
from tf_fix.values.model import (
    EvaluationError,
    Guards,
    Known,
    Opaque,
    Unknown,
    Value,
    object_value,
)
from tf_fix.values.types import ANY, MAPPINGS, SEQUENCES
from tf_fix.workspace.engine import Feature
from tf_fix.workspace.modules import Declaration
from tf_fix.workspace.references import iterator_name


class Placeholder(NamedTuple):
    """A dynamic block that is planned as one block, and turns out to be none or several."""

    blocks: tuple[nodes.Block, ...]
    """From the outermost block in the resource to the dynamic one."""
    cause: Unknown
    conditions: tuple[str, ...]
    """What else must be so for the apply to fail."""

    @property
    def name(self) -> str:
        return ".".join(map(_block_type, self.blocks))

    @property
    def for_each(self) -> nodes.Expression:
        return self.blocks[-1].body.attributes["for_each"].value


class _Position(NamedTuple):
    old: Scope
    precise: Scope
    schema: BlockSchema | None
    guards: Guards
    blocks: tuple[nodes.Block, ...] = ()
    in_set: bool = False


def with_precise_lookup(instance: ModuleInstance) -> ModuleInstance | None:
    """The same instance, as the first engine whose lookup() sees past unknowns plans it."""
    plan = instance.plan
    if with_precise_lookup not in plan.memo:
        engine = plan.engine._replace(version=plan.engine.since(Feature.PRECISE_LOOKUP))
        deployment = plan.deployment._replace(engine=engine)
        plan.memo[with_precise_lookup] = Plan(plan.workspace, deployment, plan.world, plan.facts)
    return counterpart(instance, plan.memo[with_precise_lookup])


def placeholders(instance: ModuleInstance, declaration: Declaration) -> Iterator[Placeholder]:
    has_dynamic = any("dynamic" in layer.code for layer in declaration.layers)
    if not has_dynamic or (twin := with_precise_lookup(instance)) is None:
        return
    precise = {resource.repeat.key: resource for resource in twin.resources(declaration)}
    for old in instance.resources(declaration):
        guards = both(instance.guards, old.repeat.guards)
        if guards is not None and (same := precise.get(old.repeat.key)) is not None:
            yield from _search(declaration, _Position(old.scope, same.scope, old.schema, guards))


def _block_type(block: nodes.Block) -> str:
    return block.labels[0] if block.type == "dynamic" else block.type


def nested_in(body: nodes.Body | Declaration, schema: BlockSchema | None) -> Iterator[nodes.Block]:
    """The blocks, static and dynamic, that a provider is given."""
    # JSON writes a static block as it does an argument.
    as_arguments = (name for name in body.attributes if schema and name in schema.blocks)
    for name in dict.fromkeys([*nested_names(body), *as_arguments]):
        if name not in META_ARGUMENTS:
            yield from body.blocks_of(name)
            yield from (block for block in body.blocks_of("dynamic", 1) if block.labels == (name,))


def _search(body: nodes.Body | Declaration, outer: _Position) -> Iterator[Placeholder]:
    for block in nested_in(body, outer.schema):
        nested = outer.schema.blocks.get(_block_type(block)) if outer.schema else None
        if outer.schema and not nested:
            # An attribute that is written as blocks is unknown as a whole, which is harmless.
            continue
        inner = outer._replace(
            schema=nested and nested.schema,
            blocks=(*outer.blocks, block),
            in_set=outer.in_set or (nested is not None and nested.nesting == "set"),
        )
        if block.type != "dynamic":
            yield from _search(block.body, inner)
        elif "for_each" in block.body.attributes:
            for content in block.body.blocks_of("content"):
                yield from _search_dynamic(content.body, nested, inner)


def _search_dynamic(
    content: nodes.Body, nested: NestedBlock | None, at: _Position
) -> Iterator[Placeholder]:
    dynamic = at.blocks[-1]
    for_each = dynamic.body.attributes["for_each"].value
    precise_value = try_evaluate(for_each, at.precise)
    for old_guards, old in options_of(try_evaluate(for_each, at.old), at.guards):
        for guards, precise in options_of(precise_value, old_guards):
            if isinstance(old, Unknown) and _is_not_single(precise):
                doubts = _doubts(content, nested, at.in_set)
                if doubts is not None:
                    given = (guard.description for guard in (*guards, *old.guards))
                    yield Placeholder(at.blocks, old, tuple(dict.fromkeys([*given, *doubts])))
            olds = iterations(dynamic, old, at.old)
            precises = iterations(dynamic, precise, at.precise)
            in_step = len(olds) == len(precises)
            for pair in zip(olds, precises, strict=True) if in_step else product(olds, precises):
                yield from _search(
                    content, at._replace(old=pair[0], precise=pair[1], guards=guards)
                )


def iterations(dynamic: nodes.Block, collection: Value, scope: Scope) -> list[Scope]:
    if isinstance(collection, Unknown):
        item = object_value(dict.fromkeys(("key", "value"), collection.derive(ANY)))
        return [scope.bind({iterator_name(dynamic): item})]
    try:
        return list(dynamic_scopes(dynamic, collection, scope))
    except EvaluationError:
        return []


def _is_not_single(collection: Value) -> bool:
    if isinstance(collection, Known):
        return collection.kind in SEQUENCES | MAPPINGS and len(collection.data) != 1
    return isinstance(collection, Opaque) and not collection.unsupported


def _doubts(content: nodes.Body, nested: NestedBlock | None, in_set: bool) -> list[str] | None:
    """None if the placeholder stays wholly unknown, so that Terraform knows it for one."""
    if nested is not None:
        if nested.schema.attributes.keys() <= content.attributes.keys():
            return None
        if in_set:
            # In a set, providers plan an empty value even for an argument with no default.
            return []
    return ["the provider has a default for an argument that the block leaves out"]
