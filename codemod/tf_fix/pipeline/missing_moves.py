"""Finding and fixing `missing-move`, the one rule that needs the states."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tf_fix.evaluate.plan import Plan
from tf_fix.findings import Finding, Fix
from tf_fix.fixes.moved_blocks import with_moved_blocks
from tf_fix.fixes.proposal import Withheld
from tf_fix.pipeline.describing import finding_of, is_wanted, problem_of
from tf_fix.pipeline.progress import Progress
from tf_fix.rules.ignores import is_ignored
from tf_fix.rules.missing_move import RULE, detection_of
from tf_fix.rules.rule import Detection
from tf_fix.rules.survey import Survey
from tf_fix.state.coverage import missing_state
from tf_fix.state.evidence import Evidence, Keys
from tf_fix.state.files import State
from tf_fix.state.given import Deployed
from tf_fix.state.missing_moves import Recreated, recreated_instances
from tf_fix.state.pairing import Unpairable, chain, declared_addresses
from tf_fix.state.replay import Move, declared_moves, replay
from tf_fix.state.world import StateWorld
from tf_fix.workspace.addresses import Address, address_text
from tf_fix.workspace.sources import SourceError


class _Found(NamedTuple):
    detection: Detection
    recreated: Recreated


def add_missing_moves(progress: Progress, select: Callable[[Finding], bool] | None) -> None:
    project, states = progress.survey.project, progress.states
    unreadable = [problem.path for problem in progress.problems if problem.is_fatal]
    for root in project.roots:
        try:
            if not states.is_given(root) or RULE.name in project.settings_for(root).ignore:
                continue
            if unreadable and progress.survey.analysis(root).problems:
                continue
            deployed = states.deployed(root)
        except SourceError as error:
            # A state that cannot be pulled is fatal only for a fix, which then says so itself.
            if not any(finding.root == root for finding in progress.findings.values()):
                progress.problems.append(problem_of(error, is_fatal=not states.are_pulled))
            continue
        blocks: dict[str, list[_Found]] = {}
        for found in (found for each in deployed for found in _find(progress.survey, each)):
            if is_wanted(project, root, found.detection) and not is_ignored(found.detection):
                blocks.setdefault(found.detection.address, []).append(found)
        for group in blocks.values():
            detections = sorted((found.detection for found in group), key=lambda d: d.severity)
            finding = finding_of(root, detections)
            progress.findings[finding.identity] = finding
            if select is None or select(finding):
                _fix(progress, finding, group, deployed)


def _find(survey: Survey, deployed: Deployed) -> Iterator[_Found]:
    """A block that reads another's instances can be paired only once that other one has been."""
    deployment = deployed.deployment
    state = replay(deployed.state, list(declared_moves(survey.workspace, deployment)))
    while True:
        world = StateWorld(state)
        plan = survey.plan(deployment, world)
        found = list(recreated_instances(plan, state))
        doubts = [_doubt(plan, world, state, each) for each in found]
        certain = [
            each for each, doubt in zip(found, doubts, strict=True) if each.pairs and not doubt
        ]
        if not certain:
            for each, doubt in zip(found, doubts, strict=True):
                yield _Found(detection_of(each, doubt), each)
            return
        yield from (_Found(detection_of(each, None), each) for each in certain)
        state = replay(state, [Move(*pair) for each in certain for pair in each.pairs.items()])


def _doubt(plan: Plan, world: StateWorld, state: State, found: Recreated) -> str | None:
    """The instances may only look re-keyed, because they were deployed with other variables."""

    declared = partial(
        declared_addresses, folder=found.instance.module.folder, block=found.block.address
    )

    def would_mislead(other: Plan) -> bool:
        others = (each for each in recreated_instances(other, state) if each.old == found.old)
        is_moved_elsewhere = any(each.pairs and each.pairs != found.pairs for each in others)
        return is_moved_elsewhere or not declared(other).isdisjoint(found.old)

    return Evidence(plan, world, Keys(declared, would_mislead)).doubt() if found.pairs else None


def _fix(
    progress: Progress, finding: Finding, group: list[_Found], deployed: list[Deployed]
) -> None:
    if doubt := next(filter(None, (found.detection.incurable for found in group)), None):
        progress.amend(finding.identity, unfixable=doubt)
        return
    survey, first = progress.survey, group[0].recreated
    try:
        moves = _moves(survey, finding.root, group, deployed)
        later, notes = with_moved_blocks(survey, first.instance.run.deployment, moves, first.block)
    except (Unpairable, Withheld) as reason:
        progress.amend(finding.identity, unfixable=str(reason))
        return
    notes += ["keep the moved blocks until every deployment has applied them"]
    notes += ["the next plan must show only moves: do not apply one that destroys"]
    summary = "add moved blocks from the deployed keys to the new ones"
    fix = Fix("moved-blocks", False, summary, tuple(notes), _need(progress, group, moves))
    if any(found.recreated.may_be_others for found in group):
        fix = fix._replace(assumption="the instances were only renamed, and are not new ones")
    progress.offer([finding.identity], fix, later)


def _need(progress: Progress, group: list[_Found], moves: list[Move]) -> str | None:
    """A move holds in every deployment. Only one from an id can mean nothing in the others."""
    root = group[0].recreated.instance.run.deployment.root
    ids = {text for _, state in progress.states.deployed(root) for text in state.ids}
    keys = ("".join(str(step.key) for step in move.source) for move in moves)
    if all(any(text in key for text in ids) for key in keys):
        return None
    sources = {move.source for move in moves}
    return missing_state(
        progress.states, root, lambda state: [a for a in sources if _holds(state, a)]
    )


def _holds(state: State, address: Address) -> bool:
    return any(held[: len(address)] == address for held in state.managed)


def _moves(survey: Survey, root: Path, group: list[_Found], deployed: list[Deployed]) -> list[Move]:
    """Raises Unpairable. No deployment may still declare an address that is moved away."""
    first = group[0].recreated
    existing = list(declared_moves(survey.workspace, first.instance.run.deployment))
    plans = [survey.plan(deployment) for deployment in survey.project.deployments(root)]
    plans += (survey.plan(d, StateWorld(replay(state, existing))) for d, state in deployed)
    folder, block = first.instance.module.folder, first.block.address
    declared = {found for plan in plans for found in declared_addresses(plan, folder, block)}
    for deployment, state in deployed:
        own = (f.recreated for f in group if f.recreated.instance.run.deployment is deployment)
        paired = {old for recreated in own for old in recreated.pairs}
        for old in {old for found in group for old in found.recreated.pairs} - paired:
            if old not in declared and _holds(replay(state, existing), old):
                raise Unpairable(f"in {deployment.name}, {address_text(old)} is another object")
    return chain((found.recreated.pairs for found in group), declared, existing)
