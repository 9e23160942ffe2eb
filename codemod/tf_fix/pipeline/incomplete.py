"""Fixes that change addresses in a module, which then still fails on the same value.

The user would move resources for nothing: `-target` or a split is needed anyway, and either makes
the whole module plan as it is.
"""

from __future__ import annotations

from collections.abc import Iterator

from tf_fix.findings import Identity
from tf_fix.pipeline.fix_run import FixRun
from tf_fix.values.contents import contents
from tf_fix.workspace.dependencies import reached_through_locals


def incomplete_fixes(run: FixRun, wanted: list[Identity]) -> dict[Identity, Identity]:
    """For each such finding, one without a fix that has its cause."""
    findings = [run.findings[identity] for identity in wanted if identity not in run.blocked]
    rekeyed = [
        f for f in findings if f.identity in run.accepted and f.fix and not f.fix.keeps_addresses
    ]
    left = [f for f in findings if f.severity == "error" and not f.fix] if rekeyed else []
    stopped = {cause: f.identity for f in left for cause in _causes(run, f.identity)}
    return {
        finding.identity: stopped[cause]
        for finding in (rekeyed if stopped else ())
        for cause in _causes(run, finding.identity)
        if cause in stopped
    }


def _causes(run: FixRun, identity: Identity) -> Iterator[tuple[object, ...]]:
    """The root, the instance of a called module, and the attribute or the input that is unknown."""
    rule, root, address = identity
    for found in run.original.detections(root, (rule, address)):
        instance = found.instance
        if found.cause and instance.call:
            read = reached_through_locals(instance.module, found.node)
            inputs = (a for a in sorted(read) if a.startswith("var."))
            unknown = [name for name in inputs if contents(instance.resolve(name)).unknown]
            yield from ((root, instance.path, a) for a in (found.cause.origin.address, *unknown))
