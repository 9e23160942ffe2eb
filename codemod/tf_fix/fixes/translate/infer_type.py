"""What kind of value an expression will have, where the plan gives its unknown no type."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hcl_cst import nodes
from tf_fix.fixes import syntax

if TYPE_CHECKING:
    from tf_fix.fixes.translate.context import Context

_RESULTS = {
    name: kind
    for kind, names in {
        "set": "toset setunion setintersection setsubtract",
        "map": "tomap merge zipmap",
        "list": "tolist concat flatten keys values slice reverse coalescelist distinct chunklist",
    }.items()
    for name in names.split()
}
_ONE_OF_THEIR_ARGUMENTS = ("try", "coalesce", "sensitive", "nonsensitive")


def kinds_by_form(site: Context) -> set[str]:
    """Empty if its form does not tell."""
    node = syntax.bare(site.node)
    match node:
        case nodes.For():
            return {"object" if node.key else "tuple"}
        case nodes.Object():
            return {"object"}
        case nodes.Splat():
            return {"list"}
        case nodes.Call() if node.name in _RESULTS:
            return {_RESULTS[node.name]}
    return {kind for source in sources_of(site.at(node)) for kind in source.kinds}


def sources_of(site: Context) -> list[Context]:
    """The expressions of which it has the value of one."""
    node = site.node
    if found := site.definition():
        return [found[1]]
    if site.is_input:
        return [argument for _, argument in site.arguments()]
    match node:
        case nodes.Conditional():
            return [site.at(node.if_true), site.at(node.if_false)]
        case nodes.Call() if node.name in _ONE_OF_THEIR_ARGUMENTS and not node.expands:
            return [site.at(argument) for argument in node.arguments]
        case nodes.Call(name="lookup", arguments=[_, _, default]):
            return [site.at(default)]
        case nodes.GetAttr() if not site.address:
            return list(filter(None, [site.at(node.source).output(node.name)]))
    return []
