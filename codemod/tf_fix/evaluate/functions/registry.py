"""How a function is declared, and what all functions do with unknown and opaque arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from tf_fix.values.contents import contents_of
from tf_fix.values.conversion import convert
from tf_fix.values.model import EvaluationError, Known, Opaque, Unknown, Value, is_null
from tf_fix.values.python import from_python, to_python
from tf_fix.values.types import ANY, Type
from tf_fix.workspace.engine import Engine

MOST_ELEMENTS = 100_000
MOST_CHARACTERS = 10_000_000


class Context(Protocol):
    """What a function may ask of the evaluator."""

    @property
    def engine(self) -> Engine: ...

    def readable_path(self, path: str) -> Path:
        """Resolve a path as Terraform would. Raises NotInSight outside the repository."""

    def render(self, template: str, variables: Known) -> Value:
        """Evaluate the text of a template."""

    def impure(self, name: str) -> Value:
        """The string that a function gives only during apply."""


class NotInSight(Exception):
    """Terraform will have the result, but we do not work it out. The result is opaque."""


class OverBudget(NotInSight):
    """Working it out would cost too much. The report says so, with this message."""


class Function(NamedTuple):
    call: Callable[[Context, Sequence[Value]], Value]
    injective: bool = False
    """Whether distinct ids may be assumed to give distinct results."""


FUNCTIONS: dict[str, Function] = {}

_Body = TypeVar("_Body", bound=Callable[..., Any])


def pure(
    name: str,
    *parameters: Type,
    returns: Type | Callable[[Sequence[Value]], Type],
    rest: Type | None = None,
    nullable: bool = False,
    may_return_null: bool = False,
    injective: bool = False,
    with_context: bool = False,
    refine: Callable[[Context, Unknown, Sequence[Value]], Value] | None = None,
) -> Callable[[_Body], _Body]:
    """Declare a function that needs all of its arguments, and gets them as Python data.

    `rest` is the type of any further arguments. `refine` says what Terraform knows of the
    result when an argument holds an unknown. The body raises EvaluationError or NotInSight.
    """

    def register(body: _Body) -> _Body:
        def call(context: Context, given: Sequence[Value]) -> Value:
            extra = len(given) - len(parameters)
            if extra < 0 or (extra and rest is None):
                raise EvaluationError(f"{name} takes {len(parameters)} arguments")
            if not nullable and any(map(is_null, given)):
                raise EvaluationError(f"an argument of {name} is null")
            wanted = (*parameters, *[rest or ANY] * extra)
            arguments = list(map(convert, given, wanted))
            type_ = returns if isinstance(returns, Type) else returns(arguments)
            found = contents_of(arguments)
            if found.unknown:
                unknown = found.unknown.derive(type_, not may_return_null).marked(found.marks)
                return refine(context, unknown, arguments) if refine else unknown
            if found.opaque:
                return Opaque(type_, blind=found.blind, marks=found.marks)
            try:
                result = body(*[context] * with_context, *map(to_python, arguments))
            except NotInSight as reason:
                blind = str(reason) if isinstance(reason, OverBudget) else None
                return Opaque(type_, blind=blind, marks=found.marks)
            return convert(from_python(result), type_).marked(found.marks)

        FUNCTIONS[name] = Function(call, injective)
        return body

    return register


def structural(name: str, least: int = 1, most: int | None = 1) -> Callable[[_Body], _Body]:
    """Declare a function that gets the context and values, which are never a Choice."""

    def register(body: _Body) -> _Body:
        def call(context: Context, given: Sequence[Value]) -> Value:
            if len(given) < least or (most is not None and len(given) > most):
                raise EvaluationError(f"{name} does not take {len(given)} arguments")
            marks = 0
            for argument in given:
                marks |= argument.marks
            try:
                result: Value = body(context, *given)
            except OverBudget as reason:
                result = Opaque(blind=str(reason))
            return result if name == "nonsensitive" else result.marked(marks)

        FUNCTIONS[name] = Function(call, injective=True)
        return body

    return register
