"""Provider facts about what lies inside an attribute or a nested block."""

from __future__ import annotations

from hcl_cst.nodes import Expression
from tf_fix.fixes.translate import attributes, presence, sizes, structure
from tf_fix.fixes.translate.context import Context
from tf_fix.fixes.translate.query import Query


def from_facts(query: Query, owner: Context, name: str) -> Expression | None:
    """For a path such as `identity[0].oidc[0].issuer`, if each list on it has a first element."""
    path = name
    while isinstance(query, structure.Field):
        if isinstance(query.step, str) and query.step.isidentifier():
            path += f".{query.step}"
        elif query.step == 0 and attributes.is_never_empty(owner.resources, path):
            path += "[0]"
        else:
            return None
        query = query.inner
    is_answerable = isinstance(query, presence.Present | sizes.Size)
    ends_in_name = path != name and not path.endswith("]")
    return query.of_attribute(owner, path) if is_answerable and ends_in_name else None
