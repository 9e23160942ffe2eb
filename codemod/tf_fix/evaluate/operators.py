"""Unary and binary operators, and the conditional's choice between two values."""

from __future__ import annotations

import operator

from tf_fix.values import types
from tf_fix.values.arithmetic import TOO_MANY_DIGITS, calculate, is_unsure
from tf_fix.values.choices import both, choose, distribute, doubted, outcomes
from tf_fix.values.contents import contents, contents_of
from tf_fix.values.conversion import convert
from tf_fix.values.equality import equals, symbol_of
from tf_fix.values.model import (
    FALSE,
    TRUE,
    EvaluationError,
    Known,
    Opaque,
    Unknown,
    Value,
    boolean,
    is_null,
    null,
    number,
)
from tf_fix.values.refinements import RANGELESS, bounds, is_not_null, with_bounds
from tf_fix.values.types import ANY, ANY_OBJECT, BOOL, NUMBER, Type

_MOSTLY_TUPLE = types.list_of(ANY)
"""The type that we give a `for` or a splat whose length is not statically known."""
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def operand(value: Value, type_: Type) -> Value:
    if is_null(value):
        raise EvaluationError("an operand is null")
    return convert(value, type_)


def _undecided(name: str, type_: Type, *operands: Value) -> Value:
    found = contents_of(operands)
    if found.unknown:
        return found.unknown.derive(type_, not_null=True)
    return Opaque(type_, unsupported=found.unsupported, symbol=(name, *map(symbol_of, operands)))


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
        result = calculate(name, left.data, right.data)
    except ArithmeticError:
        if name == "/" and left.data == right.data == 0:
            raise EvaluationError("zero cannot be divided by zero") from None
        # Terraform has infinities where we have none.
        return Opaque(NUMBER, unsupported=TOO_MANY_DIGITS if right.data else None)
    return Opaque(NUMBER) if is_unsure(result, left.data, right.data) else number(result)


def _compare(name: str, left: Value, right: Value) -> Value:
    if isinstance(left, Known) and isinstance(right, Known):
        return boolean(_ORDER[name](left.data, right.data))
    (left_low, left_high), (right_low, right_high) = bounds(left), bounds(right)
    # Ranges decide only when they do not even touch.
    if left_low is not None and right_high is not None and left_low > right_high:
        return boolean(name[0] == ">")
    if left_high is not None and right_low is not None and left_high < right_low:
        return boolean(name[0] == "<")
    result = _undecided(name, BOOL, left, right)
    if not isinstance(result, Unknown) or not (_has_range(left) and _has_range(right)):
        return result
    if any(isinstance(side, Unknown) and side.hazy for side in (left, right)):
        return Opaque(BOOL)
    if isinstance(left, Opaque) or isinstance(right, Opaque):
        return doubted(result, "the other number is within the range of the unknown one")
    return result


def _has_range(value: Value) -> bool:
    """Whether Terraform may have bounds for a number, or for the length of a collection."""
    if not isinstance(value, Unknown):
        return not is_null(value) and value.type.kind not in RANGELESS
    return value.hazy or bool(value.guards) or value.low is not None or value.high is not None


def logical(name: str, left: Value, right: Value, short_circuits: bool, description: str) -> Value:
    """`&&` or `||`. The description is that of the left side."""
    deciding = name == "||"
    if short_circuits and (is_null(left) or is_null(right)):
        # Where Terraform short-circuits, it takes null for false.
        left, right = (FALSE if is_null(side) else side for side in (left, right))
        if deciding and all(
            getattr(convert(s, BOOL), "data", None) is False for s in (left, right)
        ):
            raise EvaluationError("an operand is null")
    left, right = operand(left, BOOL), operand(right, BOOL)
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
    if short_circuits and isinstance(left, Unknown) and isinstance(right, Unknown):
        # Either one may decide it, if it is known after all.
        guards = both(left.guards, right.guards)
        if guards is None:
            return Opaque(BOOL, marks=marks)
        return left.derive(BOOL, not_null=True).replace(guards=guards).marked(marks)
    return _undecided(name, BOOL, left, right).marked(marks)


