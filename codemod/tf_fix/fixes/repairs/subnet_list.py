"""Turns `cidrsubnets(block, 2, 2, 2)` into `[for i in range(3) : cidrsubnet(block, 2, i)]`.

The arguments show how many subnets there are, but Terraform gives an unknown list for an unknown
block.
"""

from __future__ import annotations

from hcl_cst import build, nodes
from hcl_cst.nodes import Expression
from tf_fix.fixes import syntax
from tf_fix.fixes.repair import LossRepair


class SubnetList(LossRepair):
    def leave_call(self, original: nodes.Call, updated: nodes.Call) -> Expression:
        arguments = syntax.arguments_of(updated, "cidrsubnets") if self.is_loss(original) else ()
        if not arguments[1:] or self._only_gives_a_block(original):
            return updated
        block, *sizes = arguments
        index = syntax.name(syntax.fresh_name("i", syntax.names_in(updated)))
        subnet = syntax.indexed(updated, index)
        if all(syntax.are_same(size, sizes[0]) for size in sizes):
            subnet = build.call("cidrsubnet", block, sizes[0], index)
        self.draft.steps["list the subnets one by one, so that their number is known"] = None
        return build.for_expression(
            None, index.text, build.call("range", build.literal(len(sizes))), subnet
        )

    def _only_gives_a_block(self, call: nodes.Call) -> bool:
        """Whether one of its subnets is divided again, so that their number does not matter."""
        later = (loss for loss in self.losses if getattr(loss.node, "name", None) == call.name)
        return any(loss.earlier and loss.earlier.node is call for loss in later)
