"""What a rewrite means for what is deployed: its `moved` blocks, or what must first be passed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from hcl_cst import parse_expression
from tf_fix.findings import Fix
from tf_fix.fixes.checks.comparison import Comparison
from tf_fix.fixes.checks.step import Step
from tf_fix.fixes.draft import block_of, editor_for
from tf_fix.fixes.proposal import HeldByState
from tf_fix.rules.survey import Survey
from tf_fix.state.coverage import is_local, local_states, missing_state
from tf_fix.state.files import State
from tf_fix.state.given import GivenStates
from tf_fix.state.pairing import Unpairable, chain, declared_addresses, deployed_instances, pair
from tf_fix.state.renaming import Renaming
from tf_fix.state.replay import Move, declared_moves, replay
from tf_fix.state.world import Deployed
from tf_fix.workspace.addresses import Address, address_text
from tf_fix.workspace.deployments import Deployment
from tf_fix.workspace.engine import Feature
from tf_fix.workspace.sources import SourceFile

_MOVED_FILE = "moved.tf"


def with_moves(step: Step, states: GivenStates, rekeyed: Sequence[Path]) -> tuple[Fix, Survey]:
    """Raises Withheld."""
    proposal, project = step.proposal, step.before.project
    renamings = [r for r in step.renamings if not r.block.startswith(("data.", "ephemeral."))]
    notes, needs, changes = list(proposal.notes), [], {}
    for root in step.roots:
        is_rekeyed = bool(renamings) and root in rekeyed
        if is_rekeyed and (need := _need(step, states, root, renamings)):
            is_own = root == step.roots[0] or project.top == root
            needs.append(need if is_own else f"for {root.relative_to(project.top)} too, {need}")
        if not (is_rekeyed or states.is_given(root)):
            continue
        deployed = [(d, _replayed(step, d, state)) for d, state in states.deployed(root)]
        moves = _moves(step, deployed, renamings) if deployed and renamings else []
        for deployment, state in deployed if not proposal.alters_arguments else ():
            _compare(step, deployment, state)
        notes += _notes(step, deployed, renamings if is_rekeyed else (), moves)
        if moves:
            changes.update(_moved_blocks(step.after, deployed[0][0], moves))
    if renamings:
        notes.append("the next plan must show only moves: do not apply one that destroys")
    fix = Fix(proposal.strategy, not renamings, proposal.summary, tuple(dict.fromkeys(notes)))
    return fix._replace(needs="; ".join(needs) or None), step.after.with_changes(changes)


def _replayed(step: Step, deployment: Deployment, state: State) -> State:
    return replay(state, list(declared_moves(step.before.workspace, deployment)))


def _need(step: Step, states: GivenStates, root: Path, renamings: Sequence[Renaming]) -> str | None:
    workspace, deployments = step.before.workspace, step.before.project.deployments(root)
    if not states.no_state and (need := missing_state(workspace, deployments, states.of(root))):
        return need
    module, plan = workspace.module(root, deployments[0].tofu), step.before.plan(deployments[0])

    def instances(state: State) -> set[Address]:
        replayed = _replayed(step, deployments[0], state)
        return {found for r in renamings for found in deployed_instances(plan, replayed, r)}

    given = () if states.no_state else states.of(root).states.values()
    covered = {address for state in given for address in instances(state)}
    # Beside another backend, a local file is what was left when the state moved there.
    for _, path, stored in local_states(module) if states.no_state or is_local(module) else ():
        if instances(stored) - covered:
            shown = path.relative_to(root) if path.is_relative_to(root) else path
            if states.no_state:
                return f"--no-state is refused, since {shown} holds these instances: pass it with --state"
            return f"{shown} holds instances that no given state does: pass it with --state too"
    return None


def _compare(step: Step, deployment: Deployment, state: State) -> None:
    comparison = Comparison(step, deployment)
    old, new = comparison.outcomes(Deployed(state), Deployed(state, step.renamings))
    if found := comparison.difference(old, new):
        raise HeldByState(f"against the state it would change {found}")


def _moves(
    step: Step, deployed: Sequence[tuple[Deployment, State]], renamings: Sequence[Renaming]
) -> list[Move]:
    engine = deployed[0][0].engine
    existing = list(declared_moves(step.before.workspace, deployed[0][0]))
    plans = [(step.after.plan(d, Deployed(state, renamings)), state) for d, state in deployed]
    moves = []
    try:
        for renaming in renamings:
            declared: set[Address] = set().union(
                *(declared_addresses(p, renaming) for p, _ in plans)
            )
            pairings = [pair(plan, state, renaming) for plan, state in plans]
            moves += chain(pairings, declared, existing)
    except Unpairable as reason:
        raise HeldByState(str(reason)) from reason
    if moves and not engine.has(Feature.MOVED):
        raise HeldByState("it needs moved blocks, which came with Terraform 1.1")
    return moves


def _notes(
    step: Step,
    deployed: Sequence[tuple[Deployment, State]],
    renamings: Sequence[Renaming],
    moves: Sequence[Move],
) -> Iterator[str]:
    for deployment, state in deployed if renamings else ():
        if not deployed_instances(step.before.plan(deployment), state, renamings[0]):
            yield (
                f"warning: the state of {deployment.name} has no {renamings[0].block}. If it is"
                " deployed, that state is stale, and the next plan would destroy it"
            )
    if moves and not deployed[0][0].engine.always_has(Feature.MOVED):
        yield "it needs terraform 1.1, for moved blocks"
    if moves and len(deployed) > 1:
        names = ", ".join(sorted(deployment.name for deployment, _ in deployed))
        yield f"the moved blocks cover {names}: keep them until all have applied"


def _moved_blocks(survey: Survey, deployment: Deployment, moves: Sequence[Move]) -> dict[Path, str]:
    """They go with those that the root has, or else in a file of their own."""
    module = survey.workspace.module(deployment.root, deployment.tofu)
    holders = [block.file for block in module.of_kind("moved")]
    holders += [file for file in module.files if file.path.stem == "moved"]
    usable = (f for f in holders if not (f.is_json or f.is_generated or f.path.is_symlink()))
    taken = {name.partition(".")[0] for name in survey.workspace.names_in(deployment.root)}
    name = _MOVED_FILE if "moved" not in taken else f"keys_{_MOVED_FILE}"
    file = next(usable, None) or SourceFile(deployment.root / name, "")
    editor = editor_for(file)
    for move in moves:
        ends = [parse_expression(address_text(end)) for end in (move.source, move.target)]
        editor.add_block(block_of("moved", list(zip(("from", "to"), ends, strict=True))))
    text = editor.apply()
    if not file.text and all("\r\n" in other.text for other in module.files):
        text = text.replace("\n", "\r\n")
    return {file.path: text}
