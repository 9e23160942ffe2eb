"""The scopes in which the body of a loop is evaluated, even where its collection is unknown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hcl_cst import nodes
from tf_fix.evaluate.expressions import try_evaluate
from tf_fix.evaluate.repetition import iterate, loop_names
from tf_fix.evaluate.scope import Scope
from tf_fix.values.choices import options_of
from tf_fix.values.model import EvaluationError, Invalid, Known, Opaque, Unknown, Value
from tf_fix.values.types import ANY


def turns_of(
    node: nodes.For, scopes: Sequence[Scope], collections: Sequence[Value], key_name: str
) -> Iterator[Scope]:
    """With one collection for each scope. The key is bound to `key_name`, declared or not."""
    for scope, collection in zip(scopes, collections, strict=True):
        for _, option in options_of(collection):
            for key, item in _pairs(option):
                inner = scope.bind({key_name: key, **loop_names(node, key, item)})
                verdict = node.condition and try_evaluate(node.condition, inner)
                if not (isinstance(verdict, Known) and verdict.data is False):
                    yield inner


def _pairs(collection: Value) -> Sequence[tuple[Value, Value]]:
    if isinstance(collection, Unknown):
        return [(Opaque(), collection.derive(collection.type.element or ANY))]
    try:
        return () if isinstance(collection, Invalid) else iterate(collection)
    except EvaluationError:
        return ()
