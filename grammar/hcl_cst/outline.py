"""Parsing on demand."""

from __future__ import annotations

from hcl_cst.nodes import File
from hcl_cst.parser import parse


def parse_lazily(text: str) -> File:
    return parse(text)
