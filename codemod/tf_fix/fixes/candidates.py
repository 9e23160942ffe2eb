"""What a kind of rewrite is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tf_fix.analysis.analyzer import Analyzer
from tf_fix.analysis.rule import Detection
from tf_fix.state.renaming import Renaming


class FixRejected(Exception):
    """No safe rewrite was found. The message says why, and holds no secret."""

    relevance = 2
    """Of the reasons against several rewrites, the user is told the most relevant."""


class Unequal(FixRejected):
    """A rewrite would do something else than the original."""

    relevance = 1


class HeldByState(FixRejected):
    """Only what is deployed stands in a rewrite's way, so it is still better than a split."""

    def __str__(self) -> str:
        return f"the fix is withheld: {super().__str__()}"


class DeadEnd(FixRejected):
    """A rewrite did not work, which says nothing that the user could act on."""

    relevance = 0


class Candidate(NamedTuple):
    strategy: str
    summary: str
    changes: Mapping[Path, str]
    notes: tuple[str, ...] = ()
    renamings: tuple[Renaming, ...] = ()
    """The blocks that get new keys."""
    alters_arguments: bool = False
    """Whether it means to change what is deployed, so that old and new are not to be compared."""
    goes_by_position: bool = False
    """Whether one changed element may shift the instances after it."""
    is_opt_in: bool = False
    """Whether only the callers that it edits get new keys."""
    may_be_partial: bool = False
    """Whether it may just clear the way for a second rewrite of the same block."""


Fixer = Callable[[Analyzer, Sequence[Detection]], Iterable[Candidate]]
"""Gives rewrites for all the detections of one rule at one block, best first, as they are asked
for. The first that passes every check is taken. It may raise FixRejected to say why it has no more."""
