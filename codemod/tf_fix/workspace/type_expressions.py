"""Type constraints, as variables declare them."""

from __future__ import annotations

from collections.abc import Callable

from hcl_cst import nodes
from tf_fix.values import types
from tf_fix.values.model import NULL, EvaluationError, Value
from tf_fix.values.types import ANY, Type
from tf_fix.workspace.references import static


def read_type(node: nodes.Expression, constant: Callable[[nodes.Expression], Value]) -> Type:
    """`constant` evaluates the default of an optional attribute."""
    match static(node):
        case nodes.Parens(inner=inner):
            return read_type(inner, constant)
        case nodes.Name(name="any" | "string" | "number" | "bool" as name):
            return Type(name)
        case nodes.Name(name="list" | "map" as name):
            return Type(name, ANY)
        case nodes.Call(name="list" | "set" | "map" as name, arguments=[element]):
            return Type(name, read_type(element, constant))
        case nodes.Call(name="tuple", arguments=[nodes.Tuple(items=items)]):
            return types.tuple_of(read_type(item, constant) for item in items)
        case nodes.Call(name="object", arguments=[nodes.Object(items=entries)]):
            attributes, optional = {}, {}
            for entry in entries:
                key, type_ = entry.literal_key or "", entry.value
                if isinstance(type_, nodes.Call) and type_.name == "optional" and type_.arguments:
                    type_, *default = type_.arguments
                    optional[key] = constant(default[0]) if default else NULL
                attributes[key] = read_type(type_, constant)
            return Type("object", attributes=attributes, optional=optional)
    raise EvaluationError("the type of a variable is not valid")
