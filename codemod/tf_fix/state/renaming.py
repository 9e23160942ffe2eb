"""Telling, for an instance of a rewritten configuration, which one it used to be."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.evaluate.access import index
from tf_fix.evaluate.expansion import Repeat
from tf_fix.evaluate.expressions import try_evaluate
from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.evaluate.scope import Scope
from tf_fix.values.choices import attempt
from tf_fix.values.conversion import convert
from tf_fix.values.model import Known, Opaque, Value, string
from tf_fix.values.types import STRING
from tf_fix.workspace.addresses import Address, Step
from tf_fix.workspace.modules import Declaration


class Renaming(NamedTuple):
    """One block has new keys."""

    folder: Path
    block: str
    old_key: nodes.Expression
    """In terms of `each` or `count`."""
    at_calls: Mapping[tuple[Path, str], nodes.Expression] = {}
    """If only calls were edited: by the caller's folder and the call's address, a map from new keys
    to old, in the caller's terms. It takes the place of `old_key`."""

    def applies(self, instance: ModuleInstance, declaration: Declaration) -> bool:
        return (instance.module.folder, declaration.address) == (self.folder, self.block)

    def old_key_of(self, instance: ModuleInstance, repeat: Repeat) -> Value:
        if self.at_calls:
            key = self._looked_up(instance, repeat)
        else:
            key = try_evaluate(self.old_key, Scope(instance, repeat.names))
        return attempt(lambda value: convert(value, STRING), key)

    def _looked_up(self, instance: ModuleInstance, repeat: Repeat) -> Value:
        key = Opaque(STRING) if repeat.key is None else string(str(repeat.key))
        for called in instance.ancestry():
            if called.parent and called.call:
                table = self.at_calls.get((called.parent.module.folder, called.call.address))
                if table:
                    return attempt(index, try_evaluate(table, called.call_scope), key)
        return key


def former_address(
    renamings: Sequence[Renaming],
    instance: ModuleInstance,
    declaration: Declaration,
    repeat: Repeat,
) -> Address | None:
    """None when the old key cannot be had."""
    outer: Address | None = ()
    if instance.parent and instance.call:
        outer = former_address(renamings, instance.parent, instance.call, instance.repeat)
    key = repeat.key
    if renaming := next((r for r in renamings if r.applies(instance, declaration)), None):
        old = renaming.old_key_of(instance, repeat)
        if not isinstance(old, Known) or old.data is None:
            return None
        key = old.data
    return None if outer is None else (*outer, Step(declaration.address, key))
