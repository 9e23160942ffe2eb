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


def is_binary(amount: Number) -> bool:
    """Whether Terraform's binary fractions hold it exactly."""
    return isinstance(amount, int) or amount.as_integer_ratio()[1].bit_count() == 1
