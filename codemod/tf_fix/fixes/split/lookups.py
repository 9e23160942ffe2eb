"""Data sources that are read during apply, maybe before what they look for is created.

A later root would take such a result from the state, and go on with too little. It is right
only when the later root reads it for itself.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.evaluate.planned import deferral_for
from tf_fix.fixes.candidates import FixRejected
from tf_fix.fixes.split.graph import Graph, Item
from tf_fix.workspace.dependencies import references_of
from tf_fix.workspace.modules import Declaration
from tf_fix.workspace.references import Reference, depends_on, references

# These look nothing up: the result follows from the arguments.
_COMPUTING = frozenset(
    {
        "archive_file",
        "aws_arn",
        "aws_iam_policy_document",
        "cloudinit_config",
        "google_iam_policy",
        "null_data_source",
        "template_cloudinit_config",
        "template_file",
        "tls_public_key",
    }
)


class Named(NamedTuple):
    """Something in a module, and the calls that lead there."""

    calls: tuple[Declaration, ...]
    address: str

    def __str__(self) -> str:
        return ".".join([*(call.address for call in self.calls), self.address])

    @property
    def holder(self) -> str:
        return self.calls[0].address if self.calls else self.address


class Lookups:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._modules = {path.calls: path.module for path in graph.tree}
        self._awaited: dict[Named, set[Named]] = {}

    @cached_property
    def read_again(self) -> frozenset[str]:
        """The root's data sources, and calls with no resources, that each root reads for itself."""
        graph = self._graph
        holders = {resource.holder for resource in self._resources}
        reading = {item.address for item in graph.of_kind("data", "module")} - holders
        looking = {found.holder for found in self._declared("data") if self._is_lookup(found)}
        late = {a for a in reading & looking if not holders.isdisjoint(graph.reached_from([a]))}
        # So must all that only passes the result on.
        passing = reading | {item.address for item in graph.of_kind("local")}
        while more := {a for a in passing - late if not late.isdisjoint(graph.needs[a])}:
            late |= more
        return frozenset(late & reading)

    def check(self, source: Item, attribute: str | None, beside: Iterable[str]) -> None:
        """Raises FixRejected if a value comes from a read that races a resource applied `beside` it."""
        holders = set(beside)
        start = self._named((), source.address, attribute)
        for read in sorted(self._reached(start, through_resources=False), key=str):
            if self._is_lookup(read) and self._is_deferred(read):
                for resource in self._resources:
                    if resource.holder in holders and not self._are_ordered(read, resource):
                        raise FixRejected(
                            f"{read} cannot move with its readers, and is read during apply"
                            f" without waiting for {resource}, so it may find too little"
                        )

    def _declaration(self, named: Named) -> Declaration | None:
        return self._modules[named.calls].declarations.get(named.address)

    def _declared(self, *kinds: str) -> Iterator[Named]:
        for calls, module in self._modules.items():
            yield from (Named(calls, found.address) for found in module.of_kind(*kinds))

    @cached_property
    def _resources(self) -> list[Named]:
        """A module that is not installed counts as one."""
        calls = self._declared("module")
        missing = (c for c in calls if (*c.calls, self._declaration(c)) not in self._modules)
        return [*self._declared("resource"), *missing]

    def _is_lookup(self, named: Named) -> bool:
        found = self._declaration(named)
        return bool(found and found.kind == "data" and found.block.labels[0] not in _COMPUTING)

    def _is_deferred(self, read: Named) -> bool:
        module = self._modules[read.calls]
        calls = [call.address for call in read.calls]
        return any(
            deferral_for(resource)
            for instance in self._graph.plan.instances_of({module.folder})
            if [step.block for step in instance.path] == calls
            for resource in instance.resources(module.declarations[read.address])
        )

    def _are_ordered(self, one: Named, other: Named) -> bool:
        return other in self._awaited_by(one) or one in self._awaited_by(other)

    def _awaited_by(self, named: Named) -> set[Named]:
        if named not in self._awaited:
            self._awaited[named] = self._reached([named], through_resources=True)
        return self._awaited[named]

    def _reached(self, start: Iterable[Named], through_resources: bool) -> set[Named]:
        reached, resources = set(start), set(self._resources)
        pending = list(reached)
        while pending:
            named = pending.pop()
            fresh: set[Named] = set()
            if through_resources:
                fresh.update(self._inputs(named), self._waits_for(named))
            elif named not in resources:
                fresh.update(self._inputs(named))
            pending += fresh - reached
            reached |= fresh
        return reached

    def _inputs(self, named: Named) -> Iterator[Named]:
        calls, (kind, _, name) = named.calls, named.address.partition(".")
        if kind == "var" and calls:
            given = calls[-1].argument(name)
            found = references(given) if given else []
            if repetition := calls[-1].repetition:
                found += references(repetition.value)
            calls = calls[:-1]
        else:
            found = references_of(self._modules[calls], named.address)
        for reference in found:
            if not reference.inside(nodes.Attribute, "depends_on"):
                yield from self._named(calls, reference.address, _attribute_of(reference))

    def _named(
        self, calls: tuple[Declaration, ...], address: str, attribute: str | None
    ) -> list[Named]:
        """For a call, the outputs that are read."""
        call = self._modules[calls].declarations.get(address)
        if call is None or (*calls, call) not in self._modules:
            return [Named(calls, address)]
        outputs = self._modules[*calls, call].of_kind("output")
        return [Named((*calls, call), o.address) for o in outputs if attribute in (None, o.name)]

    def _waits_for(self, named: Named) -> Iterator[Named]:
        """By its own `depends_on`, or that of a call above it."""
        for depth, block in enumerate((*named.calls, self._declaration(named))):
            calls = named.calls[:depth]
            for address in depends_on(block) if block else ():
                yield Named(calls, address)
                inside = (*calls, self._modules[calls].declarations.get(address))
                blocks = (*self._resources, *self._declared("data"))
                yield from (found for found in blocks if found.calls[: depth + 1] == inside)


def _attribute_of(reference: Reference) -> str | None:
    """In `module.m.name` or `module.m[key].name`."""
    parent, grandparent = [None, None, *reference.ancestors][:-3:-1]
    if isinstance(parent, nodes.Index) and parent.source is reference.node:
        parent = grandparent
    return parent.name if isinstance(parent, nodes.GetAttr) else None
