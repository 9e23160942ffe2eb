"""Functions on numbers."""

from __future__ import annotations

import math
import string
from collections.abc import Callable
from decimal import Decimal
from functools import reduce
from typing import Any

from tf_fix.evaluate.functions.registry import NotStatic, OverBudget, pure
from tf_fix.evaluate.functions.shapes import integer
from tf_fix.values.arithmetic import MOST_DIGITS, TOO_MANY_DIGITS, calculate, is_binary, is_unsure
from tf_fix.values.conversion import convert
from tf_fix.values.model import EvaluationError, Known, Number
from tf_fix.values.python import from_python
from tf_fix.values.types import ANY, NUMBER, list_of

_LONGEST_RANGE = 1024
_DIGITS = string.digits + string.ascii_lowercase + string.ascii_uppercase


@pure("abs", NUMBER, returns=NUMBER)
def abs_(amount: Number) -> Number:
    return amount.copy_abs() if isinstance(amount, Decimal) else abs(amount)


@pure("ceil", NUMBER, returns=NUMBER)
def ceil(amount: Number) -> int:
    return math.ceil(amount)


@pure("floor", NUMBER, returns=NUMBER)
def floor(amount: Number) -> int:
    return math.floor(amount)


@pure("signum", NUMBER, returns=NUMBER)
def signum(amount: Number) -> int:
    return (integer(amount) > 0) - (amount < 0)


@pure("min", NUMBER, rest=NUMBER, returns=NUMBER)
def min_(*amounts: Number) -> Number:
    return min(amounts)


@pure("max", NUMBER, rest=NUMBER, returns=NUMBER)
def max_(*amounts: Number) -> Number:
    return max(amounts)


def _in_doubles(operation: Callable[[float, float], float], *amounts: Number) -> Number | float:
    try:
        result = operation(*map(float, amounts))
    except OverflowError as error:
        raise OverBudget("a power is too large") from error
    except (ValueError, ZeroDivisionError) as error:
        raise NotStatic from error
    # Go's routines and the C library's can differ in the last digit of an inexact result.
    if not result.is_integer() or abs(result) > 2**53:
        raise NotStatic
    return int(result)


@pure("pow", NUMBER, NUMBER, returns=NUMBER)
def pow_(base: Number, exponent: Number) -> Number | float:
    return _in_doubles(math.pow, base, exponent)


@pure("log", NUMBER, NUMBER, returns=NUMBER)
def log(amount: Number, base: Number) -> Number | float:
    if amount > 0 and base > 0 and base != 1 and max(amount, base) < 2**64:
        result = math.log(amount) / math.log(base)
        # Subnets are sized with ceil(log(n, 2)), which the last digit cannot change here.
        if abs(result - round(result)) > 1e-9 or base == 2:
            return result
    return _in_doubles(lambda x, y: math.log(x) / math.log(y), amount, base)


@pure("parseint", ANY, NUMBER, returns=NUMBER)
def parseint(text: object, radix: Number) -> int:
    base = integer(radix)
    if not isinstance(text, str) or not 2 <= base <= len(_DIGITS):
        raise EvaluationError("parseint takes a string, and a base from 2 to 62")
    digits = text[1:] if text[:1] in ("+", "-") else text
    if len(digits) > MOST_DIGITS:
        raise OverBudget(TOO_MANY_DIGITS)
    places = [_DIGITS.find(d.lower() if base <= 36 and d.isascii() else d, 0, base) for d in digits]
    if not places or -1 in places:
        raise EvaluationError(f"{text!r} is not a number in base {base}")
    amount = reduce(lambda total, place: total * base + place, places)
    return -amount if text[0] == "-" else amount


def _add(first: Number, second: Number) -> Number:
    try:
        return calculate("+", first, second)
    except ArithmeticError as error:
        raise OverBudget(TOO_MANY_DIGITS) from error


@pure("sum", ANY, returns=NUMBER)
def sum_(items: Any) -> Number:
    if not isinstance(items, list) or not items or None in items:
        raise EvaluationError("sum takes a list of numbers that is not empty")
    converted = [convert(from_python(item), NUMBER) for item in items]
    amounts: list[Number] = [amount.data for amount in converted if isinstance(amount, Known)]
    if len(amounts) < len(items):
        raise NotStatic
    total = reduce(_add, amounts)
    if is_unsure(total, *amounts):
        raise NotStatic
    return total


@pure("range", rest=NUMBER, returns=list_of(NUMBER))
def range_(*given: Number) -> list[Number]:
    if not 1 <= len(given) <= 3:
        raise EvaluationError("range takes one, two or three arguments")
    start, end = given[:2] if len(given) > 1 else (0, given[0])
    step = given[2] if len(given) == 3 else -1 if end < start else 1
    if (step < 0 and end > start) or (step >= 0 and end < start):
        raise EvaluationError("the step of range leads away from its end")
    if not (is_binary(start) and is_binary(step)):
        # Terraform adds binary fractions, and their rounding decides where the range stops.
        raise NotStatic
    amounts: list[Number] = []
    while start > end if step < 0 else start < end:
        if len(amounts) == _LONGEST_RANGE:
            raise EvaluationError(f"range gives at most {_LONGEST_RANGE:,} elements")
        amounts.append(start)
        start = _add(start, step)
    return amounts
