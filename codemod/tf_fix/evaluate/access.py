"""Reading an attribute or an element of a value."""

from __future__ import annotations

from tf_fix.values.choices import any_member, distribute, members_of
from tf_fix.values.contents import contents
from tf_fix.values.conversion import convert
from tf_fix.values.equality import symbol_of
from tf_fix.values.merges import merged_entry
from tf_fix.values.model import (
    EvaluationError,
    Known,
    Opaque,
    Unknown,
    Value,
    is_null,
    kind_of,
    string,
)
from tf_fix.values.types import ANY, MAPPINGS, NUMBER, STRING, Type


def attribute(value: Value, name: str) -> Value:
    if isinstance(value, Known) and value.kind in MAPPINGS:
        return _entry(value, name)
    return index(value, string(name))


def index(collection: Value, key: Value) -> Value:
    return distribute(_index, collection, key)


def _entry(mapping: Known, name: str) -> Value:
    found: Value | None = mapping.data.get(name)
    if found is None:
        raise EvaluationError(f"there is no attribute or key {name!r}")
    return found.marked(mapping.marks) if mapping.marks else found


def _index(collection: Value, key: Value) -> Value:
    kind = kind_of(collection)
    if is_null(collection) or is_null(key):
        raise EvaluationError("null cannot be indexed, or be an index")
    if kind not in ("any", "list", "tuple", *MAPPINGS):
        raise EvaluationError(f"a {kind} cannot be indexed")
    if isinstance(key, Unknown) and key.type == ANY and not key.hazy:
        return key.derive(ANY).marked(collection.marks)
    if kind != "any":
        key = convert(key, STRING if kind in MAPPINGS else NUMBER)
    return _element(collection, key).marked(collection.marks | key.marks)


def _element(collection: Value, key: Value) -> Value:
    if isinstance(collection, Unknown):
        found = collection.derive(_element_type(collection.type, key))
        unseen = isinstance(key, Opaque) and collection.type.kind in ("tuple", "object")
        return found.replace(hazy=True) if unseen else found
    if isinstance(key, Unknown):
        element = collection.type.element
        unseen = bool(element and not element.is_exact() and contents(collection).opaque)
        return key.derive(element or ANY).replace(hazy=unseen)
    if isinstance(collection, Known) and isinstance(key, Known):
        if collection.kind in MAPPINGS:
            return _entry(collection, key.data)
        item: Value = collection.data[_position(key, len(collection.data))]
        return item
    if isinstance(collection, Opaque) and collection.layers and isinstance(key, Known):
        return merged_entry(collection, key.data)
    if isinstance(collection, Opaque) and not collection.members:
        symbol = ("[]", collection.symbol, symbol_of(key))
        unsupported = collection.unsupported or getattr(key, "unsupported", None)
        return Opaque(_element_type(collection.type, key), unsupported=unsupported, symbol=symbol)
    return any_member(members_of(collection), getattr(key, "unsupported", None))


def _position(key: Known, length: int) -> int:
    if not isinstance(key.data, int) or not 0 <= key.data < length:
        raise EvaluationError("the index is out of range")
    return key.data


def _element_type(type_: Type, key: Value) -> Type:
    if isinstance(key, Known) and type_.kind == "tuple":
        return type_.items[_position(key, len(type_.items))]
    if isinstance(key, Known) and type_.attributes is not None:
        if key.data not in type_.attributes:
            raise EvaluationError(f"there is no attribute {key.data!r}")
        return type_.attributes[key.data]
    return type_.element or ANY
