"""Planning one deployment before and after a rewrite."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from tf_fix.evaluate.plan import World
from tf_fix.fixes.candidates import Unequal
from tf_fix.fixes.checks.candidate import AppliedCandidate
from tf_fix.fixes.checks.outcomes import PlannedObjects, difference
from tf_fix.fixes.checks.synthetic_world import SyntheticWorld
from tf_fix.state.renaming import GivenKeys
from tf_fix.workspace.dependencies import reached_from
from tf_fix.workspace.deployments import CallPath, Deployment, module_tree

_READERS = ("resource", "data", "action", "module", "output")


class Comparison:
    def __init__(self, step: AppliedCandidate, deployment: Deployment) -> None:
        self.step, self.deployment = step, deployment
        tree = module_tree(step.before.workspace, deployment, every_call=True)
        self._paths = list(tree)

    @property
    def reaches_subject(self) -> bool:
        folder = self.step.detections[0].instance.module.folder
        return any(path.module.folder == folder for path in self._paths)

    @cached_property
    def _edited_calls(self) -> frozenset[str]:
        changed = (path for path in self._paths if path.module.folder in self.step.folders)
        return frozenset(path.calls[-1].address for path in changed if path.calls)

    @cached_property
    def _wanted(self) -> dict[Path, list[str]]:
        """By folder, the blocks and locals that the rewrite can have changed."""
        entered = {(c.file.path.parent, c.address) for p in self._given_new_keys for c in p.calls}
        wanted: dict[Path, list[str]] = {}
        for folder, address in dict.fromkeys(self._reached()):
            # Such a call's arguments are meant to differ, so all that is in it is compared instead.
            if (folder, address) not in entered:
                wanted.setdefault(folder, []).append(address)
        return wanted

    @cached_property
    def _given_new_keys(self) -> list[CallPath]:
        """The modules that a re-keyed map is passed to, through, or on to."""
        given = (r.old_key for r in self.step.renamings if isinstance(r.old_key, GivenKeys))
        ends = {f"{call}." for keys in given for call in keys.calls}
        named = ((path, "".join(f"{call.address}." for call in path.calls)) for path in self._paths)
        return [
            path
            for path, name in named
            if name and any(name.startswith(end) or end.startswith(name) for end in ends)
        ]

    def _reached(self) -> Iterator[tuple[Path, str]]:
        step, first = self.step, self.step.detections[0]
        if first.declaration.kind != "import":
            yield first.instance.module.folder, first.declaration.address
        for path in self._given_new_keys:
            yield from ((path.module.folder, b.address) for b in path.module.of_kind(*_READERS))
        modules = {path.calls: path.module for path in self._paths}
        for calls, module in modules.items():
            if module.folder not in step.folders:
                continue
            edited = step.edited(module.folder, self.deployment)
            locals_ = sorted(a for a in edited.addresses if a.startswith("local."))
            yield from ((module.folder, address) for address in (*edited.affected, *locals_))
            # A new output joins the object that a reader of the whole module gets.
            if calls and any(address.startswith("output.") for address in edited.addresses):
                caller = modules[calls[:-1]]
                for block in caller.of_kind(*_READERS):
                    if calls[-1].address in reached_from(caller, block.address):
                        yield caller.folder, block.address

    def outcomes(self, before: World, after: World) -> tuple[PlannedObjects, PlannedObjects]:
        step, deployment = self.step, self.deployment
        old = PlannedObjects(step.before.plan(deployment, before), self._wanted)
        return old, PlannedObjects(step.after.plan(deployment, after), self._wanted, step.renamings)

    def agreed(
        self, world: SyntheticWorld, condition: str, usual: PlannedObjects | None = None
    ) -> tuple[PlannedObjects, PlannedObjects]:
        """Raises FixRejected. `usual` is the old outcome with the inputs as they are."""
        old, new = self.outcomes(world, SyntheticWorld(world.scenario, self.step.renamings))
        if usual and world.scenario.variables:
            # Terraform rejected these inputs already, or the size that they rule out is caught.
            checks = (outcome.failed_conditions["postcondition"] for outcome in (old, new))
            if old.failures > usual.failures or next(checks) < next(checks):
                return old, old
        if found := self.difference(old, new):
            raise Unequal(f"the only rewrite found would change {found} {condition}".rstrip())
        return old, new

    def difference(self, old: PlannedObjects, new: PlannedObjects) -> str | None:
        if found := difference(old, new, self._edited_calls):
            return found
        if not old.failures and new.failing_locals:
            return f"{new.failing_locals[0]} into an error"
        failed = new.failed_conditions.items()
        return next((f"a {k}" for k, count in failed if count > old.failed_conditions[k]), None)