def branch_type(if_true: Value, if_false: Value) -> Type:
    """The type of a conditional's result."""
    for side, other in ((if_true, if_false), (if_false, if_true)):
        if side.type.kind == "any":
            return other.type if is_null(side) else ANY
        if isinstance(side, Opaque) and side.type == _MOSTLY_TUPLE and other.type.kind == "set":
            return other.type
    return types.unify([if_true.type, if_false.type]) or ANY


def have_common_type(if_true: Value, if_false: Value) -> bool:
    sides = [if_true.type, if_false.type]
    return ANY_OBJECT in sides or types.unify(sides) is not None


def check_branches(if_true: Value, if_false: Value) -> None:
    """Terraform rejects branches that have no common type, whichever is taken."""
    if not have_common_type(if_true, if_false):
        raise EvaluationError("the branches of a conditional have no common type")


def either(condition: Unknown, if_true: Value, if_false: Value, refining: bool) -> Value:
    """The result of a conditional whose condition is unknown."""
    if refining and is_null(if_true) and is_null(if_false):
        return null(branch_type(if_true, if_false))
    for side, other in ((if_true, if_false), (if_false, if_true)):
        if is_null(other) and other.type == ANY and _type_may_tell_length(side):
            return condition.derive(ANY).replace(hazy=True)
    sides = _typed_like(if_true, if_false), _typed_like(if_false, if_true)
    type_ = branch_type(*sides)
    result = condition.derive(type_, type_ != ANY and all(map(is_not_null, sides)))
    result.hazy = any(map(_type_is_unseen, sides)) and not type_.is_exact() and not type_.element
    result.hazy &= not any(isinstance(s, Unknown) and s.type == ANY and not s.hazy for s in sides)
    result.not_null |= result.hazy and all(map(is_not_null, sides))
    if not refining:
        return result.derive(type_)
    alike = sides[0].type == sides[1].type or any(map(_type_is_unseen, sides))
    if not alike or not (type_.kind in ("number", "any") or type_.element):
        return result
    if any(side.type.kind in ("tuple", "object") or is_null(side) for side in sides):
        return result
    if any(isinstance(s, Opaque) or (isinstance(s, Unknown) and s.hazy) for s in sides):
        return _with_unseen_bounds(result, sides)
    if type_ == ANY:
        return result
    (true_low, true_high), (false_low, false_high) = map(bounds, sides)
    low = None if true_low is None or false_low is None else min(true_low, false_low)
    high = None if true_high is None or false_high is None else max(true_high, false_high)
    return with_bounds(result, low, high)


def _type_may_tell_length(value: Value) -> bool:
    """Whether what we take for a list or a map may be a tuple or an object."""
    return isinstance(value, Opaque) and value.type in (_MOSTLY_TUPLE, types.map_of(ANY))


def _type_is_unseen(value: Value) -> bool:
    if value.type.is_exact():
        return False
    return value.hazy if isinstance(value, Unknown) else contents(value).opaque


def _typed_like(side: Value, other: Value) -> Value:
    """An opaque branch with no type, with the one that the other branch calls for."""
    if not isinstance(side, Opaque) or side.type != ANY:
        return side
    if other.type.kind in ("string", "bool", "number"):
        return side.replace(declared=other.type)
    if isinstance(other, Known) and other.kind in ("tuple", "object") and not other.data:
        return side.replace(declared=Type("list" if other.kind == "tuple" else "map", ANY))
    return side


def _with_unseen_bounds(result: Unknown, sides: tuple[Value, Value]) -> Unknown:
    """Terraform bounds the result by its branches, and knows it if those bounds meet."""
    if any(isinstance(side, Known) and bounds(side) == (0, 0) for side in sides):
        # A size that is not statically known counts as several.
        return result.replace(hazy=True, low=0)
    if not all(map(_has_range, sides)) and not result.type.element:
        return result
    hazy = result.replace(hazy=True)
    if result.type.kind == "map" or any(isinstance(s, Unknown) and not s.guards for s in sides):
        return hazy
    return doubted(hazy, "its two branches differ")
