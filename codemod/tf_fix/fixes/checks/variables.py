"""Values of a variable that a rewrite which is right only for today's would get wrong."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tf_fix.fixes.checks.made_up import MadeUp, Scenario
from tf_fix.values.choices import attempt
from tf_fix.values.conversion import convert
from tf_fix.values.model import (
    NULL,
    Invalid,
    Known,
    Value,
    boolean,
    is_null,
    null,
    number,
    object_value,
    string,
    tuple_value,
)
from tf_fix.values.types import Type
from tf_fix.workspace.modules import Module

_COMPARISON = re.compile(r'(?:var\.([\w-]+)|(terraform\.workspace))\s*[=!]=\s*"([^"$\\]+)"')


def words_compared_with(root: Module) -> dict[str, list[str]]:
    """By variable. They lead into the branches that no made-up value would."""
    words: dict[str, list[str]] = {}
    for name, workspace, word in (m for file in root.files for m in _COMPARISON.findall(file.text)):
        words.setdefault(name or workspace, []).append(word)
    return words


def other_values(type_: Type, value: Value, words: Sequence[str]) -> Iterator[Value]:
    candidates: list[Value] = [string(word) for word in dict.fromkeys(words)]
    if is_null(value):
        candidates += [MadeUp(Scenario()).invent(type_, "other"), string("")]
    else:
        candidates += [null(type_), *_variations(value)]
    converted = (attempt(lambda found: convert(found, type_), found) for found in candidates)
    return (found for found in converted if not isinstance(found, Invalid))


def _variations(value: Value) -> Iterator[Value]:
    if not isinstance(value, Known) or value.data is None:
        return
    match value.kind:
        case "bool":
            yield boolean(not value.data)
        case "number":
            yield from (number(amount) for amount in {0, 1, value.data + 1} - {value.data})
        case "string":
            yield from (string(text) for text in ("", "other") if text != value.data)
        case "list" | "tuple" | "set":
            yield from (tuple_value(()), tuple_value([*value.data, *value.data[:1]]))
            yield tuple_value([*value.data, string("other"), string("other")])
            yield tuple_value([*value.data, string("")])
        case "map" | "object":
            yield object_value({})
            for key in sorted(value.data)[:3]:
                yield object_value({**value.data, "other": value.data[key]})
                for other in (NULL, *list(_variations(value.data[key]))[:1]):
                    yield object_value({**value.data, key: other})
