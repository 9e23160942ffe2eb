"""`known-value`: the same keys or the same number, had at plan time."""

from __future__ import annotations

from collections.abc import Sequence

from tf_fix.fixes import guards, syntax
from tf_fix.fixes.translate import make_known
from tf_fix.fixes.translate.context import Context
from tf_fix.fixes.translate.needs import KEYS, WHOLE
from tf_fix.state.renaming import Renaming


def rewrite(site: Context) -> Sequence[Renaming]:
    block = site.draft.subject
    site = site.at(site.node)
    better = make_known.improved(site, KEYS if "for_each" in block.attributes else WHOLE)
    if better is not site.node:
        site.replace(syntax.bare(better))
    if "count" in block.attributes:
        guards.list_indexed_sets(site)
        guards.guard_restated_lengths(site)
    return ()
