"""Drops a `tolist` under a `for`: it makes all of a set unknown if one element holds an unknown.

`{ for rule in tolist(var.rules) : rule.name => rule }` goes over `var.rules` itself.
"""

from hcl_cst import nodes
from tf_fix.fixes import syntax
from tf_fix.fixes.any_caller import is_open
from tf_fix.fixes.repair import LossRepair


class NeedlessTolist(LossRepair):
    def leave_for(self, original: nodes.For, updated: nodes.For) -> nodes.For:
        listed = syntax.arguments_of(updated.source, "tolist")
        if not listed or not self.is_loss(syntax.bare(original.source)):
            return updated
        if syntax.depends_on_order(original):
            return updated
        if is_open(self.at(syntax.bare(original.source))):
            # `tolist` would also give the elements of a tuple one type.
            self.draft.notes[f"it assumes that all elements of {listed[0].text} have one type"] = (
                None
            )
        self.draft.steps["go over the set itself, without tolist()"] = None
        return updated.with_changes(source=listed[0])
