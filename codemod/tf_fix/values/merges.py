"""Reading one key of a merge of which some maps are not statically known."""

from __future__ import annotations

from collections.abc import Sequence

from tf_fix.values.choices import any_member, blur, choose, may_hold_unknown
from tf_fix.values.model import EvaluationError, Guard, Guards, Known, Opaque, Value
from tf_fix.values.types import ANY

MOST_LAYERS = 32


def layered(merged: Opaque, mappings: Sequence[Known | Opaque]) -> Opaque:
    """Remember what it was merged from, so that one key is not taken for another."""
    layers = [layer for m in mappings for layer in getattr(m, "layers", None) or [m]]
    return merged.replace(layers=tuple(layers)) if len(layers) <= MOST_LAYERS else merged


def merged_entry(merged: Opaque, name: str, fallback: Value | None = None) -> Value:
    entry = _entry(merged, name, fallback)
    if not merged.unsupported:
        return entry
    # A map that could not be followed may be unknown, and the whole merge with it.
    unsure = Opaque(entry.type, unsupported=merged.unsupported)
    return choose([((), entry), ((), unsure)]) if may_hold_unknown(entry) else unsure


def _entry(merged: Opaque, name: str, fallback: Value | None) -> Value:
    options: list[tuple[Guards, Value]] = []
    absent: Guards = ()
    for layer in reversed(merged.layers):
        if isinstance(layer, Known):
            if name in layer.data:
                return _one_of([*options, (absent, layer.data[name])])
            continue
        listed = layer.type.attributes
        if listed is None or name in listed:
            entry = _unseen_entry(layer, name)
            if listed is not None:
                return _one_of([*options, (absent, entry)])
            has = Guard(("has", layer.symbol, name), True, f"a merged map has the key {name}")
            options.append(((*absent, has), entry))
            absent += (Guard(has.subject, False, f"no later map of the merge has the key {name}"),)
    if fallback is not None:
        options.append((absent, fallback))
    if not options:
        raise EvaluationError(f"there is no attribute or key {name!r}")
    return _one_of(options)


def _unseen_entry(layer: Opaque, name: str) -> Value:
    if layer.members:
        return any_member(layer.members)
    type_ = (layer.type.attributes or {}).get(name) or layer.type.element or ANY
    return Opaque(type_, unsupported=layer.unsupported)


def _one_of(options: Sequence[tuple[Guards, Value]]) -> Value:
    values = [value for _, value in options]
    if len(values) > 1 and not any(map(may_hold_unknown, values)):
        return blur(values)
    return choose(options)
