"""`static-keys` in a caller alone, for a module that takes a map and only repeats over it.

The module is not edited, so it may be an installed one. If it reads the keys, the checks say so.
"""

from __future__ import annotations

from hcl_cst.nodes import Expression
from tf_fix.fixes.cost import Cost
from tf_fix.fixes.draft import Untranslatable
from tf_fix.fixes.references import readers
from tf_fix.fixes.repair import RepetitionRepair
from tf_fix.fixes.translate import given_maps, naming
from tf_fix.fixes.translate.needs import KEYS
from tf_fix.state.renaming import GivenKeys, Renaming
from tf_fix.workspace.addresses import without_keys
from tf_fix.workspace.references import references_in


class CallKeys(RepetitionRepair):
    strategy = "static-keys"
    least_cost = Cost(changes_addresses=True)

    def leave_expression(self, original: Expression, updated: Expression) -> Expression:
        site, draft, block = self.site, self.draft, self.task.block
        if not any(instance.call for instance in site.instances):
            return updated
        draft.taken |= {given_maps.REKEY}
        site.improve(KEYS)
        if not draft.old_keys or draft.companions or naming.is_ambiguous(draft):
            raise Untranslatable
        draft.steps[
            f"in the map that the caller passes, key each entry by {naming.new_keys(draft)}"
        ] = None
        calls = frozenset(without_keys(instance.path) for instance in site.instances)
        given = GivenKeys(calls, tuple(draft.old_keys.values()))
        shared = (r.address for r in references_in(block) if readers.chains(block, r) is not None)
        chained = (b for a in (block.address, *shared) for b in readers.chained_to(site.module, a))
        family = dict.fromkeys([block, *chained])
        self.renamings = [Renaming(site.module.folder, b.address, given) for b in family]
        return updated
