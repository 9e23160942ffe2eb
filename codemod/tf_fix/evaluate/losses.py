"""Recording the steps at which an unknown spreads, for traces and for fixes."""

from __future__ import annotations

from hcl_cst.nodes import Node
from tf_fix.evaluate.scope import Scope
from tf_fix.values.model import Loss, Unknown, Value

_LONGEST_QUOTE = 60


def lost(value: Value, note: str, node: Node, scope: Scope, *before: Value) -> Value:
    """An unknown, with this step and the values that it was given added to its provenance."""
    if not isinstance(value, Unknown):
        return value
    return value.replace(loss=Loss(note, node, scope, before, value.loss))


def quoted(node: Node) -> str:
    """An expression as a message shows it: on one line, and not too long."""
    text = " ".join(node.text[: 4 * _LONGEST_QUOTE].split())
    return f"`{text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + '...'}`"
