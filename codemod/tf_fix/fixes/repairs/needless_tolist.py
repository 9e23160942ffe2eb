"""A set that holds an unknown can be gone over, but `tolist` makes all of it unknown.

{ for rule in tolist(var.rules) : ... }  ->  { for rule in var.rules : ... }
"""

from hcl_cst import nodes
from tf_fix.fixes import syntax
from tf_fix.fixes.repair import LossRepair


class NeedlessTolist(LossRepair):
    def leave_for(self, original: nodes.For, updated: nodes.For) -> nodes.For:
        listed = syntax.arguments_of(updated.source, "tolist")
        if not listed or not self.is_loss(syntax.bare(original.source)):
            return updated
        if syntax.depends_on_order(original):
            return updated
        self.draft.steps["go over the set itself, without tolist()"] = None
        return updated.with_changes(source=listed[0])
