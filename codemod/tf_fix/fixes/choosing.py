"""Taking the first rewrite that passes every check."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

from tf_fix.findings import Fix
from tf_fix.fixes import cdktf
from tf_fix.fixes.checks.addresses import with_moves
from tf_fix.fixes.checks.assumptions import all_of
from tf_fix.fixes.checks.equivalence import check_equivalence
from tf_fix.fixes.checks.links import check_links
from tf_fix.fixes.checks.ordering import check_ordering
from tf_fix.fixes.checks.other_readers import check_terragrunt_files, notes_on_other_readers
from tf_fix.fixes.checks.positions import check_positions
from tf_fix.fixes.checks.published import check_published_modules
from tf_fix.fixes.checks.reads import check_reads
from tf_fix.fixes.checks.reanalysis import check_reanalysis, is_cured, new_detections, uncured
from tf_fix.fixes.checks.step import Step
from tf_fix.fixes.proposal import DeadEnd, Fixer, Proposal, Withheld
from tf_fix.rules.rule import Detection
from tf_fix.rules.survey import Survey
from tf_fix.state.given import GivenStates

__all__ = ["choose_fix", "is_cured"]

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
    survey: Survey, states: GivenStates, detections: Sequence[Detection]
) -> tuple[Fix, Survey]:
    """One fix for all the detections of a rule at one block. Raises Withheld."""
    return _choose(survey, survey, states, detections, _MOST_FOLLOW_UPS)


def _choose(
    start: Survey, survey: Survey, states: GivenStates, detections: Sequence[Detection], depth: int
) -> tuple[Fix, Survey]:
    reasons: list[Withheld] = [DeadEnd(_NO_WAY)]
    for proposal in _proposals(survey, detections, reasons):
        try:
            step = Step(survey, proposal, detections)
            check_reanalysis(step)
            rekeyed = () if proposal.alters_arguments else check_equivalence(step)
            check_published_modules(step, states.unseen_callers)
            for check in _CHECKS:
                check(step)
        except Withheld as reason:
            reasons.append(reason)
            continue
        # Another rewrite would meet the same state, so what is withheld here stays so.
        fix, later = with_moves(step, states, rekeyed)
        notes = (*fix.notes, *notes_on_other_readers(step), *_generator_notes(step))
        fix = fix._replace(notes=tuple(dict.fromkeys(notes)))
        try:
            return _followed_up(start, fix, later, states, step, depth)
        except Withheld as reason:
            if not uncured(step, later):
                reasons.append(
                    Withheld(f"a rewrite would make another block fail, and there {reason}")
                )
    raise max(reasons, key=lambda reason: reason.relevance)


def _proposals(
    survey: Survey, detections: Sequence[Detection], reasons: list[Withheld]
) -> Iterator[Proposal]:
    propose: Fixer = import_module(f"{__package__}.{FIXERS[detections[0].rule]}").propose
    try:
        yield from propose(survey, detections)
    except Withheld as reason:
        reasons.append(reason)


def _followed_up(
    start: Survey, fix: Fix, later: Survey, states: GivenStates, step: Step, depth: int
) -> tuple[Fix, Survey]:
    """A block that took its keys from the old ones now fails in its turn, and is fixed with it."""
    left = uncured(step, later)
    fresh = left or new_detections(start, later, step.roots)
    if not fresh:
        return fix, later
    if not depth or fresh[0].incurable:
        raise Withheld(fresh[0].message)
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


def _generator_notes(step: Step) -> Iterator[str]:
    paths: list[Path] = [path for path in step.proposal.changes if path.name == cdktf.FILE_NAME]
    for path in paths:
        yield from cdktf.override_notes(
            step.before.workspace.file(path).text, step.proposal.changes[path]
        )
