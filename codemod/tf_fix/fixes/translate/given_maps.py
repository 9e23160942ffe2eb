"""New keys for a map that a caller writes, in place of the unknown ones."""

from __future__ import annotations

from hcl_cst import nodes
from hcl_cst.nodes import Expression
from tf_fix.fixes.draft import Draft, Untranslatable
from tf_fix.fixes.translate import dispatch, entries
from tf_fix.fixes.translate.context import Context


def rekeyed(site: Context) -> Expression | None:
    draft = site.draft
    is_written = isinstance(site.node, nodes.Object | nodes.For | nodes.Call) and site.is_mapping
    if not (draft.style.at_calls and is_written) or draft.subject in site.module.everything():
        return None
    if any(loop.node for loop in site.loops_read):
        return None
    # The table is only ever evaluated, so it must need no edit.
    apart = Draft(draft.engine, draft.subject, draft.style._replace(guarded=True), draft.effort)
    names = entries.Entries(entries.EntryShape.of_keys())
    table = dispatch.ask(names, Context(apart, site.module, site.node, site.scopes, site.loops))
    if apart.changes():
        raise Untranslatable
    draft.old_keys[site.node] = site.module.folder, table
    return dispatch.ask(entries.Entries(entries.EntryShape.of_values()), site)
