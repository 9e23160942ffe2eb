"""Finding and fixing `missing-move`, the one rule that needs the states."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tf_fix.analysis.analyzer import Analyzer
from tf_fix.analysis.rule import Detection
from tf_fix.analysis.suppressions import is_ignored
from tf_fix.evaluate.plan import Plan
from tf_fix.findings import Finding, Fix
from tf_fix.fixes.candidates import FixRejected
from tf_fix.fixes.moved_blocks import with_moved_blocks
from tf_fix.pipeline.describing import finding_of, is_wanted, problem_of
from tf_fix.pipeline.fix_run import FixRun
from tf_fix.rules.missing_move import RULE, detection_of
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


def add_missing_moves(run: FixRun, select: Callable[[Finding], bool] | None) -> None:
    project, states = run.analyzer.project, run.states
    unreadable = [problem.path for problem in run.problems if problem.is_fatal]
    for root in project.roots:
        try:
            if not states.is_given(root) or RULE.name in project.settings_for(root).ignore:
                continue
            if unreadable and run.analyzer.analysis(root).problems:
                continue
            deployed = states.deployed(root)
        except SourceError as error:
            # A state that cannot be pulled is fatal only for a fix, which then says so itself.
            if not any(finding.root == root for finding in run.findings.values()):
                run.problems.append(problem_of(error, is_fatal=not states.are_pulled))
            continue
        blocks: dict[str, list[_Found]] = {}
        for found in (found for each in deployed for found in _find(run.analyzer, each)):
            if is_wanted(project, root, found.detection) and not is_ignored(found.detection):
                blocks.setdefault(found.detection.address, []).append(found)
        for group in blocks.values():
            detections = sorted((found.detection for found in group), key=lambda d: d.severity)
            finding = finding_of(root, detections)
            run.findings[finding.identity] = finding
            if select is None or select(finding):
                _fix(run, finding, group, deployed)


def _find(analyzer: Analyzer, deployed: Deployed) -> Iterator[_Found]:
    """A block that reads another's instances can be paired only once that other one has been."""
    deployment = deployed.deployment
    state = replay(deployed.state, list(declared_moves(analyzer.workspace, deployment)))
    while True:
        world = StateWorld(state)
        plan = analyzer.plan(deployment, world)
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


def _fix(run: FixRun, finding: Finding, group: list[_Found], deployed: list[Deployed]) -> None:
    if doubt := next(filter(None, (found.detection.unfixable for found in group)), None):
        run.amend(finding.identity, unfixable=doubt)
        return
    analyzer, first = run.analyzer, group[0].recreated
    try:
        moves = _moves(analyzer, finding.root, group, deployed)
        later, notes = with_moved_blocks(
            analyzer, first.instance.plan.deployment, moves, first.block
        )
    except (Unpairable, FixRejected) as reason:
        run.amend(finding.identity, unfixable=str(reason))
        return
    notes += ["keep the moved blocks until every deployment has applied them"]
    notes += ["the next plan must show only moves: do not apply one that destroys"]
    summary = "add moved blocks from the deployed keys to the new ones"
    fix = Fix("moved-blocks", False, summary, tuple(notes), _need(run, group, moves))
    if any(found.recreated.may_be_others for found in group):
        fix = fix._replace(assumption="the instances were only renamed, and are not new ones")
    run.offer([finding.identity], fix, later)


def _need(run: FixRun, group: list[_Found], moves: list[Move]) -> str | None:
    """A move holds in every deployment. Only one from an id can mean nothing in the others."""
    root = group[0].recreated.instance.plan.deployment.root
    ids = {text for _, state in run.states.deployed(root) for text in state.ids}
    keys = ("".join(str(step.key) for step in move.source) for move in moves)
    if all(any(text in key for text in ids) for key in keys):
        return None
    sources = {move.source for move in moves}
    return missing_state(run.states, root, lambda state: [a for a in sources if _holds(state, a)])


def _holds(state: State, address: Address) -> bool:
    return any(held[: len(address)] == address for held in state.managed)


def _moves(
    analyzer: Analyzer, root: Path, group: list[_Found], deployed: list[Deployed]
) -> list[Move]:
    """Raises Unpairable. No deployment may still declare an address that is moved away."""
    first = group[0].recreated
    existing = list(declared_moves(analyzer.workspace, first.instance.plan.deployment))
    plans = [analyzer.plan(deployment) for deployment in analyzer.project.deployments(root)]
    plans += (analyzer.plan(d, StateWorld(replay(state, existing))) for d, state in deployed)
    folder, block = first.instance.module.folder, first.block.address
    declared = {found for plan in plans for found in declared_addresses(plan, folder, block)}
    for deployment, state in deployed:
        own = (f.recreated for f in group if f.recreated.instance.plan.deployment is deployment)
        paired = {old for recreated in own for old in recreated.pairs}
        for old in {old for found in group for old in found.recreated.pairs} - paired:
            if old not in declared and _holds(replay(state, existing), old):
                raise Unpairable(f"in {deployment.name}, {address_text(old)} is another object")
    return chain((found.recreated.pairs for found in group), declared, existing)
