"""`static-keys` in a caller alone, for a module that takes a map and only repeats over it.

The module is not edited, so it may be an installed one. If it reads the keys, the checks say so.
"""

from __future__ import annotations

from collections.abc import Sequence

from tf_fix.fixes import readers
from tf_fix.fixes.draft import Untranslatable
from tf_fix.fixes.translate import make_known
from tf_fix.fixes.translate.context import Context
from tf_fix.fixes.translate.needs import KEYS
from tf_fix.state.renaming import GivenKeys, Renaming
from tf_fix.workspace.addresses import without_keys
from tf_fix.workspace.references import references_in


def rewrite(site: Context) -> Sequence[Renaming]:
    draft, block = site.draft, site.draft.subject
    make_known.improve(site, KEYS)
    if not draft.old_keys or draft.companions or draft.is_ambiguous:
        raise Untranslatable
    draft.steps[f"in the map that the caller passes, key each entry by {draft.new_keys}"] = None
    calls = frozenset(without_keys(instance.path) for instance in site.instances)
    given = GivenKeys(calls, tuple(draft.old_keys.values()))
    shared = (r.address for r in references_in(block) if readers.chains(block, r) is not None)
    family = [
        block,
        *(b for a in (block.address, *shared) for b in readers.chained_to(site.module, a)),
    ]
    return [Renaming(site.module.folder, b.address, given) for b in dict.fromkeys(family)]
