"""Arithmetic on known numbers."""

from __future__ import annotations

import decimal
from collections.abc import Callable
from decimal import Decimal

from tf_fix.values.model import Number

MOST_DIGITS = 500
TOO_MANY_DIGITS = f"a number has more than {MOST_DIGITS} digits"

# Terraform's numbers have 512 bits.
_PRECISE = decimal.Context(prec=154, Emax=MOST_DIGITS, Emin=-MOST_DIGITS)
_NEARLY_WHOLE = Decimal("1e-15")
_OPERATIONS: dict[str, Callable[[Number, Number], Decimal]] = {
    "+": _PRECISE.add,
    "-": _PRECISE.subtract,
    "*": _PRECISE.multiply,
    "/": _PRECISE.divide,
    "%": _PRECISE.remainder,
}


def calculate(name: str, left: Number, right: Number) -> Number:
    """Raises ArithmeticError for a division by zero, or a result of too many digits."""
    return _OPERATIONS[name](left, right)


def is_unsure(result: Number, *operands: Number) -> bool:
    """Whether Terraform's binary rounding, or its negative zero, can make the result differ."""
    exact = Decimal(result)
    if exact.is_zero() and exact.is_signed():
        return True
    if all(map(is_binary, operands)):
        return False
    return _PRECISE.subtract(exact, exact.to_integral_value()).copy_abs() < _NEARLY_WHOLE


def is_rounded(amount: Number) -> bool:
    """Whether its last digits come from our arithmetic, and so are not Terraform's."""
    return isinstance(amount, Decimal) and len(amount.as_tuple().digits) > 100


def is_binary(amount: Number) -> bool:
    """Whether Terraform's binary fractions hold it exactly."""
    return isinstance(amount, int) or amount.as_integer_ratio()[1].bit_count() == 1
