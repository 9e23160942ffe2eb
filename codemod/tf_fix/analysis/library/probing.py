"""Finding calls that break a module, and telling whether it offers a way round them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from tf_fix.analysis.library.calls import (
    LABELS,
    Given,
    Interface,
    Settings,
    SyntheticCall,
    new_attribute,
)
from tf_fix.analysis.library.reach import Repeated, callee, own_blocks, through_call
from tf_fix.analysis.library.slots import Route, Slot, input_type, leaves, slots_of
from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.evaluate.plan import Plan
from tf_fix.evaluate.planned import EmptyState
from tf_fix.values.model import EvaluationError, Unknown
from tf_fix.values.types import Type
from tf_fix.workspace.modules import Module
from tf_fix.workspace.sources import SourceFile
from tf_fix.workspace.workspace import Target

CALLER_FOLDER = ".tf-fix-caller"
"""Below the module's own. It exists only in memory."""
_SETTINGS: dict[str, tuple[Given | bool | int, ...]] = {
    "bool": (True, False),
    "number": (len(LABELS), 1),
    "string": (Given.SAMPLE,),
}


class Fragility(NamedTuple):
    block: Repeated
    slot: Slot
    call: SyntheticCall
    reason: str


class Probe:
    """A module as one call plans it."""

    def __init__(self, library: ModuleInstance, call: SyntheticCall) -> None:
        run = library.plan
        folder = library.module.folder / CALLER_FOLDER
        text = "".join([*call.sources(), call.block("this", "../")])
        module = Module(folder, [SourceFile(folder / "main.tf", text)])
        plan = Plan(run.workspace, run.deployment._replace(inputs={}), EmptyState(), run.facts)
        caller = ModuleInstance(plan, module, Target(folder, editable=True))
        self._called = caller.children(module.calls[0])

    def _instances(self, block: Repeated) -> list[ModuleInstance]:
        instances = self._called
        for call in block.calls:
            instances = [child for parent in instances for child in parent.children(call)]
        return instances

    def failures(self, block: Repeated) -> list[Unknown]:
        found = (instance.expansion(block.declaration) for instance in self._instances(block))
        return [expansion.failure for expansion in found if expansion.failure]

    def sure_failure(self, block: Repeated) -> Unknown | None:
        return next((failure for failure in self.failures(block) if not failure.guards), None)

    def size(self, block: Repeated) -> int | None:
        """The number of its instances. None if it fails, and -1 if that is not statically known."""
        found = [instance.expansion(block.declaration) for instance in self._instances(block)]
        if any(e.invalid or (e.failure and not e.failure.guards) for e in found):
            return None
        return sum(len(e.repeats) for e in found) if all(e.is_static for e in found) else -1


