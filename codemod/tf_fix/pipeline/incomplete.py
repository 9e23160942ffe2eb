"""Fixes that change addresses in a module, which then still fails on the same value.

The user would move resources for nothing: `-target` or a split is needed anyway, and either makes
the whole module plan as it is.
"""

from __future__ import annotations

from tf_fix.findings import Identity
from tf_fix.pipeline.fix_run import FixRun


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


def _causes(run: FixRun, identity: Identity) -> list[tuple[object, ...]]:
    """The root, the instance of a called module, and the attribute that is unknown."""
    rule, root, address = identity
    return [
        (root, found.instance.path, found.cause.origin.address)
        for found in run.original.detections(root, (rule, address))
        if found.cause and found.instance.call
    ]
