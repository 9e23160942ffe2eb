"""Turns `{ for x in xs : index(xs, x) => x }` into `{ for index, x in xs : index => x }`.

`index` must compare the elements, and a loop has their positions without looking at them.
"""

from __future__ import annotations

from hcl_cst import build, nodes
from hcl_cst.nodes import Expression
from tf_fix.fixes import syntax
from tf_fix.fixes.repair import LossRepair


class OwnIndex(LossRepair):
    def leave_for(self, original: nodes.For, updated: nodes.For) -> Expression:
        searches = [
            node for node in original.walk() if self.is_loss(node) and _is_search(node, original)
        ]
        # An equal element has an earlier position, which only as a key would have been an error.
        if (
            not searches
            or original.groups
            or original.key is None
            or not set(searches) <= set(original.key.walk())
        ):
            return updated
        index = original.key_name or syntax.fresh_name("index", syntax.names_in(original))
        self.draft.steps["take the position from the loop, and not from index()"] = None
        loop = build.substitute(original, dict.fromkeys(searches, syntax.name(index)))
        return loop.with_changes(key_name=index)


def _is_search(node: nodes.Node, loop: nodes.For) -> bool:
    match node:
        case nodes.Call(name="index", arguments=[listed, wanted]):
            return syntax.are_same(listed, loop.source) and syntax.is_name(wanted, loop.value_name)
    return False
