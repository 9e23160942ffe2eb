"""Across modules, each resource still waits for all that it did, and no cycle is new."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.fixes.candidates import FixRejected
from tf_fix.fixes.checks.candidate import AppliedCandidate
from tf_fix.workspace.dependencies import references_of
from tf_fix.workspace.deployments import Deployment, module_tree
from tf_fix.workspace.modules import Declaration, literal_of
from tf_fix.workspace.references import Reference, depends_on, is_resource, references
from tf_fix.workspace.workspace import Workspace

_ENTRY = ""
"""The address of a module's `count`, `for_each` and `depends_on`, which all in it wait for."""


class Vertex(NamedTuple):
    calls: tuple[str, ...]
    address: str

    def __str__(self) -> str:
        return ".".join((*self.calls, self.address))


class Graph:
    """What waits for what, as Terraform sees it: an output is not its whole module."""

    def __init__(self, workspace: Workspace, deployment: Deployment) -> None:
        tree = module_tree(workspace, deployment, every_call=True)
        self.paths = {tuple(call.address for call in path.calls): path for path in tree}
        self._edges: dict[Vertex, list[Vertex]] = {}

    def upstream(self, start: Vertex) -> set[Vertex]:
        reached: set[Vertex] = set()
        pending = [start]
        while pending:
            vertex = pending.pop()
            if vertex not in self._edges:
                self._edges[vertex] = list(self._waited_for(vertex))
            fresh = [found for found in self._edges[vertex] if found not in reached]
            reached.update(fresh)
            pending += fresh
        return reached

    def is_work(self, vertex: Vertex) -> bool:
        """A resource, a data source, or a module that is not in sight."""
        if vertex.address.startswith("module."):
            return (*vertex.calls, vertex.address) not in self.paths
        is_declared = vertex.address in self.paths[vertex.calls].module.declarations
        return (
            is_declared and is_resource(vertex.address) and not vertex.address.startswith("output.")
        )

    def vertices_in(self, calls: tuple[str, ...]) -> Iterator[Vertex]:
        return (Vertex(calls, address) for address in self.paths[calls].module.declarations)

    def _waited_for(self, vertex: Vertex) -> Iterator[Vertex]:
        calls, address = vertex
        path = self.paths[calls]
        if calls and address != _ENTRY:
            yield Vertex(calls, _ENTRY)
        if address == _ENTRY:
            yield from self._of_call(calls, path.calls[-1], ("count", "for_each"))
            yield from (Vertex(calls[:-1], found) for found in depends_on(path.calls[-1]))
            yield from [Vertex(calls[:-1], _ENTRY)] * bool(calls[:-1])
        elif address.startswith("var."):
            names = [address.removeprefix("var.")]
            yield from self._of_call(calls, path.calls[-1], names) if calls else ()
        elif (*calls, address) in self.paths:
            yield from self.vertices_in((*calls, address))
        else:
            yield from self._targets(calls, references_of(path.module, address))
            block = path.module.declarations.get(address)
            yield from (Vertex(calls, found) for found in (depends_on(block) if block else ()))

    def _of_call(
        self, calls: tuple[str, ...], call: Declaration, names: Iterable[str]
    ) -> Iterator[Vertex]:
        for argument in filter(None, map(call.argument, names)):
            yield from self._targets(calls[:-1], references(argument))

    def _targets(self, calls: tuple[str, ...], found: Iterable[Reference]) -> Iterator[Vertex]:
        for reference in found:
            inner, output = (*calls, reference.address), _output_read(reference)
            if inner in self.paths and output:
                yield Vertex(inner, f"output.{output}")
            else:
                yield Vertex(calls, reference.address)


def _output_read(reference: Reference) -> str | None:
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


def check_ordering(step: AppliedCandidate) -> None:
    """Raises FixRejected."""
    for root in step.roots:
        deployment = step.before.project.deployments(root)[0]
        old, new = (Graph(analyzer.workspace, deployment) for analyzer in (step.before, step.after))
        edited = list(_edited_vertices(step, deployment, old))
        for vertex in edited:
            if vertex in new.upstream(vertex) and vertex not in old.upstream(vertex):
                raise FixRejected(f"a rewrite would make {vertex} wait for itself")
        if not any(_lost(old, new, vertex) for vertex in edited):
            continue
        everything = (vertex for calls in old.paths for vertex in old.vertices_in(calls))
        for vertex in filter(old.is_work, everything):
            for lost in sorted(_lost(old, new, vertex)):
                raise FixRejected(f"after a rewrite {vertex} would no longer wait for {lost}")


def _edited_vertices(
    step: AppliedCandidate, deployment: Deployment, graph: Graph
) -> Iterator[Vertex]:
    for calls, path in graph.paths.items():
        is_changed = path.module.folder in step.folders
        for address in step.edited(path.module.folder, deployment).addresses if is_changed else ():
            inner = (*calls, address)
            if inner in graph.paths:
                yield Vertex(inner, _ENTRY)
                yield from (v for v in graph.vertices_in(inner) if v.address.startswith("var."))
            else:
                yield Vertex(calls, address)


def _lost(old: Graph, new: Graph, vertex: Vertex) -> set[Vertex]:
    gone = old.upstream(vertex) - new.upstream(vertex)
    return {v for v in gone if old.is_work(v) and not v.address.startswith("data.")}
