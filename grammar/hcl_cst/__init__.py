"""A lossless syntax tree for HCL: `parse(text).code == text`."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hcl_cst import nodes
from hcl_cst.editing import changes as _changes  # noqa: F401 (implements Node.with_changes)
from hcl_cst.errors import ParseError
from hcl_cst.parser import parse, parse_expression, parse_template

if TYPE_CHECKING:
    from hcl_cst.rewriter import Rewriter

__all__ = [
    "ParseError",
    "Rewriter",
    "nodes",
    "parse",
    "parse_expression",
    "parse_template",
]


def __getattr__(name: str) -> Any:
    """Rewriter imports lark, which a run that parses no block does without."""
    if name == "Rewriter":
        return import_module("hcl_cst.rewriter").Rewriter
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
