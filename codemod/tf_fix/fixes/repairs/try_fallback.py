"""Takes the last resort of a `try` out of it, where all before it fails.

`try(jsondecode(var.rules), var.rules)` is unknown if one rule holds an unknown, and
`concat(try([jsondecode(var.rules)], []), [var.rules])[0]` is not. Unlike a conditional, it does not
need the two to have one type.
"""

from hcl_cst import build, nodes
from hcl_cst.nodes import Expression
from tf_fix.fixes import syntax
from tf_fix.fixes.any_caller import may_fail
from tf_fix.fixes.remarks import RemarkingRepair
from tf_fix.fixes.repair import LossRepair
from tf_fix.workspace.references import address_of


class TryFallback(LossRepair, RemarkingRepair):
    def leave_call(self, original: nodes.Call, updated: nodes.Call) -> Expression:
        tried = syntax.arguments_of(original, "try")
        if len(tried) != 2 or not (self.is_loss(original) and address_of(tried[1])):
            return updated
        if may_fail(self.at(tried[1])):
            # It would now be worked out even where the first one is taken.
            return updated
        if self.at(tried[0]).options or not isinstance(tried[0], nodes.Call):
            return updated
        self.draft.steps[f"read {tried[1].text} outside try(), which loses what is known"] = None
        self.remark(original, f"# Inside try(), one unknown would hide all of {tried[1].text}.")
        first, last = updated.arguments
        return build.expression("concat(try([a], []), [b])[0]", a=first, b=last)
