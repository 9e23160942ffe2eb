"""The roots that a split gives, made plannable before the hand-over."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hcl_cst import nodes
from tf_fix.state.files import State
from tf_fix.state.replay import Move, replay
from tf_fix.terraform_cli.scratch import Scratch
from tf_fix.terraform_cli.states import file_holding, part_of
from tf_fix.workspace.addresses import Address
from tf_fix.workspace.modules import Module

_REMOTE_STATE = "data.terraform_remote_state."
_OVERRIDE_FILE = "zz-tf-fix-scratch_override.tf.json"


def divided(
    text: str, state: State, moves: list[Move], modules: Sequence[Module]
) -> dict[Path, str]:
    """A state file for each root, the first of which has `moves` and keeps what none declares."""
    first = modules[0]

    def owner(address: str) -> Module:
        return next((module for module in modules if address in module.declarations), first)

    def end_of(address: Address) -> Address:
        alone = {address: state.instances[address]} if address in state.instances else {}
        return next(iter(replay(State(alone), moves).instances), address)

    def part(module: Module) -> str:
        def destination(address: Address) -> Address | None:
            end = end_of(address)
            if owner(end[0].block) is not module:
                return None
            # Within the first root, it is for the engine to show that the moves are right.
            return address if module is first else end

        return part_of(text, destination, lambda name: owner(f"output.{name}") is module)

    return {module.folder: part(module) for module in modules}


def _links(stage: Module, original: Module) -> set[str]:
    """The data sources by which a stage reads the roots before it."""
    added = stage.declarations.keys() - original.declarations.keys()
    return {address for address in added if address.startswith(_REMOTE_STATE)}


def outputs_read(stage: Module, original: Module) -> set[str]:
    holders = {f"{link}.outputs" for link in _links(stage, original)}
    every = (node for file in stage.files for node in file.tree.walk())
    return {n.name for n in every if isinstance(n, nodes.GetAttr) and n.source.text in holders}


def redirect(scratch: Scratch, stage: Module, original: Module, outputs: Mapping[str, Any]) -> None:
    """Have a stage read the planned outputs of the roots before it, and not their backends."""
    path = scratch.private_folder() / "terraform.tfstate"
    path.write_text(file_holding(outputs), encoding="utf-8")
    local = {"backend": "local", "workspace": "default", "config": {"path": str(path)}}
    names = (link.removeprefix(_REMOTE_STATE) for link in _links(stage, original))
    overrides = [{"terraform_remote_state": {name: local}} for name in names]
    scratch.write(stage.folder / _OVERRIDE_FILE, json.dumps({"data": overrides}))
