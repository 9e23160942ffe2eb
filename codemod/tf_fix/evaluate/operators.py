"""Unary and binary operators, and the conditional's choice between two values."""

from __future__ import annotations

import decimal
import operator
from collections.abc import Callable
from typing import Any

from tf_fix.values import types
from tf_fix.values.choices import choose, distribute, outcomes
from tf_fix.values.contents import contents_of
from tf_fix.values.conversion import convert
from tf_fix.values.equality import equals, symbol_of
from tf_fix.values.model import (
    FALSE,
    TRUE,
    EvaluationError,
    Known,
    Number,
    Opaque,
    Unknown,
    Value,
    boolean,
    is_null,
    null,
    number,
)
from tf_fix.values.refinements import bounds, is_not_null, with_bounds
from tf_fix.values.types import ANY, BOOL, NUMBER, Type

# Terraform's numbers have 512 bits.
_PRECISE = decimal.Context(prec=154, Emax=9999, Emin=-9999)
_ARITHMETIC: dict[str, Callable[[Any, Any], Number]] = {
    "+": _PRECISE.add,
    "-": _PRECISE.subtract,
    "*": _PRECISE.multiply,
    "/": _PRECISE.divide,
    "%": _PRECISE.remainder,
}
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def operand(value: Value, type_: Type) -> Value:
    if is_null(value):
        raise EvaluationError("an operand is null")
    return convert(value, type_)


def _undecided(name: str, type_: Type, *operands: Value) -> Value:
    found = contents_of(operands)
    if found.unknown:
        return found.unknown.derive(type_, not_null=True)
    return Opaque(type_, blind=found.blind, symbol=(name, *map(symbol_of, operands)))


def negate(value: Value) -> Value:
    value = operand(value, BOOL)
    if isinstance(value, Known):
        return boolean(not value.data).marked(value.marks)
    if isinstance(value, Opaque):
        return value.replace(negated=not value.negated)
    return _undecided("!", BOOL, value)


def binary(name: str, left: Value, right: Value) -> Value:
    """Any operator but `&&` and `||`."""
    if name in ("==", "!="):
        result = equals(left, right) if name == "==" else distribute(negate, equals(left, right))
    else:
        left, right = operand(left, NUMBER), operand(right, NUMBER)
        result = _compare(name, left, right) if name in _ORDER else _calculate(name, left, right)
    return result.marked(left.marks | right.marks)


def _calculate(name: str, left: Value, right: Value) -> Value:
    if not (isinstance(left, Known) and isinstance(right, Known)):
        return _undecided(name, NUMBER, left, right)
    try:
        return number(_ARITHMETIC[name](left.data, right.data))
    except ArithmeticError:
        # Terraform has infinities where we have none.
        return Opaque(NUMBER)


def _compare(name: str, left: Value, right: Value) -> Value:
    if isinstance(left, Known) and isinstance(right, Known):
        return boolean(_ORDER[name](left.data, right.data))
    (left_low, left_high), (right_low, right_high) = bounds(left), bounds(right)
    # Ranges decide only when they do not even touch.
    if left_low is not None and right_high is not None and left_low > right_high:
        return boolean(name[0] == ">")
    if left_high is not None and right_low is not None and left_high < right_low:
        return boolean(name[0] == "<")
    bounded = any(bound is not None for bound in (left_low, left_high, right_low, right_high))
    if bounded and isinstance(left, Opaque) != isinstance(right, Opaque):
        left, right = (Opaque(NUMBER) if isinstance(v, Unknown) else v for v in (left, right))
    return _undecided(name, BOOL, left, right)


def logical(name: str, left: Value, right: Value, short_circuits: bool, description: str) -> Value:
    """`&&` or `||`. The description is that of the left side."""
    left, right = operand(left, BOOL), operand(right, BOOL)
    deciding = name == "||"
    marks = left.marks | right.marks
    if not short_circuits and (isinstance(left, Unknown) or isinstance(right, Unknown)):
        return _undecided(name, BOOL, left, right).marked(marks)
    for side, other in ((left, right), (right, left)):
        if isinstance(side, Known):
            if side.data == deciding:
                return boolean(deciding).marked(marks)
            if not isinstance(other, Unknown):
                return other.marked(marks)
    for side, other in ((left, right), (right, left)):
        if isinstance(side, Opaque) and isinstance(other, Unknown):
            if_true, if_false = outcomes(side, description if side is left else "the other operand")
            decides, defers = (if_true, if_false) if deciding else (if_false, if_true)
            unknown = other.derive(BOOL, not_null=True)
            return choose([((decides,), TRUE if deciding else FALSE), ((defers,), unknown)])
    return _undecided(name, BOOL, left, right).marked(marks)


def branch_type(if_true: Value, if_false: Value) -> Type:
    """The type of a conditional's result."""
    for side, other in ((if_true, if_false), (if_false, if_true)):
        if side.type.kind == "any":
            return other.type if is_null(side) else ANY
    return types.unify([if_true.type, if_false.type]) or ANY


def either(condition: Unknown, if_true: Value, if_false: Value, refining: bool) -> Value:
    """The result of a conditional whose condition is unknown."""
    type_ = branch_type(if_true, if_false)
    if not refining:
        return condition.derive(type_)
    if is_null(if_true) and is_null(if_false):
        return null(type_)
    result = condition.derive(type_, is_not_null(if_true) and is_not_null(if_false))
    if if_true.type != if_false.type or not (type_.kind == "number" or type_.element):
        return result
    (true_low, true_high), (false_low, false_high) = bounds(if_true), bounds(if_false)
    low = None if true_low is None or false_low is None else min(true_low, false_low)
    high = None if true_high is None or false_high is None else max(true_high, false_high)
    return with_bounds(result, low, high)
