"""Across modules, each resource still waits for all that it did, and no cycle is new."""

from __future__ import annotations

from tf_fix.analysis.dependencies import Awaited, Graph, Vertex
from tf_fix.fixes.candidates import FixRejected
from tf_fix.fixes.checks.candidate import AppliedCandidate
from tf_fix.fixes.infer_type import may_be_several
from tf_fix.workspace.modules import Declaration
from tf_fix.workspace.references import has_condition


def check_ordering(step: AppliedCandidate) -> None:
    """Raises FixRejected."""
    for root in step.roots:
        deployment = step.before.project.deployments(root)[0]
        old, new = (Graph(analyzer.workspace, deployment) for analyzer in (step.before, step.after))
        edited = list(old.edited_in(new))
        for vertex in edited:
            if vertex in new.upstream(vertex) and vertex not in old.upstream(vertex):
                raise FixRejected(f"a rewrite would make {vertex} wait for itself")
        losing = [vertex for vertex in edited if _lost(old, new, vertex)]
        for vertex in filter(old.is_work, sorted(old.downstream(losing))):
            # It read other parts of the input that held the ids. When it reads is checked apart.
            is_relieved = step.candidate.has_aliases or step.candidate.lifts_read
            if is_relieved and vertex.address.startswith("data."):
                continue
            for lost in sorted(_lost(old, new, vertex)):
                raise FixRejected(f"after a rewrite {vertex} would no longer wait for {lost}")


def _lost(old: Graph, new: Graph, vertex: Vertex) -> set[Vertex]:
    return not_awaited(old, old.awaited(vertex), new.awaited(vertex))


def not_awaited(graph: Graph, wanted: set[Awaited], awaited: set[Awaited]) -> set[Vertex]:
    """The blocks of which an instance is wanted and not awaited, if it may hold something up."""
    lost, some = set(), {one.vertex for one in awaited}
    for vertex, _ in wanted - awaited:
        block = graph.declaration(vertex)
        is_single = block is not None and not may_be_several(block)
        if Awaited(vertex, None) in awaited or (is_single and vertex in some):
            continue
        if block is None or holds_up(block):
            lost.add(vertex)
    return lost


def holds_up(block: Declaration) -> bool:
    """A read changes nothing, but a condition on it keeps what waits for it from being applied."""
    return block.kind != "data" or has_condition(block)
