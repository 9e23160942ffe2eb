"""Marking again what `terraform_remote_state` has stripped of its sensitivity.

The marks must be exactly the old ones: with one more or one fewer, the plan shows an update.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import reduce
from typing import NamedTuple

from hcl_cst import build, nodes
from tf_fix.values.choices import members_of
from tf_fix.values.contents import is_open
from tf_fix.values.model import SENSITIVE, Choice, Known, Opaque, Value, kind_of
from tf_fix.values.types import MAPPINGS, SEQUENCES


class Marks(NamedTuple):
    """Where in a value the sensitive parts are."""

    whole: bool = False
    attributes: Mapping[str, Marks] = {}
    positions: tuple[Marks, ...] = ()
    """For a tuple whose elements differ."""
    each: Marks | None = None
    is_keyed: bool = False
    """Whether `each` is of a map, and not of a list."""
    is_unsure: bool = False
    """Whether a part comes from a provider or a module that is unavailable."""
    kind: str = ""
    """Of the value's type. Marking the elements turns a map into an object, a list into a tuple."""

    @property
    def any(self) -> bool:
        return self.whole or any(inner.any for inner in self._inner)

    @property
    def may_be_more(self) -> bool:
        return not self.whole and (self.is_unsure or any(m.may_be_more for m in self._inner))

    @property
    def _inner(self) -> list[Marks]:
        return [*self.attributes.values(), *self.positions, *filter(None, [self.each])]


NONE = Marks()
_CONVERSIONS = {"map": "tomap", "list": "tolist"}


def united(all_marks: Iterable[Marks]) -> Marks:
    return reduce(_union, all_marks, NONE)


def _union(one: Marks, other: Marks) -> Marks:
    attributes = {
        name: _union(one.attributes.get(name, NONE), other.attributes.get(name, NONE))
        for name in {**one.attributes, **other.attributes}
    }
    return Marks(
        one.whole or other.whole,
        attributes,
        one.positions or other.positions,
        _union(one.each, other.each) if one.each and other.each else one.each or other.each,
        one.is_keyed or other.is_keyed,
        one.is_unsure or other.is_unsure,
        one.kind or other.kind,
    )


def without_types(marks: Marks) -> Marks:
    return marks._replace(
        attributes={name: without_types(inner) for name, inner in marks.attributes.items()},
        positions=tuple(map(without_types, marks.positions)),
        each=marks.each and without_types(marks.each),
        kind="",
    )


def marks_of(value: Value) -> Marks:
    marks = _marks_in(value)
    is_collection = marks.any and not marks.whole and kind_of(value) in _CONVERSIONS
    return marks._replace(kind=kind_of(value)) if is_collection else marks


def _marks_in(value: Value) -> Marks:
    if value.marks & SENSITIVE:
        return Marks(whole=True)
    if isinstance(value, Choice):
        return united(marks_of(option) for _, option in value.options)
    if isinstance(value, Opaque):
        each = united(map(marks_of, value.members))
        is_keyed = value.type.kind in MAPPINGS
        return Marks(each=each, is_keyed=is_keyed, is_unsure=value.unsupported is not None)
    if isinstance(value, Known) and value.kind in MAPPINGS:
        found = {name: marks_of(part) for name, part in value.data.items()}
        if _are_alike_and_marked(found.values()):
            return Marks(each=united(found.values()), is_keyed=True, is_unsure=is_open(value))
        attributes = {name: marks for name, marks in found.items() if marks != NONE}
        return Marks(attributes=attributes, is_unsure=is_open(value))
    if isinstance(value, Known) and value.kind in SEQUENCES:
        positions = tuple(map(marks_of, members_of(value)))
        differ = any(marks != positions[0] for marks in positions)
        if value.kind != "set" and differ and any(marks.any for marks in positions):
            return Marks(positions=positions)
        return Marks(each=united(positions))
    return NONE


def _are_alike_and_marked(all_marks: Iterable[Marks]) -> bool:
    """Then the keys need not be spelled out, and may follow the variables."""
    listed = list(all_marks)
    return bool(listed) and listed[0].any and all(marks == listed[0] for marks in listed)


def marked_again(value: nodes.Expression, marks: Marks, depth: int = 0) -> nodes.Expression:
    """The type stays too, since an argument that takes any type stores it."""
    marked = _marked(value, marks, depth)
    conversion = None if marks.whole else _CONVERSIONS.get(marks.kind)
    return build.call(conversion, marked) if conversion else marked


def _marked(value: nodes.Expression, marks: Marks, depth: int) -> nodes.Expression:
    if marks.whole:
        return build.call("sensitive", value)
    if marks.each and marks.each.any:
        key, item = (f"{name}{depth or ''}" for name in ("key", "item"))
        inner = marked_again(build.expression(item), marks.each, depth + 1)
        if marks.is_keyed:
            return build.for_expression(key, item, value, inner, build.expression(key))
        return build.for_expression(None, item, value, inner)
    if any(inner.any for inner in marks.positions):
        return build.tuple_of(
            marked_again(build.expression("v[i]", v=value, i=build.literal(index)), inner, depth)
            for index, inner in enumerate(marks.positions)
        )
    overrides = [
        (name, marked_again(build.attribute_of(value, name), inner, depth))
        for name, inner in marks.attributes.items()
        if inner.any
    ]
    return build.call("merge", value, build.object_of(overrides)) if overrides else value
