"""CDK for Terraform writes `cdk.tf.json` anew at each synth, so a fix must go into its source."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

FILE_NAME = "cdk.tf.json"
_LABELS = {"resource": 2, "data": 2, "module": 1}


def override_notes(before: str, after: str) -> Iterator[str]:
    yield f"the next synth overwrites {FILE_NAME}; to make the fix last, add to the stack's code:"
    old, new = (json.loads(text.removeprefix("\ufeff")) for text in (before, after))
    for path, value in _differences(old, new, ()):
        size = _LABELS.get(path[0], -1) + 1
        owner = path[size - 1] if size else "stack"
        key = ".".join(step.replace(".", "\\.") for step in path[size:])
        yield f"{owner}.addOverride({json.dumps(key)}, {json.dumps(value, ensure_ascii=False)})"


def _differences(
    old: Any, new: Any, path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(new, dict) and isinstance(old, dict | None):
        for key in {**(old or {}), **new}:
            yield from _differences((old or {}).get(key), new.get(key), (*path, key))
    elif old != new:
        yield path, new
