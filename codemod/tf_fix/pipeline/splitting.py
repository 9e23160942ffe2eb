"""Splitting a root module, for the findings that no rewrite in place can cure."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from tf_fix.findings import Fix, Identity, describe_bug
from tf_fix.fixes.proposal import Withheld
from tf_fix.fixes.split import advice
from tf_fix.fixes.split.splitter import Split, Splitter
from tf_fix.fixes.split.workaround import workaround
from tf_fix.pipeline.describing import problem_of
from tf_fix.pipeline.progress import Progress
from tf_fix.rules import RULES
from tf_fix.rules.rule import Detection
from tf_fix.state.coverage import missing_callers, missing_state
from tf_fix.state.files import State
from tf_fix.workspace.sources import SourceError


def split(progress: Progress, remaining: list[Identity]) -> None:
    for root in dict.fromkeys(root for _, root, _ in remaining):
        failing = _failing(progress, root)
        wanted = {i: failing[i] for i in remaining if i in failing and i not in progress.blocked}
        if not wanted:
            continue
        try:
            _split_root(progress, root, wanted, failing)
        except SourceError as error:
            progress.problems.append(problem_of(error))
        except Exception as error:
            for identity in wanted:
                _add_reason(progress, identity, f"no split was tried: {describe_bug(error)}")


def _failing(progress: Progress, root: Path) -> dict[Identity, Detection]:
    """All that stops the plan of a root."""
    return {
        (rule, root, address): first
        for (rule, address), (first, *_) in progress.survey.analysis(root).detections.items()
        if RULES[rule].stops_plan and first.severity == "error" and not first.incurable
    }


def _split_root(
    progress: Progress,
    root: Path,
    wanted: Mapping[Identity, Detection],
    failing: Mapping[Identity, Detection],
) -> None:
    survey = progress.survey
    is_asked = survey.project.settings_for(root).split
    deployed = progress.states.deployed(root) if is_asked else ()
    states = {deployment.name: state for deployment, state in deployed}
    var_files = [source for source in progress.options.variables if isinstance(source, Path)]
    splitter = Splitter(survey, root, list(states.values()), var_files)
    found, refusals = _largest_split(splitter, wanted)
    if found and is_asked:
        _offer(progress, found, states)
    for identity, detection in wanted.items():
        if progress.findings[identity].fix:
            continue
        ways_out = []
        if found and identity not in refusals:
            folder = found.stage_of(detection).name
            ways_out.append(f"--split would move it to a second root module, {folder}/")
            progress.amend(identity, can_split=True)
        else:
            _add_reason(progress, identity, f"a split cannot work: {refusals[identity]}")
        if commands := workaround(survey, detection, list(failing.values())):
            ways_out.append(f"for now, run `{'`, then `'.join(commands)}` before the first apply")
        progress.amend(identity, help=tuple(ways_out))


def _largest_split(
    splitter: Splitter, wanted: Mapping[Identity, Detection]
) -> tuple[Split | None, dict[Identity, str]]:
    """A split for as many of the findings as can have one, and why the others cannot."""
    try:
        return splitter.split(list(wanted.values())), {}
    except Withheld as reason:
        if len(wanted) == 1:
            return None, dict.fromkeys(wanted, str(reason))
    found, refusals = None, {}
    taken: list[Detection] = []
    for identity, detection in wanted.items():
        try:
            found = splitter.split([*taken, detection])
            taken.append(detection)
        except Withheld as reason:
            refusals[identity] = str(reason)
    return found, refusals


def _add_reason(progress: Progress, identity: Identity, reason: str) -> None:
    earlier = progress.findings[identity].unfixable
    progress.amend(identity, unfixable=f"{earlier}; {reason}" if earlier else reason)


def _offer(progress: Progress, found: Split, states: Mapping[str, State]) -> None:
    root = found.layout.first.folder
    detections = progress.survey.analysis(root).detections
    cured = {
        (rule, root, address): found.stage_of(first)
        for (rule, address), (first, *_) in detections.items()
        if (rule, root, address) in progress.findings
        and not found.trial.still_finds((rule, address))
    }
    if states:
        progress.executables.add(found.handover.script)
    needs = _need(progress, found)
    later = progress.survey.with_changes(found.texts)
    is_accepted = progress.offer(cured, Fix("split", False, "", needs=needs), later)
    general = tuple(advice.root_remarks(found, states))
    for identity, stage in cured.items():
        if fix := progress.findings[identity].fix:
            notes = (*advice.remarks(found, stage), *general)
            fix = fix._replace(summary=advice.summary(found, stage), notes=notes, stage=stage.name)
            progress.amend(identity, fix=fix)
    if is_accepted and not needs:
        progress.notes.append(advice.steps(found, states))


def _need(progress: Progress, found: Split) -> str | None:
    root, states = found.layout.first.folder, progress.states
    need = missing_state(states, root, found.handover.leaving)
    return need or missing_callers(states, root, [root])