class Library:
    def __init__(self, instance: ModuleInstance, blocks: Sequence[Repeated]) -> None:
        self.instance = instance
        self.blocks = blocks
        self._trials: dict[tuple[str, frozenset[object]], Probe] = {}

    @cached_property
    def interface(self) -> Interface:
        module, types, required = self.instance.module, {}, set()
        reached = {name for block in self.blocks for name in block.inputs}
        for declaration in module.of_kind("variable"):
            is_required = "default" not in declaration.attributes
            if is_required or declaration.name in reached:
                try:
                    types[declaration.name] = input_type(self.instance, declaration)
                except EvaluationError:
                    continue
                required |= {declaration.name} if is_required else set()
        blocks = [*module.of_kind("resource"), *(block.declaration for block in self.blocks)]
        resources = frozenset(b.block.labels[0] for b in blocks if b.kind == "resource")
        return Interface(types, frozenset(required), resources)

    def trial(self, call: SyntheticCall) -> Probe:
        key = call.new, frozenset(call.settings.items())
        if key not in self._trials:
            self._trials[key] = Probe(self.instance, call)
        return self._trials[key]

    def suspects(self) -> Iterator[tuple[Slot, SyntheticCall, Repeated]]:
        """The blocks that a new value may break, found with two trials for each slot."""
        for name, type_ in self.interface.types.items():
            blocks = [block for block in self.blocks if name in block.inputs]
            declaration = self.instance.module.declarations[f"var.{name}"]
            for slot in slots_of(declaration, type_) if blocks else ():
                if (new := new_attribute(slot, self.interface.resource_types)) is None:
                    continue
                self._trials.clear()
                plain = SyntheticCall(self.interface, {slot.route: Given.NEW}, new)
                flags = (route for block in blocks for route in self._knobs(slot, block, "bool"))
                undecided = plain.with_settings(dict.fromkeys(flags, Given.UNSEEN))
                for block in blocks:
                    if self.trial(plain).failures(block) or self.trial(undecided).failures(block):
                        yield slot, plain, block

    def fragilities(self, address: str | None) -> Iterator[Fragility]:
        for slot, plain, block in self.suspects():
            if address not in (None, block.address):
                continue
            call = self._failing_call(plain, block, self._knobs(slot, block, "bool"))
            if call and not self._has_way_round(call, slot, block):
                failure = self.trial(call).sure_failure(block)
                loss = failure.loss if failure else None
                yield Fragility(block, slot, call, loss.note if loss else "")

    @cached_property
    def _leaves(self) -> dict[str, list[tuple[Route, Type]]]:
        return {name: list(leaves(type_, (name,))) for name, type_ in self.interface.types.items()}

    def _leaves_behind(self, block: Repeated) -> Iterator[tuple[Route, Type]]:
        return (leaf for name in sorted(block.inputs) for leaf in self._leaves.get(name, ()))

    def _knobs(self, slot: Slot, block: Repeated, kind: str) -> list[Route]:
        """What a caller can set beside the slot, of one type, that the block may depend on."""
        return [
            route
            for route, type_ in self._leaves_behind(block)
            if type_.kind == kind
            and route != slot.route
            and block.words.issuperset(filter(None, route[1:]))
            and _is_beside(route[:-1] if kind == "string" else route, slot.route)
        ]

    def _failing_call(
        self, plain: SyntheticCall, block: Repeated, flags: list[Route]
    ) -> SyntheticCall | None:
        """One that works with known values. It asks for the block's instances, if any call does."""
        all_on: Settings = dict.fromkeys(flags, True)
        attempts: list[Settings] = [{}, all_on]
        attempts += [{flag: value} for flag in flags for value in (True, False)]
        attempts += [{**all_on, flag: False} for flag in flags]
        idle = None
        for call in map(plain.with_settings, attempts):
            if (size := self._size_if_broken(call, block)) is not None:
                if size:
                    return self._smallest(call, plain, block, size)
                idle = idle or call
        return idle and self._smallest(idle, plain, block, 0)

    def _size_if_broken(self, call: SyntheticCall, block: Repeated) -> int | None:
        if self.trial(call).sure_failure(block) is None:
            return None
        return self.trial(call.with_known_values()).size(block)

    def _smallest(
        self, call: SyntheticCall, plain: SyntheticCall, block: Repeated, size: int
    ) -> SyntheticCall:
        for route in [route for route in call.settings if route not in plain.settings]:
            if self._size_if_broken(smaller := call.without([route]), block) == size:
                call = smaller
        return call

    def _has_way_round(self, call: SyntheticCall, slot: Slot, block: Repeated) -> bool:
        """Whether another call gives, with new values, what this one gives with known ones."""
        wanted = self.trial(call.with_known_values())
        for other in self._variations(call, slot, block):
            trial = self.trial(other)
            if trial.size(block) != wanted.size(block):
                continue
            changed = {route[0] for route, _ in other.settings.items() ^ call.settings.items()}
            affected = (found for found in self.blocks if not changed.isdisjoint(found.inputs))
            # Blocks that still fail have findings of their own.
            if all(trial.size(found) in (None, wanted.size(found)) for found in affected):
                return True
        return False

    def _variations(
        self, call: SyntheticCall, slot: Slot, block: Repeated
    ) -> Iterator[SyntheticCall]:
        companions: dict[Route, Given | bool | int] = {}
        for kind, choices in _SETTINGS.items():
            for route in self._knobs(slot, block, kind):
                yield from (call.with_settings({route: value}) for value in choices)
                if slot.input in str(route[0]) and route[0] != slot.input:
                    companions[route] = choices[0]
        yield call.with_settings(companions)
        own = {route: value for route, value in call.settings.items() if route[0] == slot.input}
        for route, type_ in self._leaves_behind(block):
            if type_.kind == "string" and route[1:] == slot.route[1:] and None in route:
                moved = {(route[0], *old[1:]): value for old, value in own.items()}
                yield call.without(own).with_settings(moved)
                yield call.with_settings(moved)


def fragilities(instance: ModuleInstance, address: str | None = None) -> Iterator[Fragility]:
    """In a root's own blocks, and in those of the local modules that it calls, or at one address."""
    blocks = [*own_blocks(instance.module), *_suspects_below(instance)]
    return Library(instance, blocks).fragilities(address)


def _suspects_below(instance: ModuleInstance) -> Iterator[Repeated]:
    """A block that no direct caller can break is not worth trying through further calls."""
    for call in instance.module.calls:
        if (child := callee(instance, call)) is None:
            continue
        known, engine = child.module.memo.setdefault(Library, {}), instance.plan.engine
        if engine not in known:
            found = Library(child, list(own_blocks(child.module))).suspects()
            known[engine] = list(dict.fromkeys(block for _, _, block in found))
        for inner in (*known[engine], *_suspects_below(child)):
            if (block := through_call(inner, call, instance.module)).inputs:
                yield block


def _is_beside(route: Route, slot: Route) -> bool:
    """Whether setting it adds no element to any collection."""
    collections = (route[: at + 1] for at, step in enumerate(route) if step is None)
    return all(slot[: len(collection)] == collection for collection in collections)
