"""What a value holds, at any depth."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from tf_fix.values.model import Choice, Invalid, Known, Opaque, Record, Unknown, Value
from tf_fix.values.types import MAPPINGS, SEQUENCES

MOST_PARTS = 1_000_000


class Contents(NamedTuple):
    unknown: Unknown | None = None
    """The unknown in it that needs the fewest conditions."""
    opaque: bool = False
    unsupported: str | None = None
    marks: int = 0

    @property
    def plain(self) -> bool:
        """Whether we have all of it."""
        return self.unknown is None and not self.opaque


_PLAIN = Contents()


def contents(value: Value) -> Contents:
    if isinstance(value, Known):
        inner: Contents | None = value.summary
        if inner is None:
            if value.kind in SEQUENCES:
                inner = contents_of(value.data)
            elif isinstance(value.data, Record):
                inner = contents_of(value.data.sample())
            elif value.kind in MAPPINGS:
                inner = contents_of(value.data.values())
            else:
                inner = _PLAIN
            value.summary = inner
        return inner._replace(marks=inner.marks | value.marks) if value.marks else inner
    if isinstance(value, Unknown):
        return Contents(value, marks=value.marks)
    if isinstance(value, Opaque):
        inner = contents_of(value.members)
        return Contents(
            inner.unknown, True, value.unsupported or inner.unsupported, inner.marks | value.marks
        )
    if isinstance(value, Choice):
        return _of_choice(value)
    return _PLAIN


def contents_of(values: Iterable[Value]) -> Contents:
    unknown, opaque, unsupported, marks = _PLAIN
    for value in values:
        found = contents(value)
        if found is _PLAIN:
            continue
        if found.unknown and (unknown is None or len(found.unknown.guards) < len(unknown.guards)):
            unknown = found.unknown
        opaque |= found.opaque
        unsupported = unsupported or found.unsupported
        marks |= found.marks
    return Contents(unknown, opaque, unsupported, marks) if unknown or opaque or marks else _PLAIN


def _of_choice(choice: Choice) -> Contents:
    valid = [(guards, value) for guards, value in choice.options if not isinstance(value, Invalid)]
    whole = contents_of(value for _, value in valid)._replace(opaque=True)
    unknowns = [(guards, contents(value).unknown) for guards, value in valid]
    if whole.unknown is None or all(unknown and not unknown.guards for _, unknown in unknowns):
        return whole
    guarded = [u.replace(guards=(*guards, *u.guards)) for guards, u in unknowns if u]
    return whole._replace(unknown=min(guarded, key=lambda unknown: len(unknown.guards)))


def is_open(value: Value) -> bool:
    """Whether it is a resource whose attributes we cannot list."""
    return isinstance(value, Known) and isinstance(value.data, Record) and not value.data.complete


def weight(value: Value) -> int:
    """How many values it is made of, counting a shared one each time that it occurs."""
    if isinstance(value, Opaque):
        return 1 + sum(map(weight, value.members))
    if isinstance(value, Choice):
        return sum(weight(option) for _, option in value.options)
    if not isinstance(value, Known) or not isinstance(value.data, tuple | dict):
        return 1
    if not value.weight:
        parts = value.data if isinstance(value.data, tuple) else value.data.values()
        value.weight = 1 + sum(map(weight, parts))
    return value.weight
