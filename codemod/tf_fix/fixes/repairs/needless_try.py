"""Drops a `try` that has nothing to fall back on, or whose first argument cannot fail.

`try(var.grants, {})` is unknown if the value holds any unknown, and `var.grants` is not.
"""

from __future__ import annotations

from hcl_cst import nodes
from hcl_cst.nodes import Expression
from tf_fix.fixes import syntax
from tf_fix.fixes.repair import LossRepair


class NeedlessTry(LossRepair):
    def leave_call(self, original: nodes.Call, updated: nodes.Call) -> Expression:
        tried = syntax.arguments_of(original, "try") if self.is_loss(original) else ()
        if not tried or (tried[1:] and not self.at(syntax.bare(tried[0])).address):
            return updated
        self.draft.steps["drop a try() that cannot fail"] = None
        return updated.arguments[0].with_trivia("")
