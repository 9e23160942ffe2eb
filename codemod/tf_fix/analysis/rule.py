"""What a rule is, and what it reports."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.findings import Severity
from tf_fix.values.model import Unknown
from tf_fix.workspace.addresses import parse_address, without_keys
from tf_fix.workspace.modules import Declaration


class Detection(NamedTuple):
    """A problem in one instance of a module. Those of one root and address make a finding."""

    severity: Severity
    instance: ModuleInstance
    declaration: Declaration
    node: nodes.Node
    """What to point at."""
    message: str
    label: str = ""
    """Shown under the node."""
    cause: Unknown | None = None
    notes: tuple[str, ...] = ()
    unfixable: str | None = None
    """Why no rewrite is to be tried."""
    rule: str = ""
    """The analysis fills it in."""

    @property
    def address(self) -> str:
        return block_address(self.instance, self.declaration)


class Rule(NamedTuple):
    name: str
    summary: str
    explanation: str
    check: Callable[[ModuleInstance], Iterable[Detection]] | None
    """None for a rule that needs the states, which only a run that fixes has."""
    library_only: bool = False
    stops_plan: bool = False
    """Whether its errors are those of the plan, which a split can resolve."""


def block_address(instance: ModuleInstance, declaration: Declaration) -> str:
    """The full address, without instance keys."""
    address = declaration.address
    if declaration.kind == "import" and (target := declaration.argument("to")):
        address = f"import.{without_keys(parse_address(target))}"
    return f"{without_keys(instance.path)}.{address}" if instance.path else address


def check_rules(names: Iterable[str], rules: Collection[str]) -> None:
    """Raises ValueError for a name that is not one of the rules."""
    for name in names:
        if name not in rules:
            raise ValueError(f"there is no rule {name}. The rules are {', '.join(rules)}")
