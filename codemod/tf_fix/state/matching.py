"""Comparing what the configuration sets with what a state holds."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from tf_fix.evaluate.bodies import nested_names
from tf_fix.evaluate.planned import Section
from tf_fix.evaluate.resources import META_ARGUMENTS, Resource
from tf_fix.state.files import Stored
from tf_fix.values.choices import attempt
from tf_fix.values.model import NULL, Known, Record, Value, elements
from tf_fix.values.types import MAPPINGS, PRIMITIVES, SEQUENCES
from tf_fix.workspace.references import ignored_changes

Verdict = bool | None
"""Equal, different, or None where the configuration does not tell."""


def arguments_of(resource: Resource) -> dict[str, Value]:
    """Those that the plan compares with the state."""
    block, section = resource.declaration, Section.of(resource)
    ignored = ignored_changes(block)
    names = () if "all" in ignored else (*block.attributes, *nested_names(block))
    wanted = (name for name in names if name not in META_ARGUMENTS and name not in ignored)
    return {name: attempt(lambda n=name: section.written(n) or NULL) for name in wanted}


def compare(arguments: dict[str, Value], stored: Stored) -> dict[str, Verdict]:
    shared = arguments.keys() & stored.attributes.keys()
    return {name: _compare(arguments[name], stored.attributes[name]) for name in shared}


def strings_in(value: Value) -> Iterator[str]:
    if isinstance(value, Known) and value.data and not isinstance(value.data, Record):
        if value.kind == "string":
            yield value.data
        elif value.kind not in PRIMITIVES:
            yield from (text for item in elements(value) for text in strings_in(item))


def _compare(value: Value, data: Any) -> Verdict:
    # Where an argument is null, the state holds the provider's default.
    if not isinstance(value, Known) or value.data is None or isinstance(value.data, Record):
        return None
    if value.kind in PRIMITIVES:
        return bool(_normal(value.data) == _normal(data))
    if not value.data:
        return None if not data else False
    if value.kind in MAPPINGS:
        # A single nested block is stored as a list of one.
        data = data[0] if isinstance(data, list) and len(data) == 1 else data
        if not isinstance(data, dict):
            return False
        return _all(_compare(item, data.get(key)) for key, item in value.data.items())
    if value.kind not in SEQUENCES or not isinstance(data, list) or len(data) != len(value.data):
        return False
    if value.kind == "set":
        return _all(_any([_compare(item, other) for other in data]) for item in value.data)
    return _all(map(_compare, value.data, data))


def _normal(data: Any) -> Any:
    """Providers reformat JSON, and turn numbers and bools into strings and back."""
    if isinstance(data, str) and data.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(data)
    return str(data).lower() if isinstance(data, bool) else "" if data is None else str(data)


def _all(verdicts: Iterable[Verdict]) -> Verdict:
    seen = set(verdicts)
    return False if False in seen else True if True in seen else None


def _any(verdicts: list[Verdict]) -> Verdict:
    return True if True in verdicts else None if None in verdicts else False
