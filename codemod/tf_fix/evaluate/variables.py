"""What a `variable` block makes of the value that it is given."""

from __future__ import annotations

from collections.abc import Callable

from hcl_cst import ParseError, nodes, parse_expression
from tf_fix.values.choices import distribute
from tf_fix.values.conversion import convert
from tf_fix.values.model import (
    SECRET,
    SENSITIVE,
    EvaluationError,
    Value,
    is_null,
    string,
)
from tf_fix.values.python import from_python
from tf_fix.values.types import ANY, PRIMITIVES, Type
from tf_fix.workspace.deployments import Data, Input, Typed
from tf_fix.workspace.modules import Declaration
from tf_fix.workspace.type_expressions import read_type

Constant = Callable[[nodes.Expression], Value]


class Variable:
    """Shared by all the instances of a module, so that a default is worked out once."""

    def __init__(self, declaration: Declaration, constant: Constant) -> None:
        given = declaration.argument("type")
        self.type: Type = read_type(given, constant) if given else ANY
        self.typed = given is not None
        self.nullable = declaration.literal("nullable") is not False
        self.marks = SENSITIVE | SECRET if declaration.literal("sensitive") is True else 0
        default = declaration.argument("default")
        self.default = None if default is None else convert(constant(default), self.type)

    def accept(self, given: Value | None, refining: bool) -> Value:
        def accept_option(value: Value) -> Value:
            if is_null(value) and not self.nullable and self.default is not None:
                return self.default
            return convert(value, self.type, refining)

        if given is None:
            if self.default is None:
                raise EvaluationError("a required variable has no value")
            return self.default.marked(self.marks)
        return distribute(accept_option, given).marked(self.marks)

    def read_input(self, given: Input, constant: Constant) -> Value:
        if isinstance(given, Value):
            return given
        if isinstance(given, Data):
            return from_python(given.data)
        if not isinstance(given, Typed):
            return constant(given)
        if not self.typed or self.type.kind in PRIMITIVES:
            return string(given.text)
        try:
            return constant(parse_expression(given.text))
        except ParseError as error:
            raise EvaluationError(
                f"the value given with --var is not valid: {error.message}"
            ) from error


def variable_of(declaration: Declaration, constant: Constant) -> Variable:
    # By file, which outlives its module when another file of that module is edited.
    known: dict[tuple[nodes.Block, ...], Variable] = declaration.file.memo.setdefault(Variable, {})
    layers = tuple(declaration.layers)
    if layers not in known:
        known[layers] = Variable(declaration, constant)
    return known[layers]
