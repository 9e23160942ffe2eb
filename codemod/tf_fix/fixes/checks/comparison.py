"""Planning one deployment before and after a rewrite.

The edited definitions are compared first. What reads them is compared only where they differ.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from tf_fix.analysis.dependencies import ModuleDiff
from tf_fix.analysis.synthetic_world import Scenario, SyntheticWorld
from tf_fix.evaluate.plan import World
from tf_fix.fixes.candidates import Unequal
from tf_fix.fixes.checks.candidate import AppliedCandidate
from tf_fix.fixes.checks.outcomes import PlannedObjects, difference
from tf_fix.state.renaming import GivenKeys
from tf_fix.workspace.dependencies import dependents_of
from tf_fix.workspace.deployments import CallPath, Deployment, module_tree

_READERS = ("resource", "data", "action", "module", "output")


class Comparison:
    def __init__(self, step: AppliedCandidate, deployment: Deployment) -> None:
        self.step, self.deployment = step, deployment
        tree = module_tree(step.before.workspace, deployment, every_call=True)
        self._paths = list(tree)
        self._wanted: dict[bool, dict[Path, list[str]]] = {}
        self._usual_failures: int | None = None

    @property
    def reaches_subject(self) -> bool:
        folder = self.step.detections[0].instance.module.folder
        return any(path.module.folder == folder for path in self._paths)

    @cached_property
    def _edited_calls(self) -> frozenset[str]:
        changed = (path for path in self._paths if path.module.folder in self.step.folders)
        return frozenset(path.calls[-1].address for path in changed if path.calls)

    def _to_compare(self, downstream: bool) -> dict[Path, list[str]]:
        """By folder, the blocks and definitions that the rewrite can have changed."""
        if downstream not in self._wanted:
            entered = {
                (c.file.path.parent, c.address) for p in self._given_new_keys for c in p.calls
            }
            wanted = self._wanted[downstream] = {}
            for folder, address in dict.fromkeys(self._reached(downstream)):
                # Such a call's arguments are meant to differ, so all that is in it is compared instead.
                if (folder, address) not in entered:
                    wanted.setdefault(folder, []).append(address)
        return self._wanted[downstream]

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

    def _reached(self, downstream: bool) -> Iterator[tuple[Path, str]]:
        step, first = self.step, self.step.detections[0]
        if first.declaration.kind != "import":
            yield first.instance.module.folder, first.declaration.address
        for path in self._given_new_keys:
            yield from ((path.module.folder, b.address) for b in path.module.of_kind(*_READERS))
        modules = {path.calls: path.module for path in self._paths}
        for calls, module in modules.items():
            if module.folder not in step.folders:
                continue
            diff = step.edited(module.folder, self.deployment)
            renamed = (r.block for r in step.renamings if r.folder == module.folder)
            reached = diff.addresses | diff.downstream(diff.addresses if downstream else renamed)
            for address in sorted(reached):
                block = module.declarations.get(address)
                if (
                    block.kind in _READERS
                    if block
                    else address in diff.addresses and address.startswith("local.")
                ):
                    yield module.folder, address
                if block and address in diff.addresses and (child := modules.get((*calls, block))):
                    yield from (
                        (child.folder, f"var.{name}")
                        for name in sorted(diff.arguments(address))
                        if name in block.attributes
                    )
            # A new output joins the object that a reader of the whole module gets.
            if calls and any(address.startswith("output.") for address in diff.addresses):
                caller = modules[calls[:-1]]
                readers = ModuleDiff(caller, caller).downstream(
                    dependents_of(caller, calls[-1].address)
                )
                blocks = filter(None, map(caller.declarations.get, sorted(readers)))
                yield from ((caller.folder, b.address) for b in blocks if b.kind in _READERS)

    def outcomes(self, before: World, after: World) -> tuple[PlannedObjects, PlannedObjects]:
        old, new = self._outcomes(before, after, downstream=False)
        if new.has_definitions_of(old) and not self.difference(old, new):
            return old, new
        return self._outcomes(before, after, downstream=True)

    def _outcomes(
        self, before: World, after: World, downstream: bool
    ) -> tuple[PlannedObjects, PlannedObjects]:
        step, deployment, wanted = self.step, self.deployment, self._to_compare(downstream)
        first = step.detections[0]
        folder, subject = first.instance.module.folder, first.declaration.address
        is_touched = step.renamings or subject in step.edited(folder, deployment).addresses
        brief = () if downstream or is_touched else [(folder, subject)]
        old = PlannedObjects(step.before.plan(deployment, before), wanted, (), brief)
        return old, PlannedObjects(
            step.after.plan(deployment, after), wanted, step.renamings, brief
        )

    def agreed(
        self, world: SyntheticWorld, condition: str, usual: Scenario | None = None
    ) -> tuple[PlannedObjects, PlannedObjects]:
        """Raises FixRejected. `usual` has the inputs as they are, and is the same in every call."""
        old, new = self.outcomes(world, SyntheticWorld(world.scenario, self.step.renamings))
        if not (found := self.difference(old, new)):
            return old, new
        if usual and world.scenario.variables:
            # Terraform rejected these inputs already, or the size that they rule out is caught.
            checks = (outcome.failed_conditions["postcondition"] for outcome in (old, new))
            if old.failures > self._failures_under(usual) or next(checks) < next(checks):
                return old, old
        raise Unequal(f"the only rewrite found would change {found} {condition}".rstrip())

    def _failures_under(self, usual: Scenario) -> int:
        if self._usual_failures is None:
            plan = self.step.before.plan(self.deployment, SyntheticWorld(usual))
            self._usual_failures = PlannedObjects(plan, self._to_compare(downstream=True)).failures
        return self._usual_failures

    def difference(self, old: PlannedObjects, new: PlannedObjects) -> str | None:
        if found := difference(old, new, self._edited_calls):
            return found
        if not old.failures and new.failing_locals:
            return f"{new.failing_locals[0]} into an error"
        failed = new.failed_conditions.items()
        return next((f"a {k}" for k, count in failed if count > old.failed_conditions[k]), None)
