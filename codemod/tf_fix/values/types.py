"""Terraform's types, and how two of them find a common one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

PRIMITIVES = frozenset({"string", "number", "bool"})
SEQUENCES = frozenset({"list", "set", "tuple"})
MAPPINGS = frozenset({"map", "object"})


class Type(NamedTuple):
    kind: str
    """any, string, number, bool, list, set, map, tuple or object."""
    element: Type | None = None
    items: tuple[Type, ...] = ()
    attributes: Mapping[str, Type] | None = None
    """None for an object whose attributes are not listed, such as a resource."""
    optional: Mapping[str, Any] | None = None
    """In a constraint: the attributes that may be left out, each with its default Value."""

    def __str__(self) -> str:
        if self.element is not None:
            return f"{self.kind}({self.element})"
        if self.kind == "tuple":
            return f"tuple([{', '.join(map(str, self.items))}])"
        if self.kind == "object":
            if self.attributes is None:
                return "any"
            listed = ", ".join(f"{name} = {type_}" for name, type_ in self.attributes.items())
            return f"object({{ {listed} }})"
        return self.kind

    def parts(self) -> Sequence[Type]:
        if self.element is not None:
            return (self.element,)
        return tuple(self.attributes.values()) if self.attributes else self.items

    def is_exact(self) -> bool:
        """Whether nothing in it is left open."""
        return self not in (ANY, ANY_OBJECT) and all(part.is_exact() for part in self.parts())


ANY = Type("any")
STRING = Type("string")
NUMBER = Type("number")
BOOL = Type("bool")
ANY_OBJECT = Type("object")


def list_of(element: Type) -> Type:
    return Type("list", element)


def set_of(element: Type) -> Type:
    return Type("set", element)


def map_of(element: Type) -> Type:
    return Type("map", element)


def tuple_of(items: Iterable[Type]) -> Type:
    return Type("tuple", items=tuple(items))


def object_of(attributes: Mapping[str, Type]) -> Type:
    return Type("object", attributes=attributes)


def from_json(data: Any) -> Type:
    """Read a type as provider schemas and state files write it."""
    if isinstance(data, str):
        return ANY if data == "dynamic" else Type(data)
    kind, inner = data[:2]
    if kind == "tuple":
        return tuple_of(map(from_json, inner))
    if kind == "object":
        return object_of({name: from_json(part) for name, part in inner.items()})
    return Type(kind, from_json(inner))


def unify(types: Sequence[Type]) -> Type | None:
    """The type that all of `types` convert to, or None. `any` yields to the others."""
    types = [type_ for type_ in types if type_.kind != "any"]
    if not types:
        return ANY
    first = types[0]
    if all(type_ == first for type_ in types):
        return first
    kinds = {type_.kind for type_ in types}
    if kinds <= PRIMITIVES:
        return STRING if "string" in kinds else None
    if kinds <= SEQUENCES:
        if kinds == {"tuple"} and all(len(t.items) == len(first.items) for t in types):
            columns = [unify(column) for column in zip(*(t.items for t in types), strict=True)]
            return None if None in columns else tuple_of(filter(None, columns))
        if kinds == {"set", "tuple"}:
            # The tuples only have to fit: unlike a list, a set keeps its own element type.
            return _collection("set", types) and unify([t for t in types if t.kind == "set"])
        return _collection("set" if kinds == {"set"} else "list", types)
    if kinds <= MAPPINGS:
        if ANY_OBJECT in types:
            return ANY
        shapes = [t.attributes for t in types if t.attributes is not None]
        if kinds == {"object"} and all(shape.keys() == shapes[0].keys() for shape in shapes):
            merged = {name: unify([shape[name] for shape in shapes]) for name in shapes[0]}
            if None in merged.values():
                return None
            return object_of({name: type_ for name, type_ in merged.items() if type_})
        return _collection("map", types)
    return None


def _collection(kind: str, types: Sequence[Type]) -> Type | None:
    element = unify([part for type_ in types for part in type_.parts()])
    return element and Type(kind, element)
