"""Going over a map whose keys are unknown, by way of its entries under known names.

The order changes, which the checks allow only where nothing depends on it.
"""

from __future__ import annotations

from hcl_cst import build, nodes
from hcl_cst.nodes import Expression
from hcl_cst.nodes.tokens import NOWHERE
from tf_fix.fixes import syntax
from tf_fix.fixes.draft import Alternative
from tf_fix.fixes.translate import entries
from tf_fix.fixes.translate.context import Context
from tf_fix.fixes.translate.needs import ITERABLE

BY_ENTRIES = Alternative("go over a map with unknown keys by way of its entries", 5)


def over_entries(site: Context) -> Expression | None:
    """For a `for`, a `keys` or a `values` of such a map."""
    node = site.node
    listed = syntax.arguments_of(node, "keys", "values")
    if not (listed or isinstance(node, nodes.For)):
        return None
    source = site.at(node.source if isinstance(node, nodes.For) else listed[0], owned=True)
    if not source.is_mapping or source.always(ITERABLE.is_met) or not site.draft.takes(BY_ENTRIES):
        return None
    asked = entries.Entries(entries.EntryShape.of_pairs(), holds_all=True)
    table = site.draft.attempt(lambda: source.ask(asked))
    if table is None:
        return None
    site.draft.steps["go over the map's entries under known names"] = None
    table = _in_a_local(site, table, source)
    entry = syntax.fresh_name("entry", syntax.names_in(node) | site.bound)
    key, value = (build.attribute_of(syntax.name(entry), part) for part in ("key", "value"))
    if not isinstance(node, nodes.For):
        return build.for_expression(
            None, entry, table, key if syntax.arguments_of(node, "keys") else value
        )
    meanings = {node.key_name or "": key, node.value_name: value}
    new_key, test = (n and syntax.rebound(n, meanings) for n in (node.key, node.condition))
    new_value = syntax.rebound(node.value, meanings)
    return build.for_expression(None, entry, table, new_value, new_key, test, node.groups)


def _in_a_local(site: Context, table: Expression, source: Context) -> Expression:
    if syntax.is_short(table) or source.loops_read or site.node.start == NOWHERE:
        return table
    _, block = site.module.holder_of(site.node)
    around = (a for a in block.body.attributes.values() if a.start <= site.node.start < a.end)
    beside = next(around) if block.type == "locals" else block
    name = str(source.address or site.draft.subject.name).rpartition(".")[2]
    return site.draft.define_local(site.module, f"{name}_entries", table, beside)
