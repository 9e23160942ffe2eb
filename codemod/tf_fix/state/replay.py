"""The `moved` blocks that a configuration already has, and where they leave a state."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tf_fix.state.files import State
from tf_fix.workspace.addresses import Address, parse_address
from tf_fix.workspace.deployments import Deployment, module_tree
from tf_fix.workspace.workspace import Workspace


class Move(NamedTuple):
    source: Address
    target: Address
    calls: tuple[str, ...] = ()
    """The calls that lead to the module that declares it. It holds in all their instances."""

    def leads_from(self, address: Address) -> Address | None:
        """Where it takes an address, if it applies to it."""
        depth, size = len(self.calls), len(self.source)
        outer, inner, rest = address[:depth], address[depth : depth + size], address[depth + size :]
        if tuple(step.block for step in outer) != self.calls or len(inner) != size:
            return None
        last, wanted = inner[-1], self.source[-1]
        if inner[:-1] != self.source[:-1] or last.block != wanted.block:
            return None
        if wanted.key is None and self.target[-1].key is None:
            return (*outer, *self.target[:-1], self.target[-1]._replace(key=last.key), *rest)
        return (*outer, *self.target, *rest) if last.key == wanted.key else None

    def reversed(self) -> Move:
        return self._replace(source=self.target, target=self.source)


def declared_moves(workspace: Workspace, deployment: Deployment) -> Iterator[Move]:
    for path in module_tree(workspace, deployment, every_call=True):
        for block in path.module.of_kind("moved"):
            source, target = block.argument("from"), block.argument("to")
            ends = [parse_address(end) for end in (source, target) if end]
            if len(ends) == 2 and all(ends):
                yield Move(ends[0], ends[1], tuple(call.address for call in path.calls))


def destination(address: Address, moves: Sequence[Move]) -> Address:
    pending = list(moves)
    while move := next((m for m in pending if m.leads_from(address)), None):
        pending.remove(move)
        address = move.leads_from(address) or address
    return address


def replay(state: State, moves: Sequence[Move]) -> State:
    """The state once every move has been applied."""
    moved = {destination(address, moves): stored for address, stored in state.instances.items()}
    return state._replace(instances=moved)
