"""Noticing that an argument of `try` or `can` may fail for a value that is not statically known."""

from __future__ import annotations

from tf_fix.evaluate.scope import Scope
from tf_fix.values.choices import may_hold_unknown, options_of
from tf_fix.values.model import Opaque, Value

TRIAL = "?"
"""The name under which a scope holds the trial. A local has its own scope, as it has its own
errors, so what it evaluates is left out."""


class TryScope(Value):
    __slots__ = ("at_risk",)

    def __init__(self) -> None:
        self.marks = 0
        self.at_risk = False


def note_risk(value: Value, scope: Scope, by_key: bool = False) -> None:
    """An opaque value may be null or of any shape, and one that is read by key may lack it."""
    trial = scope.names.get(TRIAL)
    if isinstance(trial, TryScope) and not trial.at_risk:
        trial.at_risk = any(
            isinstance(option, Opaque)
            and (not may_hold_unknown(option) or (by_key and option.type.kind != "list"))
            for _, option in options_of(value)
        )
