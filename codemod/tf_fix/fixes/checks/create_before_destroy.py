"""Instances that go by position must never be created before they are destroyed."""

from __future__ import annotations

from tf_fix.fixes.candidates import FixRejected
from tf_fix.fixes.checks.candidate import AppliedCandidate
from tf_fix.fixes.checks.ordering import Graph, Vertex
from tf_fix.workspace.modules import Declaration, literal_of


def check_positions(step: AppliedCandidate) -> None:
    """Raises FixRejected."""
    first = step.detections[0]
    for root in step.roots if step.candidate.goes_by_position else ():
        graph = Graph(step.after.workspace, step.before.project.deployments(root)[0])
        homes = (
            c for c, p in graph.paths.items() if p.module.folder == first.instance.module.folder
        )
        counted = {Vertex(calls, first.declaration.address) for calls in homes}
        for calls, path in graph.paths.items():
            for block in filter(_creates_first, path.module.of_kind("resource")):
                # Terraform hands the setting on to all that such a resource depends on.
                vertex = Vertex(calls, block.address)
                related = {vertex, *graph.upstream(vertex)}
                if any(f"{found}.".startswith(f"{c}.") for found in related for c in counted):
                    raise FixRejected(
                        f"{vertex} has create_before_destroy, under which elements that shift"
                        " their positions would delete live objects"
                    )


def _creates_first(block: Declaration) -> bool:
    setting = block.lifecycle("create_before_destroy")
    return setting is not None and literal_of(setting.value) not in (False, "false")
