"""Terraform's and OpenTofu's built-in functions, one file for each family."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from tf_fix.evaluate.functions.registry import FUNCTIONS, Function

# Most used first: a family is imported only when those before it lack the name.
FAMILIES = (
    "mappings",
    "sequences",
    "conversions",
    "searches",
    "sets",
    "refining",
    "strings",
    "numbers",
    "formatting",
    "patterns",
    "encodings",
    "networks",
    "files",
    "hashes",
    "times",
)


@cache
def find_function(name: str) -> Function | None:
    for family in FAMILIES:
        if name in FUNCTIONS:
            break
        import_module(f"{__name__}.{family}")
    return FUNCTIONS.get(name)
