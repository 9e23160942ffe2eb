"""Drops a `tolist` under a `for`: it makes all of a set unknown if one element holds an unknown.

`{ for rule in tolist(var.rules) : rule.name => rule }` goes over `var.rules` itself.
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
