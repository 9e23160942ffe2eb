"""One module before and after a rewrite."""

from __future__ import annotations

from functools import cached_property

from tf_fix.workspace.dependencies import direct_dependencies, reached_from
from tf_fix.workspace.modules import Module


class Edited:
    def __init__(self, before: Module, after: Module) -> None:
        self.before, self.after = before, after
        self._reached: dict[str, set[str]] = {}

    @cached_property
    def addresses(self) -> set[str]:
        """The blocks and locals that differ, or that only one of the two has."""
        old, new = _texts(self.before), _texts(self.after)
        return {address for address in {*old, *new} if old.get(address) != new.get(address)}

    @cached_property
    def affected(self) -> list[str]:
        """The blocks that were edited, or that depend on something that was."""
        edited, before = self.addresses, self.before
        blocks = (
            found.address
            for found in before.of_kind("resource", "data", "action", "module", "output")
        )
        return [a for a in blocks if a in edited or not edited.isdisjoint(reached_from(before, a))]

    def reached(self, address: str) -> set[str]:
        """All that an address depends on afterwards. Only what was edited is parsed again."""
        if address not in self._reached:
            reached = self._reached[address] = set[str]()
            pending = [address]
            while pending:
                at = pending.pop()
                fresh = direct_dependencies(self.after if at in self.addresses else self.before, at)
                pending += fresh - reached
                reached |= fresh
        return self._reached[address]


def _texts(module: Module) -> dict[str, str]:
    blocks = {a: "".join(b.text for b in d.layers) for a, d in module.declarations.items()}
    return blocks | {f"local.{name}": local.text for name, local in module.locals.items()}
