"""Taking the first rewrite that passes every check."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

from tf_fix.analysis.analyzer import Analyzer
from tf_fix.analysis.rule import Detection
from tf_fix.findings import Fix
from tf_fix.fixes import cdktf
from tf_fix.fixes.candidates import Candidate, DeadEnd, Fixer, FixRejected
from tf_fix.fixes.checks.addresses import with_moves
from tf_fix.fixes.checks.assumptions import all_of
from tf_fix.fixes.checks.candidate import AppliedCandidate
from tf_fix.fixes.checks.create_before_destroy import check_positions
from tf_fix.fixes.checks.equivalence import check_equivalence
from tf_fix.fixes.checks.module_interface import check_links
from tf_fix.fixes.checks.ordering import check_ordering
from tf_fix.fixes.checks.other_readers import check_terragrunt_files, notes_on_other_readers
from tf_fix.fixes.checks.published import check_published_modules
from tf_fix.fixes.checks.read_timing import check_reads
from tf_fix.fixes.checks.reanalysis import check_reanalysis, is_resolved, new_detections, unresolved
from tf_fix.state.given import GivenStates

__all__ = ["choose_fix", "is_resolved"]

FIXERS = {
    "unknown-for-each": "repetition",
    "unknown-count": "repetition",
    "unknown-dynamic-block": "lookups",
    "managed-certificate": "managed_certificate",
    "fragile-input": "fragile_input",
}
"""For each rule, the module here whose `propose` is a Fixer."""

_CHECKS = (check_links, check_reads, check_ordering, check_positions, check_terragrunt_files)
_MOST_FOLLOW_UPS = 12
_NO_WAY = "nothing in the source tells what its instances will be"


def choose_fix(
    analyzer: Analyzer, states: GivenStates, detections: Sequence[Detection]
) -> tuple[Fix, Analyzer]:
    """One fix for all the detections of a rule at one block. Raises FixRejected."""
    return _choose(analyzer, analyzer, states, detections, _MOST_FOLLOW_UPS)


def _choose(
    start: Analyzer,
    analyzer: Analyzer,
    states: GivenStates,
    detections: Sequence[Detection],
    depth: int,
) -> tuple[Fix, Analyzer]:
    reasons: list[FixRejected] = [DeadEnd(_NO_WAY)]
    for candidate in _proposals(analyzer, detections, reasons):
        try:
            step = AppliedCandidate(analyzer, candidate, detections)
            check_reanalysis(step)
            rekeyed = () if candidate.alters_arguments else check_equivalence(step)
            check_published_modules(step, states.unseen_callers)
            for check in _CHECKS:
                check(step)
        except FixRejected as reason:
            reasons.append(reason)
            continue
        # Another rewrite would meet the same state, so what is withheld here stays so.
        fix, later = with_moves(step, states, rekeyed)
        notes = (*fix.notes, *notes_on_other_readers(step), *_generator_notes(step))
        fix = fix._replace(notes=tuple(dict.fromkeys(notes)))
        try:
            return _followed_up(start, fix, later, states, step, depth)
        except FixRejected as reason:
            if not unresolved(step, later):
                reasons.append(
                    FixRejected(f"a rewrite would make another block fail, and there {reason}")
                )
    raise max(reasons, key=lambda reason: reason.relevance)


def _proposals(
    analyzer: Analyzer, detections: Sequence[Detection], reasons: list[FixRejected]
) -> Iterator[Candidate]:
    propose: Fixer = import_module(f"{__package__}.{FIXERS[detections[0].rule]}").propose
    try:
        yield from propose(analyzer, detections)
    except FixRejected as reason:
        reasons.append(reason)


def _followed_up(
    start: Analyzer,
    fix: Fix,
    later: Analyzer,
    states: GivenStates,
    step: AppliedCandidate,
    depth: int,
) -> tuple[Fix, Analyzer]:
    """A block that took its keys from the old ones now fails in its turn, and is fixed with it."""
    left = unresolved(step, later)
    fresh = left or new_detections(start, later, step.roots)
    if not fresh:
        return fix, later
    if not depth or fresh[0].unfixable:
        raise FixRejected(fresh[0].message)
    block = fresh[0].rule, fresh[0].declaration
    more, last = _choose(
        start, later, states, [d for d in fresh if (d.rule, d.declaration) == block], depth - 1
    )
    if left:
        fix = fix._replace(strategy=more.strategy, summary=f"{fix.summary}; {more.summary}")
    notes = (*fix.notes, *[f"{fresh[0].address} is rewritten with it"] * (not left), *more.notes)
    keeps = fix.keeps_addresses and more.keeps_addresses
    joined = fix._replace(keeps_addresses=keeps, notes=tuple(dict.fromkeys(notes)))
    joined = joined._replace(assumption=all_of([fix.assumption, more.assumption]))
    return joined._replace(needs=fix.needs or more.needs), last


def _generator_notes(step: AppliedCandidate) -> Iterator[str]:
    paths: list[Path] = [path for path in step.candidate.changes if path.name == cdktf.FILE_NAME]
    for path in paths:
        yield from cdktf.override_notes(
            step.before.workspace.file(path).text, step.candidate.changes[path]
        )
