"""Finding a module instance again in a plan that assumes something else."""

from __future__ import annotations

from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.evaluate.plan import Plan


def counterpart(instance: ModuleInstance, plan: Plan) -> ModuleInstance | None:
    """The plan is of the same workspace and root. Where keys differ, any instance stands in."""
    if instance.parent is None or instance.call is None:
        return plan.root
    parent = counterpart(instance.parent, plan)
    children = parent.children(instance.call) if parent else []
    same = (child for child in children if child.repeat.key == instance.repeat.key)
    return next(same, children[0] if children else None)
