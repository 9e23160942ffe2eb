"""What the fixes for `for_each` and `count` share: trying a translation in several styles."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from tf_fix.analysis.analyzer import Analyzer
from tf_fix.analysis.rule import Detection, block_address
from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.evaluate.planned import AnyInputs
from tf_fix.fixes import tidying
from tf_fix.fixes.candidates import Candidate, FixRejected
from tf_fix.fixes.draft import BY_POSITION, Budget, Draft, Style
from tf_fix.fixes.translate.context import Context
from tf_fix.state.renaming import Renaming
from tf_fix.workspace.engine import Engine
from tf_fix.workspace.requirements import choose_engine
from tf_fix.workspace.sources import SourceError

Rewrite = Callable[[Context], Sequence[Renaming]]
"""Puts its edits in the site's draft. Raises Untranslatable."""


class Way(NamedTuple):
    strategy: str
    rewrite: Rewrite
    style: Style = Style()
    may_be_partial: bool = False


def attempts(
    analyzer: Analyzer, detections: Sequence[Detection], ways: Sequence[Way]
) -> Iterator[Candidate]:
    """Each way for any values of the root's variables first, and then for today's."""
    block = detections[0].declaration
    assert block.repetition is not None
    engine = _engine_to_suit(analyzer, detections)
    views = [_with_any_inputs(analyzer, detections), [found.instance for found in detections]]
    obstacle, seen, effort = None, [], Budget()
    for way in ways:
        for instances in filter(None, views):
            draft = Draft(engine, block, way.style, effort)
            scopes = [instance.scope for instance in instances]
            site = Context(draft, instances[0].module, block.repetition.value, scopes, owned=True)
            renamings = draft.attempt(partial(way.rewrite, site))
            obstacle = obstacle or draft.obstacle
            changes = None if renamings is None else draft.changes()
            if renamings is None or not changes or (changes, way.may_be_partial) in seen:
                continue
            seen.append((changes, way.may_be_partial))
            yield Candidate(
                "index" if draft.sized else way.strategy,
                "; ".join(draft.steps),
                tidying.tidied(analyzer, changes, instances[0].plan.deployment),
                tuple(draft.notes),
                tuple(renamings),
                goes_by_position=bool(draft.sized) or BY_POSITION in draft.notes,
                is_opt_in=bool(draft.companions) or bool(draft.old_keys),
                may_be_partial=way.may_be_partial,
            )
    if obstacle:
        raise FixRejected(obstacle)


def _engine_to_suit(analyzer: Analyzer, detections: Sequence[Detection]) -> Engine:
    """As old as the module itself, or any root that calls it, allows."""
    module, project = detections[0].instance.module, analyzer.project
    engine = min((found.instance.plan.engine for found in detections), key=lambda e: e.version)
    floors = [found.instance.plan.engine.oldest for found in detections]
    floors.append(choose_engine(engine, False, [module], oldest=False).oldest)
    for root in project.roots_using({module.folder}):
        with suppress(SourceError):
            floors += (deployment.engine.oldest for deployment in project.deployments(root))
    return engine._replace(oldest=min(floors))


def _with_any_inputs(analyzer: Analyzer, detections: Sequence[Detection]) -> list[ModuleInstance]:
    block, folder = detections[0].declaration, detections[0].instance.module.folder
    failing = {(found.instance.plan.deployment.root, found.address) for found in detections}
    deployments = {
        found.instance.plan.deployment.root: found.instance.plan.deployment for found in detections
    }
    return [
        instance
        for root, deployment in deployments.items()
        for instance in analyzer.plan(deployment, AnyInputs()).instances_of({folder})
        if (root, block_address(instance, block)) in failing and instance.expansion(block).failure
    ]
