"""Old and new must give the same instances, arguments and outputs, whatever the unknowns are."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tf_fix.evaluate.plan import World
from tf_fix.fixes.checks.made_up import MadeUp, Scenario, other_values
from tf_fix.fixes.checks.outcomes import Outcome, blocks_to_compare, difference
from tf_fix.fixes.checks.reanalysis import Step
from tf_fix.fixes.proposal import Withheld
from tf_fix.workspace.addresses import without_keys
from tf_fix.workspace.deployments import Deployment
from tf_fix.workspace.sources import SourceError

_MOST_VARIANTS = 40


class Comparison:
    def __init__(self, step: Step, deployment: Deployment) -> None:
        self.step, self.deployment = step, deployment
        self.wanted: dict[Path, list[str]] = {}
        calls = set()
        for folder in step.folders:
            old, new = (
                s.workspace.module(folder, deployment.tofu) for s in (step.before, step.after)
            )
            self.wanted[folder] = blocks_to_compare(old, new)
            for call in old.calls:
                if (
                    step.before.workspace.local_target(folder, str(call.literal("source")))
                    in step.folders
                ):
                    calls.add(call.address)
        block = step.detections[0].declaration
        listed = self.wanted.setdefault(step.detections[0].instance.module.folder, [])
        if block.kind != "import" and block.address not in listed:
            listed.insert(0, block.address)
        self.edited_calls = frozenset(calls)

    def outcomes(self, before: World, after: World) -> tuple[Outcome, Outcome]:
        step, renamings = self.step, self.step.proposal.renamings
        old = Outcome(step.before.plan(self.deployment, before), self.wanted)
        return old, Outcome(step.after.plan(self.deployment, after), self.wanted, renamings)

    def difference(self, old: Outcome, new: Outcome) -> str | None:
        found = difference(old, new, self.edited_calls)
        kinds = (
            k for k, count in new.failed_conditions.items() if count > old.failed_conditions[k]
        )
        return found or next((f"a {kind}" for kind in kinds), None)


def check_equivalence(step: Step) -> list[Path]:
    """The roots in which instances get new keys. Raises Withheld."""
    rekeyed = {
        found.instance.run.deployment.root for found in step.detections if step.proposal.renamings
    }
    for root in step.roots:
        try:
            for deployment in step.before.project.deployments(root):
                if _check_deployment(Comparison(step, deployment)):
                    rekeyed.add(root)
        except SourceError as error:
            if step.proposal.renamings:
                raise Withheld(
                    f"{error.path.name} cannot be read, and its root uses this module"
                ) from error
    return sorted(rekeyed)


def _check_deployment(comparison: Comparison) -> bool:
    step, renamings = comparison.step, comparison.step.proposal.renamings
    world = MadeUp(Scenario())
    old, new = comparison.outcomes(world, MadeUp(Scenario(), renamings))
    if found := comparison.difference(old, new):
        raise Withheld(f"the only rewrite found would change {found}")
    _check_was_compared(comparison, old)
    moves = _check_working_calls(comparison, new.moved)
    for scenario, condition in _scenarios(world):
        old, new = comparison.outcomes(MadeUp(scenario), MadeUp(scenario, renamings))
        # A size that the inputs rule out stops the apply at its postcondition.
        is_caught = new.failed_conditions["postcondition"] > old.failed_conditions["postcondition"]
        if not (is_caught and scenario.variables) and (found := comparison.difference(old, new)):
            raise Withheld(f"the only rewrite found would change {found} {condition}")
    return moves and bool(step.proposal.renamings)


def _scenarios(world: MadeUp) -> Iterator[tuple[Scenario, str]]:
    yield Scenario(reverse=True), "if the values sort differently"
    yield Scenario(colliding=True), "if values that need not differ turn out equal"
    yield Scenario(empty=True), "if values that may be empty turn out so"
    variants = [
        [
            (Scenario(variables={name: other}), f"for another value of {name}")
            for other in other_values(*given)
        ]
        for name, given in world.variables.items()
    ]
    # Each variable gets its first turn before any gets a second.
    turns = (
        group[turn] for turn in range(_MOST_VARIANTS) for group in variants if turn < len(group)
    )
    yield from islice(turns, _MOST_VARIANTS)


def _check_was_compared(comparison: Comparison, old: Outcome) -> None:
    """Keys that are cut out of an unknown fail on made-up values, and could not be told apart."""
    step, root = comparison.step, comparison.deployment.root
    failing = {d.address: d for d in step.detections if d.instance.run.deployment.root == root}
    for address, error in old.errors.items():
        found = failing.get(without_keys(address))
        is_sure = found and not (found.cause and found.cause.guards)
        if is_sure and error and not error.endswith("is not installed"):
            raise Withheld("a rewrite was found, but could not be shown to give the same instances")


def _check_working_calls(comparison: Comparison, moved: set[str]) -> bool:
    step = comparison.step
    analysis = step.before.analysis(comparison.deployment.root)
    subject = step.detections[0].declaration.address
    failing = {address for _, address in (*analysis.detections, *analysis.silenced)}
    for address in sorted(moved):
        block = next(r.block for r in step.proposal.renamings if address.endswith(r.block))
        if address.removesuffix(block) + subject not in failing:
            raise Withheld(f"the only rewrite found would give new keys to {address}, which works")
    return bool(moved)
