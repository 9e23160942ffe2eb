"""New keys for a map that a caller writes, in place of the unknown ones."""

from __future__ import annotations

from hcl_cst import nodes
from hcl_cst.nodes import Expression
from tf_fix.fixes.draft import Alternative, Draft, Untranslatable
from tf_fix.fixes.translate import entries
from tf_fix.fixes.translate.context import Context

REKEY = Alternative("give new keys to a map that a caller writes")
INLINE = Alternative("leave an answer about a local where it is asked for, under its conditions", 4)


def rekeyed(site: Context) -> Expression | None:
    draft = site.draft
    is_written = isinstance(site.node, nodes.Object | nodes.For | nodes.Call) and site.is_mapping
    if not (REKEY in draft.taken and is_written) or draft.subject in site.module.everything():
        return None
    if any(loop.node for loop in site.loops_read):
        return None
    # The table is only ever evaluated, so it must need no edit.
    apart = Draft(
        draft.engine, draft.subject, draft.callers, draft.recursion, draft.taken | {INLINE}
    )
    names = entries.Entries(entries.EntryShape.of_keys())
    table = Context(apart, site.module, site.node, site.scopes, site.loops).ask(names)
    if apart.files():
        raise Untranslatable
    draft.old_keys[site.node] = site.module.folder, table
    return site.ask(entries.Entries(entries.EntryShape.of_values()))
