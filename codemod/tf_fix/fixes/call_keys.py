"""`static-keys` at the call alone, for a module that takes a map and only repeats over it.

The module is not edited, so it may be an installed one. If it reads the keys, the checks say so.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from hcl_cst.nodes import Expression
from tf_fix.fixes import readers, syntax
from tf_fix.fixes.draft import Draft, Untranslatable
from tf_fix.fixes.translate import asking
from tf_fix.fixes.translate.entries import Entries, Layout
from tf_fix.fixes.translate.needs import KEYS
from tf_fix.fixes.translate.sites import Site
from tf_fix.state.renaming import Renaming
from tf_fix.workspace.modules import Declaration
from tf_fix.workspace.references import references_in


def rewrite(site: Site) -> Sequence[Renaming]:
    draft, block = site.draft, site.draft.subject
    chained = (r for r in references_in(block) if readers.chains(block, r) is not None)
    given = next((site.at(r.node) for r in chained if r.address.startswith("var.")), None)
    if given is None or not given.is_mapping:
        raise Untranslatable
    draft.steps[
        f"key what the call passes as {str(given.address).removeprefix('var.')} by what the source knows"
    ] = None
    tables = {}
    for call, argument in _arguments(given):
        tables[argument.module.folder, call.address] = _old_keys(argument)
        owned = argument.at(argument.node, owned=True)
        keyed = asking.ask(Entries(Layout.of_values()), owned)
        if keyed is not argument.node:
            argument.replace(keyed)
    if draft.companions or draft.is_ambiguous:
        raise Untranslatable
    family = readers.chained_to(site.module, str(given.address))
    return [Renaming(site.module.folder, member.address, site.node, tables) for member in family]


def _arguments(given: Site) -> Iterator[tuple[Declaration, Site]]:
    """Where the map is written, past the calls that only hand it on."""
    for call, argument in given.failing(KEYS.is_met).arguments():
        inner = argument.at(syntax.bare(argument.node))
        yield from _arguments(inner) if inner.is_input else [(call, argument)]


def _old_keys(argument: Site) -> Expression:
    """A map from new keys to old. It is never written, so it must need no edit."""
    draft = argument.draft
    apart = Draft(draft.engine, draft.subject, draft.style._replace(guarded=True), draft.effort)
    site = Site(apart, argument.module, argument.node, argument.scopes)
    table = asking.ask(Entries(Layout.of_keys()), site)
    if apart.changes():
        raise Untranslatable
    return table
