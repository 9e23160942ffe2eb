from __future__ import annotations

from collections.abc import Iterator

from tf_fix.analysis.repetition import unknown_repetitions
from tf_fix.analysis.rule import Detection, Rule, block_address
from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.evaluate.planned import fact_expression, fact_value, facts_of
from tf_fix.evaluate.resources import Resource
from tf_fix.values.choices import members_of
from tf_fix.values.contents import contents
from tf_fix.values.model import Unknown
from tf_fix.workspace.references import references

EXPLANATION = """\
Terraform names each instance of a block by its for_each key, so it must know every key while it
plans. A key that comes from a resource that does not exist yet stops the plan with "cannot be
determined until apply". `terraform validate` does not see this, and neither does a workspace in
which that resource already exists, so it surfaces in the next new environment.

    for_each = toset([aws_subnet.a.id, aws_subnet.b.id])

A set uses its elements as keys. Key by what the source knows, and leave the unknowns in the values:

    for_each = { a = aws_subnet.a.id, b = aws_subnet.b.id }

New keys are new addresses, so --write makes that fix only with --state, from which it writes moved
blocks, or with --no-state. Where nothing in the source tells what the instances will be, --split
moves the block to a second root module.

The rule also warns when a provider plans a set by names of which one is unknown, as for the
alternative names of an ACM certificate. The plan then passes without that name and the apply fails.
"""


def check(instance: ModuleInstance) -> Iterator[Detection]:
    messages = {"for_each": "the keys of {} are not known until apply"}
    yield from unknown_repetitions(instance, messages)
    for declaration in filter(instance.is_judged, instance.module.of_kind("resource")):
        type_ = declaration.block.labels[0]
        for attribute in instance.plan.facts.keyed_attributes(type_):
            for resource in instance.resources(declaration):
                yield from _dropped_names(resource, attribute)


def _dropped_names(resource: Resource, attribute: str) -> Iterator[Detection]:
    for keys in filter(None, (fact.keys for fact in facts_of(resource, attribute))):
        names = fact_value(resource, keys)
        unknown = contents(names).unknown
        # A lone unknown name is planned as unknown, which the blocks that use it report.
        if unknown is None or (len(members_of(names)) == 1 and not isinstance(names, Unknown)):
            continue
        declaration = resource.declaration
        used = (r.address.removeprefix("self.") for r in references(fact_expression(keys)))
        holders = (name for name in used if contents(resource[name]).unknown)
        argument = next(filter(None, map(declaration.argument, holders)), declaration.block)
        address = block_address(resource.instance, declaration)
        yield Detection(
            "warning",
            resource.instance,
            declaration,
            argument,
            f"{address} plans {attribute} without a name that is not known until apply",
            'the plan passes, and the apply fails with "inconsistent final plan"',
            unknown,
            unfixable="no rewrite fixes this: build the name from values that the source knows",
        )


RULE = Rule(
    "unknown-for-each", "Keys that are not known at plan time", EXPLANATION, check, stops_plan=True
)
