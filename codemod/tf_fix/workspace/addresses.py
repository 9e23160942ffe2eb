"""Addresses of module and resource instances."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from hcl_cst import build, nodes
from tf_fix.workspace.modules import literal_of
from tf_fix.workspace.references import MODES, static

Key = str | int | None


class Step(NamedTuple):
    block: str
    """`module.m`, `data.t.n` or `t.n`."""
    key: Key = None


Address = tuple[Step, ...]


def key_text(key: Key) -> str:
    return "" if key is None else f"[{build.literal(key).text}]"


def address_text(address: Iterable[Step]) -> str:
    return ".".join(f"{step.block}{key_text(step.key)}" for step in address)


def without_keys(address: Iterable[Step]) -> str:
    return ".".join(step.block for step in address)


def parse_address(node: nodes.Expression) -> Address:
    """Read `module.m["a"].t.n[0]`. A key that is not a literal is left out."""
    parts: list[tuple[str, Key]] = []
    key: Key = None
    node = static(node)
    while isinstance(node, nodes.GetAttr | nodes.Index):
        if isinstance(node, nodes.Index):
            key = literal_of(node.key)
        else:
            parts.append((node.name, key))
            key = None
        node = node.source
    if not isinstance(node, nodes.Name):
        return ()
    parts = [(node.name, None), *reversed(parts)]
    steps = []
    while parts:
        size = 3 if parts[0][0] in MODES else 2
        step, parts = parts[:size], parts[size:]
        steps.append(Step(".".join(name for name, _ in step), step[-1][1]))
    return tuple(steps)
