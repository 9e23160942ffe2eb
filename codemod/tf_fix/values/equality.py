"""The `==` operator."""

from __future__ import annotations

from collections.abc import Hashable

from tf_fix.values.choices import distribute
from tf_fix.values.contents import contents, contents_of
from tf_fix.values.model import (
    FALSE,
    TRUE,
    Known,
    Opaque,
    Record,
    Unknown,
    Value,
    boolean,
    elements,
    is_null,
)
from tf_fix.values.refinements import bounds
from tf_fix.values.types import BOOL, MAPPINGS, PRIMITIVES, Type


def equals(left: Value, right: Value) -> Value:
    """Compare. Marks are the caller's business."""
    return distribute(_equals, left, right)


def symbol_of(value: Value) -> Hashable:
    if isinstance(value, Opaque):
        return value.symbol, value.negated
    if isinstance(value, Known) and (value.kind in PRIMITIVES or value.data is None):
        return value.kind, value.data
    return object()


def _equals(left: Value, right: Value) -> Value:
    if isinstance(right, Unknown) or (isinstance(right, Opaque) and isinstance(left, Known)):
        left, right = right, left
    if isinstance(left, Unknown):
        if isinstance(right, Known) and _rules_out(left, right):
            return FALSE
        undecided = contents_of([left, right]).unknown if isinstance(right, Unknown) else left
        result = (undecided or left).derive(BOOL, not_null=True)
        if isinstance(right, Opaque) and (left.not_null or left.prefix):
            # Its refinements may settle the comparison with a value that we do not see.
            return Opaque(BOOL, blind=right.blind)
        return result
    if isinstance(left, Known) and isinstance(right, Known):
        return _known_equals(left, right)
    symbol = ("==", symbol_of(left), symbol_of(right))
    blinds = (value.blind for value in (left, right) if isinstance(value, Opaque))
    return Opaque(BOOL, blind=next(filter(None, blinds), None), symbol=symbol)


def _may_match(first: Type, second: Type) -> bool:
    if "any" in (first.kind, second.kind):
        return True
    if first.kind != second.kind:
        return False
    if first.kind == "object":
        ours, theirs = first.attributes, second.attributes
        if ours is None or theirs is None:
            return True
        return ours.keys() == theirs.keys() and all(_may_match(ours[k], theirs[k]) for k in ours)
    return len(first.items) == len(second.items) and all(
        map(_may_match, first.parts(), second.parts())
    )


def _rules_out(unknown: Unknown, known: Known) -> bool:
    if is_null(known):
        return unknown.not_null
    if not _may_match(unknown.type, known.type):
        return True
    if known.kind == "string":
        return not known.data.startswith(unknown.prefix)
    if known.kind == "number" or known.type.element is not None:
        least, most = bounds(known)
        too_small = unknown.low is not None and most is not None and most < unknown.low
        return too_small or (unknown.high is not None and (least or 0) > unknown.high)
    return False


def _known_equals(left: Known, right: Known) -> Value:
    if left.kind != right.kind:
        return FALSE
    if left.data is None or left.kind in PRIMITIVES:
        return boolean(left.data == right.data)
    if not _may_match(left.type, right.type):
        return FALSE
    found = contents_of([left, right])
    if left.kind == "set" and found.unknown:
        return found.unknown.derive(BOOL, not_null=True)
    if isinstance(left.data, Record) or isinstance(right.data, Record):
        return Opaque(BOOL)
    if len(left.data) != len(right.data):
        return FALSE
    if left.kind in MAPPINGS and left.data.keys() != right.data.keys():
        return FALSE
    outcomes = list(map(equals, elements(left), elements(right)))
    for outcome in outcomes:
        if not isinstance(outcome, Known):
            # Terraform compares a mapping's entries in no fixed order.
            if left.kind in MAPPINGS and FALSE in outcomes:
                return Opaque(BOOL)
            return outcome
        if not outcome.data:
            return FALSE
    if left.type != right.type and contents(left).plain and contents(right).plain:
        # An empty list(any) differs from an empty list(string), but our `any` is also a guess.
        return Opaque(BOOL)
    return TRUE
