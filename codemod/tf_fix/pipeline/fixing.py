"""Fixing findings one block at a time, on a workspace in memory."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from tf_fix.analysis.analyzer import Analyzer
from tf_fix.analysis.rule import Detection
from tf_fix.findings import Finding, Identity, Result, describe_bug
from tf_fix.fixes.candidates import FixRejected, HeldByState
from tf_fix.fixes.driver import choose_fix, is_resolved
from tf_fix.pipeline.describing import is_wanted, problem_of
from tf_fix.pipeline.fix_run import FixRun
from tf_fix.pipeline.missing_moves import add_missing_moves
from tf_fix.pipeline.options import Options
from tf_fix.rules import RULES
from tf_fix.state.given import GivenStates, Pull
from tf_fix.workspace.sources import SourceError

_ONLY_A_WARNING = "a warning is fixed only with --strict"

Block = tuple[str, Path, str]
"""A rule, a module's folder, and an address in that module."""


def fix(
    options: Options, analyzer: Analyzer, found: Result, select: Callable[[Finding], bool] | None
) -> Result:
    try:
        states = GivenStates(
            analyzer.project, options.no_state, options.no_other_deployments, _puller(options)
        )
    except SourceError as error:
        return found._replace(problems=(*found.problems, problem_of(error)))
    run = FixRun(options, analyzer, states, found)
    if not options.within:
        add_missing_moves(run, select)
    wanted = [f.identity for f in found.findings if select is None or select(f)]
    _fix_in_place(run, wanted)
    if remaining := [identity for identity in wanted if not run.findings[identity].fix]:
        from tf_fix.pipeline.splitting import split

        split(run, remaining)
    if options.verify and run.accepted:
        from tf_fix.pipeline.verifying import verified

        return verified(run)
    return run.result()


def _puller(options: Options) -> Pull | None:
    if not options.pull_state:
        return None
    from tf_fix.terraform_cli.pull import pull_states

    return pull_states


def _fix_in_place(run: FixRun, wanted: list[Identity]) -> None:
    """One fix may open the way for another, so go round until none is accepted."""
    tried: dict[Block, Analyzer] = {}
    while True:
        blocks = _blocks(run, wanted)
        # An action goes first, since the blocks that trigger it by key must get new keys with it.
        block = min(
            blocks, key=lambda b: (b in tried, not b[2].startswith("action.")), default=None
        )
        if block in tried:
            block = next((b for b in blocks if _has_changed(run, tried[b], blocks[b])), None)
        if block is None:
            return
        tried[block] = run.analyzer
        _fix_block(run, blocks[block], wanted)


def _has_changed(run: FixRun, earlier: Analyzer, found: dict[Identity, list[Detection]]) -> bool:
    return any(earlier.analysis(r) is not run.analyzer.analysis(r) for _, r, _ in found)


def _blocks(run: FixRun, wanted: list[Identity]) -> dict[Block, dict[Identity, list[Detection]]]:
    blocks: dict[Block, dict[Identity, list[Detection]]] = {}
    project = run.analyzer.project
    for identity in wanted:
        rule, root, address = identity
        detections = run.analyzer.analysis(root).detections.get((rule, address), [])
        detections = [found for found in detections if is_wanted(project, root, found)]
        if detections and identity not in run.accepted:
            first = detections[0]
            # Import blocks have no address of their own.
            name = (
                first.address if first.declaration.kind == "import" else first.declaration.address
            )
            blocks.setdefault((rule, first.instance.module.folder, name), {})[identity] = detections
    return blocks


def _fix_block(run: FixRun, found: dict[Identity, list[Detection]], wanted: list[Identity]) -> None:
    analyzer = run.analyzer
    for identity, detections in list(found.items()):
        first = detections[0]
        is_lenient = first.severity == "warning" and not analyzer.project.settings.strict
        if first.unfixable or is_lenient:
            run.amend(identity, unfixable=first.unfixable or _ONLY_A_WARNING)
            del found[identity]
    if not found:
        return
    run.blocked -= found.keys()
    try:
        fix, later = choose_fix(analyzer, run.states, [d for ds in found.values() for d in ds])
    except FixRejected as reason:
        why = str(reason)
        if isinstance(reason, HeldByState):
            run.blocked.update(found)
    except SourceError as error:
        run.problems.append(problem_of(error))
        run.blocked.update(found)
        why = f"the error about {error.path.name} stands in the way"
    except Exception as error:
        run.blocked.update(found)
        why = describe_bug(error)
    else:
        open_ = (i for i in run.findings if i not in run.accepted and RULES[i[0]].check)
        resolved = [i for i in open_ if is_resolved(analyzer, later, i[1], (i[0], i[2]))]
        run.offer(resolved, fix, later)
        return
    for identity in found:
        run.amend(identity, fix=None, unfixable=why)
