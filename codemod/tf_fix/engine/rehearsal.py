"""A root module, before and after a rewrite, in one scratch copy.

Both are planned in the same folder, so that `path.cwd` and `abspath` give them the same values.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tf_fix.engine.inputs import explicit_inputs
from tf_fix.engine.outcome import Block, Outcome
from tf_fix.engine.planning import ScratchRoot
from tf_fix.engine.program import Program, selected_workspace
from tf_fix.engine.scratch import Scratch
from tf_fix.engine.states import file_holding, part_of, state_file
from tf_fix.state.files import State
from tf_fix.state.replay import declared_moves, replay
from tf_fix.workspace.addresses import Address
from tf_fix.workspace.deployments import Deployment
from tf_fix.workspace.modules import Module
from tf_fix.workspace.workspace import Workspace

_REMOTE_STATE = "data.terraform_remote_state."
_REDIRECTION_FILE = "zz-tf-fix-scratch_override.tf.json"


class Rehearsal:
    """Its methods raise Unplannable, SourceError and OSError."""

    def __init__(self, scratch: Scratch, before: Workspace, after: Workspace) -> None:
        self._scratch = scratch
        self._before, self._after = before, after
        self._showing: Workspace | None = None
        self._roots: dict[tuple[Path, Program], ScratchRoot] = {}

    def original(self, program: Program, deployment: Deployment, state: State | None) -> Outcome:
        root = self._root(self._before, program, deployment.root, deployment.root)
        return self._plan(root, deployment, state and state_file(state.text, root.schemas))

    def rewritten(self, program: Program, deployment: Deployment, state: State | None) -> Outcome:
        root = self._root(self._after, program, deployment.root, deployment.root)
        return self._plan(root, deployment, state and state_file(state.text, root.schemas))

    def handed_over(
        self, program: Program, deployment: Deployment, state: State, stages: Sequence[Path]
    ) -> tuple[Outcome, list[Path]]:
        """A root and its new stages as one plan, each against its own part of the state.

        Also gives the stages that were left out, because what they read is known only after apply.
        """
        home = deployment.root
        whole = state_file(
            state.text, lambda: self._root(self._before, program, home, home).schemas()
        )
        roots = [self._root(self._after, program, folder, home) for folder in (home, *stages)]
        modules = [root.module for root in roots]
        parts = self._divided(whole, state, deployment, modules)
        total = Outcome()
        for index, (root, part) in enumerate(zip(roots, parts, strict=True)):
            if index:
                if total.failures or not self._passed_on(modules[:index]) <= total.outputs.keys():
                    return total, list(stages[index - 1 :])
                self._redirect(
                    root.module, self._before.module(home, deployment.tofu), total.outputs
                )
            found = self._plan(root, deployment, part)
            # A failure belongs to the block that it was before the split.
            moved = {Block(root.module.folder, a): Block(home, a) for a in root.module.declarations}
            failures = (
                f._replace(block=f.block and moved.get(f.block, f.block)) for f in found.failures
            )
            total = Outcome(
                (*total.failures, *failures),
                (*total.differences, *found.differences),
                {**total.outputs, **found.outputs},
            )
        return total, []

    def _passed_on(self, modules: Sequence[Module]) -> set[str]:
        had = self._before.module(modules[0].folder).declarations
        outputs = (output for module in modules for output in module.of_kind("output"))
        return {output.name for output in outputs if output.address not in had}

    def _divided(
        self, whole: str, state: State, deployment: Deployment, modules: Sequence[Module]
    ) -> Iterator[str]:
        moves = list(declared_moves(self._after, deployment))
        ends = {
            a: next(iter(replay(State({a: s}), moves).instances))
            for a, s in state.instances.items()
        }

        def owner(address: str) -> Module:
            return next((m for m in modules if address in m.declarations), modules[0])

        for module in modules:

            def destination(address: Address, module: Module = module) -> Address | None:
                end = ends.get(address, address)
                if owner(end[0].block) is not module:
                    return None
                # The first root's own moved blocks are left for the engine to apply.
                return address if module is modules[0] else end

            def has_output(name: str, module: Module = module) -> bool:
                return owner(f"output.{name}") is module

            yield part_of(whole, destination, has_output)

    def _redirect(self, stage: Module, original: Module, outputs: Mapping[str, Any]) -> None:
        """Have a stage read the earlier roots' planned outputs, and not their real backend."""
        path = self._scratch.private_folder() / "terraform.tfstate"
        path.write_text(file_holding(outputs), encoding="utf-8")
        local = {"backend": "local", "workspace": "default", "config": {"path": str(path)}}
        added = (a for a in stage.declarations if a not in original.declarations)
        reads = {a.removeprefix(_REMOTE_STATE): local for a in added if a.startswith(_REMOTE_STATE)}
        overrides = {"data": {"terraform_remote_state": reads}} if reads else {}
        self._scratch.write(stage.folder / _REDIRECTION_FILE, json.dumps(overrides))

    def _plan(self, root: ScratchRoot, deployment: Deployment, state: str | None) -> Outcome:
        workspace = deployment.workspace or selected_workspace(deployment.root)
        return root.plan(workspace, explicit_inputs(self._before, deployment), state)

    def _root(self, side: Workspace, program: Program, folder: Path, like: Path) -> ScratchRoot:
        if side is not self._showing:
            self._show(side, {*self._before.changes, *self._after.changes})
        if (folder, program) not in self._roots:
            self._roots[folder, program] = ScratchRoot(self._scratch, program, side, folder, like)
        return self._roots[folder, program]

    def _show(self, side: Workspace, paths: Iterable[Path]) -> None:
        for path in paths:
            exists = path in side.changes or path.exists()
            for name in {path, path.resolve()}:
                self._scratch.write(name, side.file(path).text if exists else None)
        self._showing, self._roots = side, {}
