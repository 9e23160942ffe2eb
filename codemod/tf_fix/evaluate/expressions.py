"""Evaluating an expression: one function for each form of syntax."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hcl_cst import nodes
from tf_fix.evaluate import access, operators
from tf_fix.evaluate.calls import evaluate_call
from tf_fix.evaluate.losses import lost, quoted
from tf_fix.evaluate.repetition import evaluate_for, evaluate_object, evaluate_splat
from tf_fix.evaluate.scope import SPLAT_ITEM, Scope
from tf_fix.evaluate.templates import evaluate_template
from tf_fix.values.choices import attempt, choose, distribute, outcomes
from tf_fix.values.conversion import convert
from tf_fix.values.model import (
    NULL,
    SENSITIVE,
    EvaluationError,
    Invalid,
    Known,
    Opaque,
    Unknown,
    Value,
    boolean,
    number,
    string,
    tuple_value,
)
from tf_fix.values.types import BOOL
from tf_fix.workspace.engine import Feature


def evaluate(node: nodes.Expression, scope: Scope) -> Value:
    value = _FORMS[node.__class__](node, scope)
    if value.__class__ is Unknown and not scope.namespace.run.refining:
        return value.derive(value.type)
    return value


def try_evaluate(node: nodes.Expression, scope: Scope) -> Value:
    """The value, or Invalid where Terraform would report an error."""
    return attempt(lambda: evaluate(node, scope))


def _literal(node: nodes.Literal, scope: Scope) -> Value:
    value = node.value
    if value is None:
        return NULL
    return boolean(value) if isinstance(value, bool) else number(value)


def _name(node: nodes.Name, scope: Scope) -> Value:
    value = scope.names.get(node.name)
    if value is None:
        raise EvaluationError(f"{node.name} is not defined here")
    return value


def _get_attr(node: nodes.GetAttr, scope: Scope) -> Value:
    source = node.source
    if isinstance(source, nodes.Name):
        if source.name not in scope.names:
            return scope.namespace.resolve(f"{source.name}.{node.name}")
    elif (
        isinstance(source, nodes.GetAttr)
        and isinstance(root := source.source, nodes.Name)
        and root.name in ("data", "ephemeral", "resource")
        and root.name not in scope.names
    ):
        address = f"{root.name}.{source.name}.{node.name}"
        return scope.namespace.resolve(address.removeprefix("resource."))
    return access.attribute(evaluate(source, scope), node.name)


def _index(node: nodes.Index, scope: Scope) -> Value:
    return access.index(evaluate(node.source, scope), evaluate(node.key, scope))


def _unary(node: nodes.Unary, scope: Scope) -> Value:
    value = evaluate(node.operand, scope)
    if node.operator == "!":
        return distribute(operators.negate, value)
    return distribute(lambda amount: operators.binary("-", number(0), amount), value)


def _binary(node: nodes.Binary, scope: Scope) -> Value:
    # A long chain leans to the left, and is walked without recursion.
    chain = [node]
    while isinstance(left := chain[-1].left, nodes.Binary):
        chain.append(left)
    value = evaluate(left, scope)
    for link in reversed(chain):
        value = _apply(link, value, scope)
    return value


def _apply(node: nodes.Binary, left: Value, scope: Scope) -> Value:
    name = node.operator
    if name not in ("&&", "||"):
        result = distribute(
            lambda a, b: operators.binary(name, a, b), left, evaluate(node.right, scope)
        )
        return lost(result, f"`{name}` cannot be decided for an unknown", node, scope)
    short_circuits = scope.namespace.run.context.engine.has(Feature.SHORT_CIRCUIT)
    if short_circuits and isinstance(left, Known) and left.data is (name == "||"):
        return left
    right = try_evaluate(node.right, scope) if short_circuits else evaluate(node.right, scope)
    if isinstance(right, Invalid):
        if isinstance(left, Known):
            return evaluate(node.right, scope)
        right = boolean(name == "||")
    description = "" if isinstance(left, Known | Unknown) else quoted(node.left)
    return distribute(
        lambda a, b: operators.logical(name, a, b, short_circuits, description), left, right
    )


def _conditional(node: nodes.Conditional, scope: Scope) -> Value:
    run = scope.namespace.run
    condition = evaluate(node.condition, scope)
    if isinstance(condition, Known):
        truth = operators.operand(condition, BOOL)
        taken, other = node.if_true, node.if_false
        if isinstance(truth, Known) and not truth.data:
            taken, other = other, taken
        result = evaluate(taken, scope)
        # The other branch matters only for its type, to which a string never yields.
        if not (isinstance(result, Known) and result.kind == "string"):
            type_ = operators.branch_type(result, try_evaluate(other, scope))
            converted = attempt(lambda: convert(result, type_, run.refining))
            result = result if isinstance(converted, Invalid) else converted
        marking = run.context.engine.has(Feature.SENSITIVE_CONDITIONS)
        return result.marked(condition.marks if marking else condition.marks & ~SENSITIVE)

    if_true, if_false = try_evaluate(node.if_true, scope), try_evaluate(node.if_false, scope)
    type_ = operators.branch_type(if_true, if_false)
    true_result, false_result = (
        attempt(lambda value: convert(value, type_, run.refining), branch)
        for branch in (if_true, if_false)
    )

    def pick(decider: Value) -> Value:
        decider = operators.operand(decider, BOOL)
        if isinstance(decider, Known):
            return true_result if decider.data else false_result
        if isinstance(decider, Unknown):
            sides = (Opaque() if isinstance(v, Invalid) else v for v in (if_true, if_false))
            return distribute(lambda a, b: operators.either(decider, a, b, run.refining), *sides)
        assert isinstance(decider, Opaque)
        if decider.blind:
            return _blinded(choose_between(decider), decider.blind)
        return choose_between(decider)

    def choose_between(decider: Opaque) -> Value:
        holds, fails = outcomes(decider, quoted(node.condition))
        return choose([((holds,), true_result), ((fails,), false_result)])

    return distribute(pick, condition)


def _blinded(value: Value, blind: str) -> Value:
    """Keep the news that the condition could not be followed, among the value's options."""
    return choose([((), value), ((), Opaque(value.type, blind=blind))])


_FORMS: dict[type, Callable[[Any, Scope], Value]] = {
    nodes.Literal: _literal,
    nodes.Name: _name,
    nodes.BareKey: lambda node, scope: string(node.name),
    nodes.Parens: lambda node, scope: evaluate(node.inner, scope),
    nodes.GetAttr: _get_attr,
    nodes.Index: _index,
    nodes.Unary: _unary,
    nodes.Binary: _binary,
    nodes.Conditional: _conditional,
    nodes.Tuple: lambda node, scope: tuple_value([evaluate(item, scope) for item in node.items]),
    nodes.Object: lambda node, scope: evaluate_object(node, scope, evaluate),
    nodes.For: lambda node, scope: evaluate_for(node, scope, evaluate),
    nodes.Splat: lambda node, scope: evaluate_splat(node, scope, evaluate),
    nodes.SplatItem: lambda node, scope: scope.names[SPLAT_ITEM],
    nodes.Template: lambda node, scope: evaluate_template(node, scope, evaluate),
    nodes.Call: lambda node, scope: evaluate_call(node, scope, evaluate),
}
