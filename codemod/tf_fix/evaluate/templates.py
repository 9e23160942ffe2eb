"""Strings with interpolations and directives."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from functools import partial

from hcl_cst import nodes
from tf_fix.evaluate.costs import affordable
from tf_fix.evaluate.functions.registry import MOST_CHARACTERS, OUT_OF_STEPS, TOO_MANY_CHARACTERS
from tf_fix.evaluate.losses import quoted
from tf_fix.evaluate.operators import operand
from tf_fix.evaluate.repetition import iterate, loop_names
from tf_fix.evaluate.scope import Evaluate, Scope
from tf_fix.values.choices import attempt, choose, distribute, outcomes
from tf_fix.values.contents import contents_of
from tf_fix.values.model import Known, Opaque, Unknown, Value, string
from tf_fix.values.refinements import with_prefix
from tf_fix.values.types import BOOL, STRING


def evaluate_template(node: nodes.Template, scope: Scope, evaluate: Evaluate) -> Value:
    if (text := node.literal) is not None:
        return string(unicodedata.normalize("NFC", text))
    if (sole := node.sole) is not None:
        return evaluate(sole, scope)
    return _parts(node.parts, scope, evaluate)


def _parts(parts: Sequence[nodes.Node], scope: Scope, evaluate: Evaluate) -> Value:
    return _joined([_part(part, scope, evaluate) for part in parts], scope)


def _joined(pieces: Sequence[Value], scope: Scope) -> Value:
    text = distribute(_join, *pieces)
    return text if affordable([text], scope) else Opaque(STRING, unsupported=OUT_OF_STEPS)


def _part(part: nodes.Node, scope: Scope, evaluate: Evaluate) -> Value:
    if isinstance(part, nodes.Text):
        return string(part.value)
    if isinstance(part, nodes.Interpolation):
        return evaluate(part.expression, scope)
    if isinstance(part, nodes.TemplateIf):
        return distribute(partial(_if, part, scope, evaluate), evaluate(part.condition, scope))
    assert isinstance(part, nodes.TemplateFor)
    return distribute(partial(_for, part, scope, evaluate), evaluate(part.source, scope))


def _if(part: nodes.TemplateIf, scope: Scope, evaluate: Evaluate, condition: Value) -> Value:
    condition = operand(condition, BOOL)
    if isinstance(condition, Known):
        taken = part.if_true if condition.data else part.if_false
        return _parts(taken, scope, evaluate).marked(condition.marks)
    if isinstance(condition, Unknown):
        return condition.derive(STRING, not_null=True)
    assert isinstance(condition, Opaque)
    branches = (attempt(partial(_parts, b, scope, evaluate)) for b in (part.if_true, part.if_false))
    guards = outcomes(condition, quoted(part.condition))
    return choose(((guard,), branch) for guard, branch in zip(guards, branches, strict=True))


def _for(part: nodes.TemplateFor, scope: Scope, evaluate: Evaluate, source: Value) -> Value:
    if isinstance(source, Unknown):
        return source.derive(STRING)
    pairs = iterate(source)
    if not scope.namespace.plan.spend(len(pairs)):
        return Opaque(STRING, unsupported=OUT_OF_STEPS)
    pieces = [_parts(part.parts, scope.bind(loop_names(part, *pair)), evaluate) for pair in pairs]
    if not isinstance(source, Known):
        pieces.insert(0, Opaque(STRING, unsupported=getattr(source, "unsupported", None)))
    return _joined(pieces, scope).marked(source.marks)


def _join(*pieces: Value) -> Value:
    texts = [operand(piece, STRING) for piece in pieces]
    found = contents_of(texts)
    start = ""
    for text in texts:
        if not isinstance(text, Known):
            if not found.unknown:
                return Opaque(STRING, unsupported=found.unsupported, marks=found.marks)
            unknown = found.unknown.derive(STRING).marked(found.marks)
            return with_prefix(unknown, start, continues=text is not found.unknown)
        start += text.data
        if len(start) > MOST_CHARACTERS:
            return Opaque(STRING, unsupported=TOO_MANY_CHARACTERS)
    return string(unicodedata.normalize("NFC", start)).marked(found.marks)
