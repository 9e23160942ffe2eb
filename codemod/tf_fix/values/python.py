"""Plain Python data to values, and back."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from tf_fix.values.model import (
    NULL,
    EvaluationError,
    Known,
    Value,
    boolean,
    number,
    object_value,
    string,
    tuple_value,
)
from tf_fix.values.types import MAPPINGS, SEQUENCES


def from_python(data: Any) -> Value:
    """Lists become tuples and dicts objects, as in `jsondecode`. A Value passes as it is."""
    match data:
        case str():
            return string(data if data.isascii() else unicodedata.normalize("NFC", data))
        case None:
            return NULL
        case bool():
            return boolean(data)
        case int() | Decimal():
            return number(data)
        case float():
            return number(Decimal(repr(data)))
        case Value():
            return data
        case Mapping():
            return object_value({key: from_python(item) for key, item in data.items()})
    return tuple_value(map(from_python, data))


def to_python(value: Value) -> Any:
    """Lists, and dicts in key order, of str, int, Decimal, bool and None."""
    if not isinstance(value, Known):
        raise EvaluationError("the value is not known")
    if value.kind in SEQUENCES:
        return [to_python(item) for item in value.data]
    if value.kind in MAPPINGS:
        return {key: to_python(value.data[key]) for key in sorted(value.data)}
    return value.data
