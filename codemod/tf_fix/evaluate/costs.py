"""Keeping the work that large values cause within the plan's budget."""

from __future__ import annotations

from collections.abc import Iterable

from tf_fix.evaluate.scope import Scope
from tf_fix.values.contents import MOST_PARTS, weight
from tf_fix.values.model import Known, Opaque, Value

_PARTS_IN_A_STEP = 5
_CHARACTERS_IN_A_STEP = 200


def affordable(values: Iterable[Value], scope: Scope, deep: bool = True) -> bool:
    """Pay for going through values: all of each, or only its outermost layer."""
    steps = 0
    for value in values:
        if deep:
            steps += weight(value) // _PARTS_IN_A_STEP
        if isinstance(value, Known) and isinstance(value.data, str | tuple | dict):
            steps += len(value.data) // _CHARACTERS_IN_A_STEP
    return not steps or scope.namespace.plan.spend(steps)


def bounded(value: Value) -> Value:
    """Sharing lets a short expression make a value that is too large to go through."""
    if weight(value) > MOST_PARTS:
        return Opaque(unsupported=f"a value has more than {MOST_PARTS:,} parts")
    return value
