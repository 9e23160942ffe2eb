"""What the things in one module depend on."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from tf_fix.workspace.modules import Declaration, Module
from tf_fix.workspace.references import Reference, depends_on, references, references_in

Reader = tuple[Declaration, Reference]

_DIRECT: WeakKeyDictionary[Module, dict[str, list[Reference]]] = WeakKeyDictionary()
_READERS: WeakKeyDictionary[Module, dict[str, list[Reader]]] = WeakKeyDictionary()


def references_of(module: Module, address: str) -> list[Reference]:
    """The references in the block or the local at an address."""
    known = _DIRECT.setdefault(module, {})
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


def direct_dependencies(module: Module, address: str) -> set[str]:
    declaration = module.declarations.get(address)
    explicit = depends_on(declaration) if declaration else []
    return {*explicit, *(reference.address for reference in references_of(module, address))}


def reached_from(module: Module, address: str, through: tuple[str, ...] = ("",)) -> set[str]:
    """Everything in the module that an address depends on, going on `through` these prefixes."""
    reached: set[str] = set()
    pending = [address]
    while pending:
        fresh = direct_dependencies(module, pending.pop()) - reached
        reached |= fresh
        pending += (found for found in fresh if found.startswith(through))
    return reached


def readers_of(module: Module, address: str) -> list[Reader]:
    """Every reference to an address. This parses the whole module."""
    if module not in _READERS:
        index: dict[str, list[Reader]] = {}
        for declaration in module.everything():
            for reference in references_in(declaration):
                index.setdefault(reference.address, []).append((declaration, reference))
        _READERS[module] = index
    return _READERS[module].get(address, [])
