"""Converting a value to a type, as variables, arguments and functions do."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal
from functools import partial

from tf_fix.values import types
from tf_fix.values.arithmetic import MOST_DIGITS, TOO_MANY_DIGITS, is_rounded
from tf_fix.values.choices import attempt, distribute, doubted, opaque_collection
from tf_fix.values.contents import is_open
from tf_fix.values.merges import layered, merged_entry
from tf_fix.values.model import (
    NULL,
    EvaluationError,
    Invalid,
    Known,
    Number,
    Opaque,
    Unknown,
    Value,
    boolean,
    is_null,
    list_value,
    map_value,
    null,
    number,
    object_value,
    string,
    tuple_value,
)
from tf_fix.values.refinements import with_bounds
from tf_fix.values.sets import blurring_unknown, set_value
from tf_fix.values.types import (
    ANY,
    ANY_OBJECT,
    MAPPINGS,
    NUMBER,
    PRIMITIVES,
    SEQUENCES,
    STRING,
    Type,
)

_NUMERAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_EXOTIC_NUMERAL = re.compile(r"[+-]?([Ii]nf|[\d.]+[pP][+-]?\d+)", re.ASCII)
_FAMILIES = (PRIMITIVES, SEQUENCES, MAPPINGS)
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


def convert(value: Value, target: Type, refining: bool = True) -> Value:
    """Convert, filling in optional attributes. Engines before 1.6 are not `refining`."""
    if target.kind == "any" or (target.kind == "object" and target.attributes is None):
        return value
    if isinstance(value, Known):
        if value.data is None:
            return null(_plain(target)).marked(value.marks)
        if value.declared is target:
            return value
        return _convert_known(value, target, refining).marked(value.marks)
    if isinstance(value, Unknown):
        return _convert_unknown(value, target, refining)
    if isinstance(value, Opaque):
        return _convert_opaque(value, target, refining)
    return distribute(lambda option: convert(option, target, refining), value)


def parse_number(text: str) -> Value:
    if not _NUMERAL.fullmatch(text):
        if _EXOTIC_NUMERAL.fullmatch(text):
            return Opaque(NUMBER)
        raise EvaluationError("a string is not a number")
    if len(text) > MOST_DIGITS or len(text.lower().partition("e")[2]) > 9:
        return Opaque(NUMBER, unsupported=TOO_MANY_DIGITS)
    return bounded_number(Decimal(text))


def bounded_number(amount: Number) -> Value:
    """A number from the outside, which may be too long to work with."""
    if abs(Decimal(amount).adjusted()) > MOST_DIGITS:
        return Opaque(NUMBER, unsupported=TOO_MANY_DIGITS)
    return number(amount)


def number_text(amount: Number) -> str:
    if isinstance(amount, int):
        return str(amount)
    text = format(amount, "f")
    return text.rstrip("0").rstrip(".") if "." in text else text


def common_type(values: Sequence[Value]) -> Type:
    found = types.unify([value.type for value in values])
    if found is None:
        # An opaque collection may be empty, and then has whatever type is wanted.
        found = types.unify([value.type for value in values if not isinstance(value, Opaque)])
    if found is None:
        raise EvaluationError("the values have no common type")
    return found


def _mismatch(kind: str, target: Type) -> EvaluationError:
    return EvaluationError(f"a {kind} cannot be used as a {target}")


def _plain(target: Type) -> Type:
    """The type that a value has once it meets a constraint."""
    if target.element is not None:
        return Type(target.kind, _plain(target.element))
    if target.attributes:
        return types.object_of({name: _plain(part) for name, part in target.attributes.items()})
    return target


def _convert_known(value: Known, target: Type, refining: bool) -> Value:
    if target.kind in PRIMITIVES:
        return _convert_primitive(value, target)
    if target.kind == "object" and value.kind in MAPPINGS:
        return _to_object(value, target, refining)
    if target.kind == "map" and value.kind in MAPPINGS:
        if is_open(value):
            return Opaque(_plain(target))
        items, element = _convert_elements(list(value.data.values()), value, target, refining)
        return map_value(dict(zip(value.data, items, strict=True)), element)
    if target.kind == "tuple" and value.kind in SEQUENCES and len(value.data) == len(target.items):
        pairs = zip(value.data, target.items, strict=True)
        return tuple_value(convert(item, type_, refining) for item, type_ in pairs)
    if target.kind not in ("list", "set") or value.kind not in SEQUENCES:
        raise _mismatch(value.kind, target)
    items, element = _convert_elements(value.data, value, target, refining)
    if target.kind == "set":
        return set_value(items, element)
    if unknown := blurring_unknown(value):
        return unknown.derive(types.list_of(element))
    return list_value(items, element)


def _convert_primitive(value: Known, target: Type) -> Value:
    match value.kind, target.kind:
        case (kind, wanted) if kind == wanted:
            return value
        case "number", "string":
            return Opaque(STRING) if is_rounded(value.data) else string(number_text(value.data))
        case "bool", "string":
            return string("true" if value.data else "false")
        case "string", "number":
            return parse_number(value.data)
        case "string", "bool" if value.data in _TRUTHS:
            return boolean(_TRUTHS[value.data])
    raise _mismatch(value.kind, target)


def _convert_elements(
    items: Sequence[Value], collection: Known, target: Type, refining: bool
) -> tuple[list[Value], Type]:
    element = target.element or ANY
    converted = [convert(item, element, refining) for item in items]
    if element.is_exact():
        return converted, _plain(element)
    if not converted:
        return [], _plain(element) if element != ANY else collection.type.element or ANY
    element = types.unify([item.type for item in converted]) or _no_common_type(converted)
    return [convert(item, element, refining) for item in converted], element


def _no_common_type(items: Sequence[Value]) -> Type:
    # Our types are rougher than Terraform's where a value is not statically known.
    kinds = {item.kind for item in items if isinstance(item, Known)} - {"any"}
    are_related = any(kinds <= family for family in _FAMILIES)
    if not are_related or all(item.type.is_exact() for item in items):
        raise EvaluationError("the elements have no common type")
    return ANY


def _to_object(value: Known, target: Type, refining: bool) -> Known:
    optional = target.optional or {}
    attributes = {}
    for name, type_ in (target.attributes or {}).items():
        given = value.data.get(name)
        if name in optional and (given is None or is_null(given)):
            given = optional[name]
        elif given is None:
            raise EvaluationError(f"the attribute {name} is required")
        elif isinstance(given, Unknown) and name in optional and not is_null(optional[name]):
            given = given.replace(not_null=refining)
        attributes[name] = convert(given, type_, refining)
    return object_value(attributes)


def _check_kinds(source: Type, target: Type) -> None:
    related = any(source.kind in family and target.kind in family for family in _FAMILIES)
    if source.kind != "any" and (not related or {source.kind, target.kind} == {"bool", "number"}):
        raise _mismatch(source.kind, target)


def _resolved(source: Type, target: Type) -> Type:
    """The target, with an open element type taken from the source."""
    if target.element == ANY and source != ANY_OBJECT:
        return Type(target.kind, types.unify(source.parts()) or ANY)
    return _plain(target)


def _convert_unknown(value: Unknown, target: Type, refining: bool) -> Value:
    source = value.type
    _check_kinds(source, target)
    type_ = _resolved(source, target)
    if type_ == source:
        return value
    result = value.derive(type_, value.not_null)
    if value.hazy and source.kind == "any" and type_.kind == "list":
        return doubted(result, "its type does not tell its length")
    if not refining or target.element is None or source.kind == "any":
        return result
    if source.element is not None:
        low, high = value.low, value.high
    else:
        low = high = len(source.parts())
    return with_bounds(result, min(low or 0, 1) if target.kind == "set" else low, high)


def _convert_opaque(value: Opaque, target: Type, refining: bool) -> Value:
    type_ = _resolved(value.type, target)
    if value.layers and target.attributes is not None:
        unset = dict.fromkeys(target.optional or (), NULL)
        given = {name: merged_entry(value, name, unset.get(name)) for name in target.attributes}
        return _to_object(object_value(given), target, refining).marked(value.marks)
    if target.element is None:
        return value.replace(declared=type_)
    if target.kind == "list" and (unknown := blurring_unknown(value)):
        return unknown.derive(type_)
    if not value.members:
        return value.replace(declared=type_)
    fit = partial(convert, target=target.element, refining=refining)
    members = [m for m in (attempt(fit, m) for m in value.members) if not isinstance(m, Invalid)]
    if type_.element == ANY and all(member.type.is_exact() for member in members):
        type_ = Type(type_.kind, types.unify([member.type for member in members]) or ANY)
    converted = opaque_collection(type_, members, value.unsupported).marked(value.marks)
    if target.kind != "map" or not target.element.is_exact():
        return converted
    layers = [attempt(partial(convert, layer, target, refining)) for layer in value.layers]
    valid = [layer for layer in layers if isinstance(layer, Known | Opaque)]
    return layered(converted, valid) if len(valid) == len(layers) else converted
