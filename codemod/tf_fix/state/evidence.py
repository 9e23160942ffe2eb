"""Whether a state bears out the variables that the targets of its moves depend on.

A root that was deployed with `-var env=prod` must not get moves to `"dev-0"` from the default.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice

from tf_fix.evaluate.alternatives import literals_for, with_one_part_changed
from tf_fix.evaluate.plan import Plan
from tf_fix.state.matching import arguments_of, compare
from tf_fix.state.world import StateWorld
from tf_fix.values.choices import attempt
from tf_fix.values.conversion import convert
from tf_fix.values.model import Invalid
from tf_fix.workspace.addresses import Address
from tf_fix.workspace.deployments import WORKSPACE, module_tree

_MOST_ALTERNATIVES = 60

Differs = Callable[[Plan], bool]
"""Whether the moves would be others under a plan that is just as possible."""


def unconfirmed_variable(plan: Plan, world: StateWorld, differs: Differs) -> str | None:
    """A variable that `plan` has read, and that could have another value for all the state shows."""
    workspace, deployment = plan.workspace, plan.deployment
    modules = [path.module for path in module_tree(workspace, deployment)]
    literals = cache(lambda name, current: literals_for(modules, name, current))
    read = {k: v for k, v in world.variables_read.items() if k not in deployment.given}
    agreed = cache(lambda: set(_agreements(plan, world)))
    for name, (type_, value) in read.items():
        others = with_one_part_changed(name.rpartition(".")[2], value, literals)
        for other in islice(others, _MOST_ALTERNATIVES):
            converted = attempt(partial(convert, target=type_), other)
            if isinstance(converted, Invalid):
                continue
            changed = world.with_variables({name: converted})
            rival = Plan(workspace, deployment, changed, plan.facts)
            if differs(rival) and agreed() <= set(_agreements(rival, changed)):
                return name
    return None


def how_to_give(name: str) -> str:
    if name == WORKSPACE:
        return "pass --pull-state, or name the workspace as --state ROOT@WORKSPACE=FILE"
    return f"pass --var {name}=VALUE, or the --var-file that it is deployed with"


def _agreements(plan: Plan, world: StateWorld) -> Iterator[tuple[Address, str]]:
    """The instances that both the plan and the state have, and their equal arguments."""
    for instance in plan.instances():
        for block in instance.module.of_kind("resource"):
            for resource in instance.resources(block):
                if found := world.find(resource):
                    address, stored = found
                    verdicts = compare(arguments_of(resource), stored)
                    yield address, ""
                    yield from ((address, name) for name, equal in verdicts.items() if equal)
