"""Merging `inputs`, and what becomes of them on their way to the engine."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from tf_fix.evaluate.functions.json_text import to_json
from tf_fix.evaluate.functions.registry import NotStatic
from tf_fix.values.choices import options_of
from tf_fix.values.contents import contents, contents_of
from tf_fix.values.model import (
    NULL,
    SECRET,
    Choice,
    Invalid,
    Known,
    Opaque,
    Value,
    is_null,
    object_value,
    tuple_value,
)
from tf_fix.values.python import to_python
from tf_fix.values.types import MAPPINGS, SEQUENCES
from tf_fix.workspace.deployments import Input, Typed


class KnownEntries(NamedTuple):
    """What is known of a map."""

    known: Mapping[str, Value] = {}
    is_complete: bool = True
    """False when it may have other keys too."""

    def as_value(self) -> Value:
        if self.is_complete:
            return object_value(self.known)
        unknown = Opaque(members=[_opaque(*self.known.values())])
        return unknown.replace(layers=(Opaque(), object_value(self.known)))


def _opaque(*values: Value) -> Opaque:
    """Terragrunt has every value before the engine starts, so none can be unknown in a plan."""
    return Opaque(marks=contents_of(values).marks & SECRET)


def entries_of(value: Value | None) -> KnownEntries:
    if value is None or is_null(value):
        return KnownEntries()
    if isinstance(value, Known) and value.kind in MAPPINGS:
        return KnownEntries({name: item.marked(value.marks) for name, item in value.data.items()})
    if isinstance(value, Choice):
        return _either([entries_of(o) for _, o in options_of(value) if not isinstance(o, Invalid)])
    entries = KnownEntries(is_complete=False)
    for layer in value.layers if isinstance(value, Opaque) else ():
        entries = merged(entries, entries_of(layer), deep=False)
    return entries


def _either(options: list[KnownEntries]) -> KnownEntries:
    known = {}
    for name in dict.fromkeys(name for option in options for name in option.known):
        first, *others = found = [o.known[name] for o in options if name in o.known]
        is_shared = len(found) == len(options) and all(other is first for other in others)
        known[name] = first if is_shared else _opaque(*found)
    return KnownEntries(known, all(option.is_complete for option in options))


def merged(parent: KnownEntries, child: KnownEntries, deep: bool) -> KnownEntries:
    known = dict(parent.known)
    if not child.is_complete:
        known = {name: _opaque(value) for name, value in known.items()}
    for name, value in child.known.items():
        if deep and (name in parent.known or not parent.is_complete):
            value = _deeply_merged(parent.known.get(name, Opaque()), value)
        known[name] = value
    return KnownEntries(known, parent.is_complete and child.is_complete)


def _deeply_merged(parent: Value, child: Value) -> Value:
    if isinstance(child, Known) and child.kind not in SEQUENCES | MAPPINGS:
        return child
    if not isinstance(parent, Known) or not isinstance(child, Known):
        return _opaque(parent, child)
    if parent.kind in MAPPINGS and child.kind in MAPPINGS:
        return merged(entries_of(parent), entries_of(child), deep=True).as_value()
    if parent.kind in SEQUENCES and child.kind in SEQUENCES:
        return tuple_value([*parent.data, *child.data]).marked(parent.marks | child.marks)
    # Where the kinds differ, Terragrunt keeps one side or fails, depending on the kinds.
    return child if is_null(parent) else _opaque(parent, child)


def as_input(value: Value) -> Input:
    """A string is passed as it is, and anything else as JSON, which the variable's type reads."""
    if is_null(value):
        return NULL
    if not isinstance(value, Known) or not contents(value).plain:
        return _as_read_back(value)
    try:
        return Typed(value.data if value.kind == "string" else to_json(_escaped(to_python(value))))
    except NotStatic:
        return _opaque(value)


def _escaped(data: Any) -> Any:
    """The engine reads the JSON as HCL. Terragrunt protects `${` in values, though not in keys."""
    if isinstance(data, str):
        return data.replace("$${", "${").replace("${", "$${")
    if isinstance(data, dict):
        return {key: _escaped(item) for key, item in data.items()}
    return list(map(_escaped, data)) if isinstance(data, list) else data


def _as_read_back(value: Value) -> Value:
    """JSON keeps no types: a set comes back as a tuple, and a string may be read as a list."""
    if not isinstance(value, Known):
        return _opaque(value)
    marks = value.marks & SECRET
    if value.kind in MAPPINGS:
        return object_value({k: _as_read_back(v) for k, v in value.data.items()}).marked(marks)
    if value.kind in SEQUENCES:
        return tuple_value(map(_as_read_back, value.data)).marked(marks)
    if value.kind == "string":
        return value.replace(data=value.data.replace("$${", "${"), marks=marks)
    return NULL if is_null(value) else value.replace(marks=marks)
