"""Checks on arguments that the collection functions share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tf_fix.evaluate.functions.registry import MOST_ELEMENTS, OverBudget
from tf_fix.values.choices import members_of, opaque_collection, some_of
from tf_fix.values.contents import contents_of, is_open
from tf_fix.values.conversion import convert
from tf_fix.values.model import EvaluationError, Known, Opaque, Unknown, Value, is_null, kind_of
from tf_fix.values.types import ANY, NUMBER, Type


def require_kind(value: Value, kinds: Iterable[str]) -> None:
    kind = kind_of(value)
    if is_null(value) or (kind != "any" and kind not in kinds):
        raise EvaluationError(f"a {'null' if is_null(value) else kind} is not allowed here")


def first_unknown(values: Iterable[Value]) -> Unknown | None:
    """The most certain of the values that are unknown as a whole."""
    return contents_of(value for value in values if isinstance(value, Unknown)).unknown


def all_static(values: Sequence[Value]) -> list[Known] | None:
    known = [value for value in values if isinstance(value, Known) and not is_open(value)]
    return known if len(known) == len(values) else None


def first_unsupported(values: Iterable[Value]) -> str | None:
    return next((v.unsupported for v in values if isinstance(v, Opaque) and v.unsupported), None)


def pooled(kind: str, collections: Sequence[Value]) -> Opaque:
    """A collection of unseen size that holds the elements of all of these."""
    members = [member for collection in collections for member in members_of(collection)]
    elements = [collection.type.element for collection in collections]
    element = elements[0] if all(other == elements[0] for other in elements) else None
    return opaque_collection(Type(kind, element or ANY), members, first_unsupported(collections))


def part_of(sequence: Value) -> Opaque:
    """A list of some of the elements, where the source does not show which."""
    whole = pooled("list", [sequence])
    return opaque_collection(whole.type, some_of(members_of(sequence)), whole.unsupported)


def with_unseen_type(result: Unknown, arguments: Iterable[Value]) -> Unknown:
    """For a result whose type follows from arguments that may be opaque."""
    unseen = not result.type.is_exact() and contents_of(arguments).opaque
    return result.replace(hazy=True) if unseen else result


def whole_number(value: Value) -> int:
    amount = convert(value, NUMBER)
    return integer(amount.data if isinstance(amount, Known) else None)


def integer(amount: object) -> int:
    """An argument that Terraform reads into a machine word."""
    if not isinstance(amount, int) or not -(2**63) <= amount < 2**63:
        raise EvaluationError("a whole number is required")
    return amount


def within_budget(size: int) -> None:
    if size > MOST_ELEMENTS:
        raise OverBudget(f"a collection has more than {MOST_ELEMENTS:,} elements")
