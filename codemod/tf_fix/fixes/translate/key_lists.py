"""The keys of a map that is unknown as a whole although they are not."""

from __future__ import annotations

from hcl_cst import build, nodes
from hcl_cst.nodes import Expression
from tf_fix.fixes import syntax
from tf_fix.fixes.any_caller import untyped_inputs
from tf_fix.fixes.context import Context
from tf_fix.fixes.draft import Untranslatable
from tf_fix.fixes.translate import encodings
from tf_fix.fixes.translate.query import Query
from tf_fix.values.model import Unknown, Value, kind_of
from tf_fix.values.types import MAPPINGS


class KeyList(Query):
    suffix = "keys"
    crosses_modules = False
    subject = "the keys of {}"
    goal = "its keys"

    def is_known(self, value: Value) -> bool:
        return not isinstance(value, Unknown) and kind_of(value) in (*MAPPINGS, "tuple", "any")

    def of(self, node: Expression) -> Expression:
        if isinstance(node, nodes.Tuple):
            raise Untranslatable
        node = _unconverted(node)
        return build.literal([]) if syntax.is_empty(node) else build.call("keys", node)

    def at(self, site: Context) -> Expression:
        # keys() fails on a list, which an untyped input may hold, and a try() would hide that.
        if syntax.is_empty(site.node):
            return build.literal([])
        if "tuple" not in site.kinds and not untyped_inputs(site):
            return self.of(site.text)
        key, value = (syntax.fresh_name(word, site.bound) for word in ("key", "value"))
        return build.for_expression(key, value, _unconverted(site.text), syntax.name(key))

    def rule(self, site: Context) -> Expression | None:
        if parts := syntax.arguments_of(site.node, "merge", "tomap"):
            lists = [site.at(part).ask(self) for part in parts]
            return build.call("distinct", build.call("concat", *lists)) if lists[1:] else lists[0]
        if parts := syntax.arguments_of(site.node, "zipmap"):
            return build.call("distinct", site.at(parts[0]).known())
        return encodings.undo(self, site)


def _unconverted(node: Expression) -> Expression:
    return next(iter(syntax.arguments_of(node, "tomap")), node)
