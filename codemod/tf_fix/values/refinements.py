"""What Terraform knows about an unknown: that it is not null, how it starts, how large it is.

Engines before 1.6 have none of this, so the evaluator strips it there.
"""

from __future__ import annotations

from tf_fix.values.choices import may_hold_unknown
from tf_fix.values.model import (
    Choice,
    Known,
    Number,
    Opaque,
    Record,
    Unknown,
    Value,
    list_value,
    map_value,
    number,
)
from tf_fix.values.sets import blurring_unknown
from tf_fix.values.types import ANY

# Nothing that follows one of these can combine with it into another character.
_SAFE_ENDINGS = frozenset(" \t-_:;/\\,.(){}[]|?!~@#$%^&*+\"'")

# Kinds that have neither a size nor a length to bound.
RANGELESS = ("string", "bool")


def with_prefix(unknown: Unknown, prefix: str, continues: bool = False) -> Unknown:
    """`continues` says that Terraform may know more of the start than the source shows."""
    safe = prefix if prefix[-1:] in _SAFE_ENDINGS else prefix[:-1]
    return unknown.replace(prefix=safe, not_null=True, hazy=continues)


def with_bounds(unknown: Unknown, low: Number | None, high: Number | None) -> Value:
    """Bound a number or a length. Equal bounds can make the value, or its shape, known."""
    if unknown.not_null and low is not None and low == high:
        kind, element = unknown.type.kind, unknown.type.element or ANY
        if kind == "number":
            return number(low).marked(unknown.marks)
        if kind == "list":
            return list_value([unknown.derive(element)] * int(low), element).marked(unknown.marks)
        if kind == "set" and low <= 1:
            return Known("set", (unknown.derive(element),) * int(low), unknown.type, unknown.marks)
        if kind == "map" and low == 0:
            return map_value({}, element).marked(unknown.marks)
    return unknown.replace(low=low, high=high)


def unrefined(value: Value) -> Value:
    """With nothing known of its unknowns but their types."""
    if isinstance(value, Unknown):
        return value.derive(value.type).replace(hazy=value.hazy and not value.type.is_exact())
    if not may_hold_unknown(value):
        return value
    if isinstance(value, Choice):
        return Choice([(guards, unrefined(option)) for guards, option in value.options])
    if isinstance(value, Opaque):
        members, layers = (tuple(map(unrefined, parts)) for parts in (value.members, value.layers))
        return value.replace(members=members, layers=layers)
    if not isinstance(value, Known) or isinstance(value.data, Record):
        return value
    if isinstance(value.data, tuple):
        return value.replace(data=tuple(map(unrefined, value.data)), summary=None)
    return value.replace(data={k: unrefined(item) for k, item in value.data.items()}, summary=None)


def bounds(value: Value) -> tuple[Number | None, Number | None]:
    """The least and the greatest that a number, or a collection's length, can be."""
    if isinstance(value, Unknown):
        is_number = value.type.kind == "number"
        return value.low if is_number else value.low or 0, value.high
    if not isinstance(value, Known) or value.data is None or value.kind in RANGELESS:
        return None, None
    if value.kind == "number":
        return value.data, value.data
    return (0, None) if blurring_unknown(value) else (len(value.data), len(value.data))


def has_unseen_type(value: Value) -> bool:
    """Whether it is an unknown of which Terraform has the type, and we do not."""
    return isinstance(value, Unknown) and value.hazy and value.type.kind == "any"


def is_not_null(value: Value) -> bool:
    if isinstance(value, Unknown):
        return value.not_null
    # An opaque value gets the benefit of the doubt: that can only hide a finding.
    return not isinstance(value, Known) or value.data is not None
