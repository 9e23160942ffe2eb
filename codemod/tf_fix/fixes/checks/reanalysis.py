"""Reading the result again: it parses, the finding is gone, and no comment is lost."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from tf_fix.analysis.analyzer import Analyzer
from tf_fix.analysis.rule import Detection
from tf_fix.evaluate.instances import NOT_INSTALLED
from tf_fix.fixes.candidates import DeadEnd, FixRejected
from tf_fix.fixes.checks.candidate import AppliedCandidate
from tf_fix.project.files import SKIPPED_FOLDERS
from tf_fix.workspace.sources import SourceError, SourceFile


def is_resolved(before: Analyzer, after: Analyzer, root: Path, key: tuple[str, str]) -> bool:
    """Gone, or an error of which only a warning is left."""
    old, new = (analyzer.analysis(root).detections.get(key) for analyzer in (before, after))
    return not new or bool(old and (old[0].severity, new[0].severity) == ("error", "warning"))


def unresolved(step: AppliedCandidate, later: Analyzer) -> list[Detection]:
    """What is left, in `later`, of the detections that a step is for."""
    identities = {
        (found.instance.plan.deployment.root, (found.rule, found.address)): None
        for found in step.detections
        if found.rule != "fragile-input"
    }
    left = (identity for identity in identities if not is_resolved(step.before, later, *identity))
    return [found for root, key in left for found in later.analysis(root).detections[key]]


def check_reanalysis(step: AppliedCandidate) -> None:
    """Raises FixRejected."""
    _check_files(step)
    _check_comments(step)
    if unresolved(step, step.after) and not step.candidate.may_be_partial:
        raise DeadEnd("a rewrite was found, but leaves a part of the cause")
    for root in step.roots:
        old, new = step.before.analysis(root), step.after.analysis(root)
        if new.problems.keys() - old.problems.keys():
            raise DeadEnd("the rewrite could not be read back")
        for address in new.unchecked.keys() - old.unchecked.keys():
            if not new.unchecked[address][1].endswith(NOT_INSTALLED):
                raise DeadEnd(f"after the rewrite {address} could not be checked")


def _check_files(step: AppliedCandidate) -> None:
    project = step.before.project
    for path in step.candidate.changes:
        is_new = path.name not in step.before.workspace.names_in(path.parent)
        if not is_new and step.before.workspace.file(path).is_generated:
            raise FixRejected(
                f"{path.name} says that it is generated or not to be edited: fix its source"
            )
        if project.is_excluded(path) or SKIPPED_FOLDERS.intersection(path.resolve().parts):
            raise FixRejected(f"the fix belongs in {path.name}, which is excluded or installed")
    # A syntax error elsewhere could hide a reader of the old keys.
    for folder in step.folders:
        for file in step.before.workspace.module(folder).files:
            file.parse_fully()
    try:
        for path in step.candidate.changes:
            step.after.workspace.file(path).parse_fully()
    except SourceError as error:
        raise DeadEnd("the rewrite could not be read back") from error


def _check_comments(step: AppliedCandidate) -> None:
    old, new = (
        Counter(c for file in _changed_files(step, analyzer) for c in file.tree.comments())
        for analyzer in (step.before, step.after)
    )
    if old - new:
        raise FixRejected("the only rewrite found would lose a comment")


def _changed_files(step: AppliedCandidate, analyzer: Analyzer) -> Iterator[SourceFile]:
    workspace = analyzer.workspace
    paths = (p for p in step.candidate.changes if p.name in workspace.names_in(p.parent))
    return map(workspace.file, paths)


def new_detections(before: Analyzer, after: Analyzer, roots: Iterable[Path]) -> list[Detection]:
    fresh: list[Detection] = []
    for root in roots:
        old = before.analysis(root).detections
        for key, found in after.analysis(root).detections.items():
            is_worse = key not in old or (old[key][0].severity, found[0].severity) == (
                "warning",
                "error",
            )
            fresh += found if is_worse and key[0] != "fragile-input" else ()
    return fresh
