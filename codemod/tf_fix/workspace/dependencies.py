"""What the things in one module depend on."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from hcl_cst import nodes
from tf_fix.workspace.modules import Declaration, Module, literal_of
from tf_fix.workspace.references import Reference, awaited_by, references, references_in

Reader = tuple[Declaration, Reference]

# Spaces, comments and JSON's escapes of line ends may stand around the dot of a reference.
_GAP = r"(?:\s|\\[nrt]|/\*.*?\*/|(?:#|//)[^\n]*?(?:\n|\\n))*+"
_DOT = rf"{_GAP}\.{_GAP}"

_Vertex = TypeVar("_Vertex")


def references_of(module: Module, address: str) -> list[Reference]:
    """The references in the block or the local at an address."""
    known: dict[str, list[Reference]] = module.memo.setdefault(references_of, {})
    if address not in known:
        local = (
            module.locals.get(address.removeprefix("local."))
            if address.startswith("local.")
            else None
        )
        declaration = module.declarations.get(address)
        known[address] = (
            references(local) if local else references_in(declaration) if declaration else []
        )
    return known[address]


def output_read(reference: Reference) -> str | None:
    """After anything but a literal key, Terraform takes the reference to be to the whole module."""
    node: nodes.Node = reference.node
    for outer in reversed(reference.ancestors[-2:]):
        if isinstance(outer, nodes.GetAttr):
            return outer.name
        if not (isinstance(outer, nodes.Index) and outer.source is node):
            break
        if literal_of(outer.key) is None:
            break
        node = outer
    return None


def waits_of(module: Module, address: str) -> list[Reference]:
    """Its references, and those in its `depends_on`."""
    declaration = module.declarations.get(address)
    return [*references_of(module, address), *(awaited_by(declaration) if declaration else ())]


def direct_dependencies(module: Module, address: str) -> set[str]:
    return {reference.address for reference in waits_of(module, address)}


def reached_from(module: Module, address: str, through: tuple[str, ...] = ("",)) -> set[str]:
    """Everything in the module that an address depends on, going on `through` these prefixes."""

    def onward(found: str) -> Iterable[str]:
        is_passed = found == address or found.startswith(through)
        return direct_dependencies(module, found) if is_passed else ()

    return closure([address], onward)


def reached_through_locals(module: Module, node: nodes.Node) -> set[str]:
    """The addresses that a node reads, directly or through locals."""
    direct = {reference.address for reference in references(node)}
    locals_ = (address for address in direct if address.startswith("local."))
    return direct.union(*(reached_from(module, address, ("local.",)) for address in locals_))


def closure(
    starts: Iterable[_Vertex], edges: Callable[[_Vertex], Iterable[_Vertex]]
) -> set[_Vertex]:
    """All that one or more edges lead to. A start is among them only if edges lead back to it."""
    reached: set[_Vertex] = set()
    pending = list(starts)
    while pending:
        fresh = set(edges(pending.pop())) - reached
        reached |= fresh
        pending += fresh
    return reached


def dependents_of(module: Module, address: str) -> list[str]:
    """At least all the blocks and locals that name an address. Nothing is parsed for this."""
    known: dict[str, list[str]] = module.memo.setdefault(dependents_of, {})
    if address not in known:
        known[address] = _may_mention(address, module.texts.items())
    return known[address]


def readers_of(module: Module, address: str) -> list[Reader]:
    """Every reference to an address, in blocks of any kind."""
    known: dict[str, list[Reader]] = module.memo.setdefault(readers_of, {})
    if address not in known:
        texts = ((d, module.texts.get(d.address) or d.block.text) for d in module.everything())
        blocks = _may_mention(address, texts)
        known[address] = [(b, r) for b in blocks for r in _by_address(module, b).get(address, ())]
    return known[address]


def decides_instances(module: Module, block: Declaration, use: Reference) -> bool:
    """Whether a reference stands in a `count` or a `for_each`, or in a local that one reads."""
    if block.kind != "locals":
        return block.repetition in use.ancestors
    local = next(f"local.{n.name}" for n in use.ancestors if isinstance(n, nodes.Attribute))
    repetitions = filter(None, (found.repetition for found in module.repeated))
    return any(local in reached_through_locals(module, found) for found in repetitions)


def place_of(module: Module, node: nodes.Expression) -> Reader:
    """The block that an expression is written in, and what stands around it there."""
    around: nodes.Node = module.holder_of(node)[1]
    block = next(found for found in module.everything() if around in found.layers)
    ancestors = []
    while around is not node:
        ancestors.append(around)
        around = next(c for c in around.children() if c.start <= node.start and node.end <= c.end)
    return block, Reference("", node, tuple(ancestors))


def _by_address(module: Module, block: Declaration) -> dict[str, list[Reference]]:
    known: dict[Declaration, dict[str, list[Reference]]] = module.memo.setdefault(_by_address, {})
    if block not in known:
        known[block] = {}
        for reference in references_in(block):
            known[block].setdefault(reference.address, []).append(reference)
    return known[block]


def _may_mention(address: str, texts: Iterable[tuple[_Vertex, str]]) -> list[_Vertex]:
    """JSON may spell any letter as an escape."""
    words = address.split(".")
    spelled = re.compile(_DOT.join(map(re.escape, words)) + r"(?![\w-])", re.DOTALL).search
    return [key for key, text in texts if (words[-1] in text and spelled(text)) or "\\u" in text]
