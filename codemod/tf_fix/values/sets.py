"""Sets: which elements count as one, and in what order they come."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from tf_fix.values.choices import opaque_collection
from tf_fix.values.contents import contents, contents_of
from tf_fix.values.model import Known, Opaque, Record, Unknown, Value
from tf_fix.values.types import MAPPINGS, PRIMITIVES, SEQUENCES, Type, set_of


def set_value(items: Iterable[Value], element: Type) -> Known | Opaque:
    """A set of items that already have the element type."""
    items = tuple(items)
    marks = contents_of(items).marks
    # Opaque elements may be equal and may sort anywhere. Unknown ones never merge.
    if sum(1 for item in items if not _has_certain_unknown(item)) > 1 and any(
        contents(item).opaque and not _has_certain_unknown(item) for item in items
    ):
        return opaque_collection(set_of(element), items).marked(marks)
    distinct = {identity(item) if contents(item).plain else object(): item for item in items}
    return Known("set", tuple(sorted(distinct.values(), key=_rank)), set_of(element), marks)


def _has_certain_unknown(item: Value) -> bool:
    unknown = contents(item).unknown
    return unknown is not None and not unknown.guards


def blurring_unknown(collection: Value) -> Unknown | None:
    """The unknown that hides the length of a set: it may turn out equal to another element."""
    if isinstance(collection, Known) and collection.kind == "set" and len(collection.data) > 1:
        return contents(collection).unknown
    if isinstance(collection, Opaque) and collection.type.kind == "set":
        return contents(collection).unknown
    return None


def identity(item: Value) -> Any:
    """Equal, and hashable, for equal values of one type that are wholly known."""
    if not isinstance(item, Known) or isinstance(item.data, Record):
        return getattr(item, "data", item)
    if item.kind in SEQUENCES:
        return tuple(map(identity, item.data))
    if item.kind in MAPPINGS:
        return tuple((key, identity(item.data[key])) for key in sorted(item.data))
    return item.kind, item.data


def _rank(item: Value) -> tuple[int, str, Any]:
    if not isinstance(item, Known):
        return 2 if _has_certain_unknown(item) else 1, "", 0
    if item.data is None:
        return 3, "", 0
    # Code points sort as UTF-8 bytes do.
    return 0, item.kind, item.data if item.kind in PRIMITIVES else _serialise(item)


def _serialise(item: Value) -> str:
    """The text by which Terraform orders compound elements."""
    if not isinstance(item, Known):
        return "?"
    match item.kind:
        case "null":
            return "~"
        case "bool":
            return "T" if item.data else "F"
        case "number":
            return format(item.data, ".10g")
        case "string":
            return json.dumps(item.data, ensure_ascii=False)
        case "list" | "set":
            return f"[{_terminated(item.data)}]"
        case "tuple":
            return f"<{_terminated(item.data)}>"
        case "object":
            return f"<{_terminated(item.data[key] for key in sorted(item.data))}>"
    entries = (f"{json.dumps(key)}:{_serialise(item.data[key])};" for key in sorted(item.data))
    return f"{{{''.join(entries)}}}"


def _terminated(items: Iterable[Value]) -> str:
    return "".join(f"{_serialise(item)};" for item in items)
