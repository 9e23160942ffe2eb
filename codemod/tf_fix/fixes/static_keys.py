"""`static-keys`: a map keyed by what the source knows, with the unknowns in the values."""

from __future__ import annotations

from collections.abc import Sequence

from hcl_cst import build
from hcl_cst.nodes import Expression
from tf_fix.fixes import rebinding, syntax
from tf_fix.fixes.draft import Untranslatable
from tf_fix.fixes.translate import dispatch, module_boundary
from tf_fix.fixes.translate.context import Context
from tf_fix.fixes.translate.entries import Entries, EntryShape
from tf_fix.fixes.translate.members import Members
from tf_fix.state.renaming import Renaming


def rewrite(site: Context) -> Sequence[Renaming]:
    draft = site.draft
    key = value = build.expression("each.value")
    keyed = None if site.is_mapping else draft.attempt(lambda: dispatch.ask(Members(), site))
    if keyed is None:
        entries = Entries(EntryShape.of_pairs() if draft.style.opt_in else None)
        keyed = dispatch.ask(entries, site)
        if entries.layout is None or entries.layout.key is None or entries.layout.value is None:
            raise Untranslatable
        key, value = entries.layout.key, entries.layout.value
    if draft.is_ambiguous:
        raise Untranslatable
    draft.steps = {f"key each instance by {draft.new_keys}": None, **draft.steps}
    return rebinding.rekey(
        site, _on_request(site, keyed, key) if draft.style.opt_in else keyed, key, value
    )


def _on_request(site: Context, keyed: Expression, old_key: Expression) -> Expression:
    """The same entries under their old keys, for the callers that do not ask for new ones."""
    block = site.draft.subject
    if not syntax.is_traversal(keyed):
        keyed = site.draft.define_local(site.module, f"{block.name}_by_name", keyed, block.block)
    template = "{ for entry in x : entry.key => entry }"
    if old_key.text == "each.value":
        template = "{ for key in toset(values(x)) : key => key }"
    return module_boundary.opted_in(site, keyed, build.expression(template, x=keyed))
