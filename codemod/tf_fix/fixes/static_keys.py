"""`static-keys`: a map keyed by what the source knows, with the unknowns in the values."""

from __future__ import annotations

from collections.abc import Sequence

from hcl_cst import build
from tf_fix.fixes import rebinding
from tf_fix.fixes.draft import Draft, Untranslatable
from tf_fix.fixes.translate import asking
from tf_fix.fixes.translate.entries import Entries
from tf_fix.fixes.translate.members import Members
from tf_fix.fixes.translate.sites import Site
from tf_fix.state.renaming import Renaming


def rewrite(site: Site) -> Sequence[Renaming]:
    draft = site.draft
    draft.steps["key the instances by what the source knows"] = None
    key = value = build.expression("each.value")
    keyed = None if site.is_mapping else draft.attempt(lambda: asking.ask(Members(), site))
    if keyed is None:
        entries = Entries()
        keyed = asking.ask(entries, site)
        if entries.layout is None or entries.layout.value is None:
            raise Untranslatable
        key, value = entries.layout.key, entries.layout.value
    if _is_ambiguous(draft):
        raise Untranslatable
    return rebinding.rekey(site, keyed, key, value)


def _is_ambiguous(draft: Draft) -> bool:
    """Short names will do only while it is plain what they name."""
    sources = draft.name_sources
    if draft.style.qualifying or len(sources) < 2:
        return False
    return any(sources.values()) or (
        len(sources.keys() - {"a union"}) > 1 and bool(draft.dropped_parts)
    )
