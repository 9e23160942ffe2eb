"""Fixing findings one block at a time, on a workspace in memory."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from tf_fix.findings import Finding, Identity, Result, describe_bug
from tf_fix.fixes.choosing import choose_fix, is_cured
from tf_fix.fixes.proposal import HeldByState, Withheld
from tf_fix.pipeline.describing import is_wanted, problem_of
from tf_fix.pipeline.missing_moves import add_missing_moves
from tf_fix.pipeline.options import Options
from tf_fix.pipeline.progress import Progress
from tf_fix.rules import RULES
from tf_fix.rules.rule import Detection
from tf_fix.rules.survey import Survey
from tf_fix.state.given import GivenStates, Pull
from tf_fix.workspace.sources import SourceError

_ONLY_A_WARNING = "a warning is fixed only with --strict"

Block = tuple[str, Path, str]
"""A rule, a module's folder, and an address in that module."""


def fix(
    options: Options, survey: Survey, found: Result, select: Callable[[Finding], bool] | None
) -> Result:
    try:
        states = GivenStates(
            survey.project, options.no_state, options.no_other_deployments, _puller(options)
        )
    except SourceError as error:
        return found._replace(problems=(*found.problems, problem_of(error)))
    progress = Progress(options, survey, states, found)
    if not options.within:
        add_missing_moves(progress, select)
    wanted = [f.identity for f in found.findings if select is None or select(f)]
    _fix_in_place(progress, wanted)
    if remaining := [identity for identity in wanted if not progress.findings[identity].fix]:
        from tf_fix.pipeline.splitting import split

        split(progress, remaining)
    if options.verify and progress.accepted:
        from tf_fix.pipeline.verifying import verified

        return verified(progress)
    return progress.result()


def _puller(options: Options) -> Pull | None:
    if not options.pull_state:
        return None
    from tf_fix.engine.pull import pull_states

    return pull_states


def _fix_in_place(progress: Progress, wanted: list[Identity]) -> None:
    """One fix may open the way for another, so go round until none is accepted."""
    tried: dict[Block, Survey] = {}
    while True:
        blocks = _blocks(progress, wanted)
        # An action goes first, since the blocks that trigger it by key must get new keys with it.
        block = min(
            blocks, key=lambda b: (b in tried, not b[2].startswith("action.")), default=None
        )
        if block in tried:
            block = next((b for b in blocks if _has_changed(progress, tried[b], blocks[b])), None)
        if block is None:
            return
        tried[block] = progress.survey
        _fix_block(progress, blocks[block], wanted)


def _has_changed(
    progress: Progress, earlier: Survey, found: dict[Identity, list[Detection]]
) -> bool:
    return any(earlier.analysis(r) is not progress.survey.analysis(r) for _, r, _ in found)


def _blocks(
    progress: Progress, wanted: list[Identity]
) -> dict[Block, dict[Identity, list[Detection]]]:
    blocks: dict[Block, dict[Identity, list[Detection]]] = {}
    project = progress.survey.project
    for identity in wanted:
        rule, root, address = identity
        detections = progress.survey.analysis(root).detections.get((rule, address), [])
        detections = [found for found in detections if is_wanted(project, root, found)]
        if detections and identity not in progress.accepted:
            first = detections[0]
            # Import blocks have no address of their own.
            name = (
                first.address if first.declaration.kind == "import" else first.declaration.address
            )
            blocks.setdefault((rule, first.instance.module.folder, name), {})[identity] = detections
    return blocks


def _fix_block(
    progress: Progress, found: dict[Identity, list[Detection]], wanted: list[Identity]
) -> None:
    survey = progress.survey
    for identity, detections in list(found.items()):
        first = detections[0]
        is_lenient = first.severity == "warning" and not survey.project.settings.strict
        if first.incurable or is_lenient:
            progress.amend(identity, unfixable=first.incurable or _ONLY_A_WARNING)
            del found[identity]
    if not found:
        return
    progress.blocked -= found.keys()
    try:
        fix, later = choose_fix(survey, progress.states, [d for ds in found.values() for d in ds])
    except Withheld as reason:
        why = str(reason)
        if isinstance(reason, HeldByState):
            progress.blocked.update(found)
    except SourceError as error:
        progress.problems.append(problem_of(error))
        progress.blocked.update(found)
        why = f"the error about {error.path.name} stands in the way"
    except Exception as error:
        progress.blocked.update(found)
        why = describe_bug(error)
    else:
        open_ = (i for i in progress.findings if i not in progress.accepted and RULES[i[0]].check)
        cured = [i for i in open_ if is_cured(survey, later, i[1], (i[0], i[2]))]
        progress.offer(cured, fix, later)
        return
    for identity in found:
        progress.amend(identity, fix=None, unfixable=why)
