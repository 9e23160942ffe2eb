"""Old and new must give the same instances, arguments and outputs, whatever the unknowns are."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tf_fix.evaluate.plan import World
from tf_fix.fixes.checks.made_up import MadeUp, Scenario
from tf_fix.fixes.checks.outcomes import Outcome, difference
from tf_fix.fixes.checks.step import Step
from tf_fix.fixes.checks.variables import other_values, words_compared_with
from tf_fix.fixes.proposal import Withheld
from tf_fix.workspace.addresses import without_keys
from tf_fix.workspace.deployments import Deployment, module_tree
from tf_fix.workspace.sources import SourceError
from tf_fix.workspace.workspace import Workspace

_MOST_VARIANTS = 40


class Comparison:
    def __init__(self, step: Step, deployment: Deployment) -> None:
        self.step, self.deployment = step, deployment
        self.wanted: dict[Path, list[str]] = {}
        calls = set()
        for folder in step.folders:
            edited = step.edited(folder, deployment)
            self.wanted[folder] = list(edited.affected)
            for call in edited.before.calls:
                target = step.before.workspace.local_target(folder, str(call.literal("source")))
                if target in step.folders:
                    calls.add(call.address)
        block = step.detections[0].declaration
        listed = self.wanted.setdefault(step.detections[0].instance.module.folder, [])
        if block.kind != "import" and block.address not in listed:
            listed.insert(0, block.address)
        self.edited_calls = frozenset(calls)

    @property
    def reaches_subject(self) -> bool:
        tree = module_tree(self.step.before.workspace, self.deployment.root, self.deployment.tofu)
        folder = self.step.detections[0].instance.module.folder
        return any(path.module.folder == folder for path in tree)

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
    has_instances = new.has_renamed_instances
    for scenario, condition in _scenarios(world, step.before.workspace, comparison.deployment):
        old, new = comparison.outcomes(MadeUp(scenario), MadeUp(scenario, renamings))
        moves |= bool(new.moved)
        has_instances |= new.has_renamed_instances
        # A size that the inputs rule out stops the apply at its postcondition.
        is_caught = new.failed_conditions["postcondition"] > old.failed_conditions["postcondition"]
        if not (is_caught and scenario.variables) and (found := comparison.difference(old, new)):
            raise Withheld(f"the only rewrite found would change {found} {condition}")
    # Inputs that were not tried may turn the block on, so only a caller's choice keeps its keys.
    is_untried = not (has_instances or step.proposal.is_opt_in) and comparison.reaches_subject
    return bool(renamings) and (moves or is_untried)


def _scenarios(
    world: MadeUp, workspace: Workspace, deployment: Deployment
) -> Iterator[tuple[Scenario, str]]:
    yield Scenario(reverse=True), "if the values sort differently"
    yield Scenario(colliding=True), "if values that need not differ turn out equal"
    yield Scenario(empty=True), "if values that may be empty turn out so"
    words = words_compared_with(workspace.module(deployment.root, deployment.tofu))
    variants = [
        [
            (Scenario(variables={name: other}), f"for another value of {name}")
            for other in other_values(*given, words.get(name, ()))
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
