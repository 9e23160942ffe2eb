"""A published module's other callers get no moved blocks, so they must keep every address."""

from __future__ import annotations

from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.fixes.checks.comparison import Comparison
from tf_fix.fixes.checks.made_up import MadeUp, Scenario
from tf_fix.fixes.checks.step import Step
from tf_fix.fixes.proposal import Withheld
from tf_fix.fixes.translate.companions import is_companion
from tf_fix.project.unseen_callers import UnseenCallers


def check_published_modules(step: Step, callers: UnseenCallers) -> None:
    """Raises Withheld."""
    project = step.before.project
    above = project.repository.leading_to(renaming.folder for renaming in step.stateful_renamings)
    published = set(filter(callers.is_published, above))
    if not published:
        return
    for deployment in (found for root in step.roots for found in project.deployments(root)):
        for instance in step.before.plan(deployment, MadeUp(Scenario())).instances_of(published):
            if _rekeys_a_like_caller(step, instance):
                name = instance.call.address if instance.call else "this"
                raise Withheld(
                    f"{name} is a published module, and new keys would recreate what its other"
                    " callers have deployed"
                )


def _rekeys_a_like_caller(step: Step, instance: ModuleInstance) -> bool:
    """One that passes what this caller does, and none of the inputs that a fix adds."""
    variables = [v for v in instance.module.of_kind("variable") if not is_companion(v)]
    scenario = Scenario(variables={v.name: instance.resolve(v.address) for v in variables})
    alone = instance.run.deployment.of_module(instance.calls, instance.module.folder)
    _, new = Comparison(step, alone).outcomes(MadeUp(scenario), MadeUp(scenario, step.renamings))
    # Where these inputs turn the block off, others may not.
    return bool(new.moved) or not (new.has_renamed_instances or step.proposal.is_opt_in)
