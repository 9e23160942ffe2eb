"""Turns `try(each.value.containers, {})` into `lookup(each.value, "containers", {})`.

`try` is unknown if its result holds any unknown, and `lookup` keeps what is known.
"""

from __future__ import annotations

from hcl_cst import build, nodes
from hcl_cst.nodes import Expression
from tf_fix.fixes import syntax
from tf_fix.fixes.draft import Untranslatable
from tf_fix.fixes.repair import LossRepair
from tf_fix.fixes.translate.context import Context
from tf_fix.values.choices import options_of
from tf_fix.values.model import Known, Record, Value, is_null
from tf_fix.workspace.engine import Feature
from tf_fix.workspace.references import address_of


class TryToLookup(LossRepair):
    def leave_call(self, original: nodes.Call, updated: nodes.Call) -> Expression:
        tried = syntax.arguments_of(original, "try")
        if len(tried) != 2 or not self.is_loss(original):
            return updated
        path = self.at(syntax.bare(tried[0]))
        if (
            path.is_always_unknown
            or path.address
            or not isinstance(path.node, nodes.GetAttr | nodes.Index)
        ):
            return updated
        return self.draft.attempt(lambda: self._lookup(path, updated.arguments[1])) or updated

    def _lookup(self, path: Context, default: Expression) -> Expression:
        """Only through objects that are written out: `lookup` fails on null, and checks a map's type."""
        node = path.node
        if not isinstance(node, nodes.GetAttr | nodes.Index) or path.address:
            return node
        parent, root = path.at(node.source), node.source
        while isinstance(root, nodes.GetAttr | nodes.Index) and not address_of(root):
            root = root.source
        options = (option for value in parent.values for _, option in options_of(value))
        if any(map(is_null, options)) or path.at(root).variables or not parent.always(_is_object):
            raise Untranslatable
        self.draft.require(Feature.PRECISE_LOOKUP)
        self.draft.steps["use lookup(), which unlike try() keeps what is known"] = None
        key = build.literal(node.name) if isinstance(node, nodes.GetAttr) else node.key
        return build.call("lookup", self._lookup(parent, build.literal({})), key, default)


def _is_object(value: Value) -> bool:
    return (
        isinstance(value, Known) and value.kind == "object" and not isinstance(value.data, Record)
    )
