"""Giving back its keys or its length to a collection that is unknown as a whole."""

from __future__ import annotations

from hcl_cst import build, nodes
from hcl_cst.nodes import Expression
from tf_fix.fixes import syntax
from tf_fix.fixes.draft import Untranslatable
from tf_fix.fixes.translate import dispatch, key_lists, make_known, sizes
from tf_fix.fixes.translate.context import Context
from tf_fix.fixes.translate.needs import Depth, Need
from tf_fix.values.choices import options_of
from tf_fix.values.model import Known, Record, is_null
from tf_fix.values.types import MAPPINGS, SEQUENCES
from tf_fix.workspace.engine import Feature
from tf_fix.workspace.modules import literal_of
from tf_fix.workspace.references import address_of


def rebuilt(site: Context, need: Need, stands_alone: bool) -> Expression:
    """Raises Untranslatable."""
    tried = syntax.arguments_of(site.node, "try")
    is_plain = len(tried) == 2 and not site.draft.style.rebuilding
    if is_plain and (lookups := site.draft.attempt(lambda: _lookups(site, need, *tried))):
        site.draft.steps["use lookup(), which unlike try() keeps what is known"] = None
        return lookups
    is_apt = tried or stands_alone or syntax.is_traversal(site.node)
    if (need.depth == Depth.WHOLE and not need.path) or not (
        is_apt and site.draft.style.rebuilding
    ):
        raise Untranslatable
    # Elements are taken from the first argument itself where the default has none.
    is_direct = len(tried) == 2 and syntax.is_empty(tried[1])
    source = site.draft.current(tried[0]) if is_direct else site.text
    if need.path and not (is_direct and site.at(tried[0]).always(need.is_met)):
        raise Untranslatable
    kinds = site.kinds
    taken = syntax.names_in(site.node) | site.bound
    asked = key_lists.KeyList()
    has_keys = kinds & MAPPINGS or not kinds & SEQUENCES
    if has_keys and (keys := site.draft.attempt(lambda: dispatch.ask(asked, site))):
        site.draft.steps["take the keys from where they are known"] = None
        key = syntax.fresh_name("key", taken)
        return build.expression("{ for k in keys : k => x[k] }", k=key, keys=keys, x=source)
    if kinds & MAPPINGS or ("set" in kinds and need.depth == Depth.KEYS):
        raise Untranslatable
    size, index = sizes.size_of(site), syntax.fresh_name("index", taken)
    listed = build.call("tolist", source) if "set" in kinds else source
    site.draft.steps["take the length from where it is known"] = None
    return build.expression("[for i in range(n) : x[i]]", i=index, n=size, x=listed)


def first_instance(site: Context, need: Need) -> dict[Expression, Expression] | None:
    """The edits that make `try(one(x[*].a), d)` into `try(x[0].a, d)`, if x has at most one instance.

    Before Terraform 1.6, `try` is unknown if anything that it refers to holds an unknown.
    """
    tried = syntax.arguments_of(site.node, "try")
    match syntax.arguments_of(tried[0], "one") if len(tried) == 2 else ():
        case [nodes.Splat(source=source, each=each)]:
            block = site.module.declarations.get(site.at(source).address or "")
        case _:
            return None
    count = block.argument("count") if block else None
    count = syntax.bare(count) if count else None
    sizes = [count.if_true, count.if_false] if isinstance(count, nodes.Conditional) else [count]
    if any(literal_of(size) not in (0, 1) for size in sizes):
        return None
    item = next(part for part in each.walk() if isinstance(part, nodes.SplatItem))
    edits = {tried[0]: build.substitute(each, {item: syntax.field(source, 0)})}
    # With no instance `one` gives null, which only a `for` would have rejected.
    written = (node for file in site.module.files for node in file.tree.walk())
    if not any(isinstance(node, nodes.For) and node.source is site.node for node in written):
        edits[tried[1]] = build.literal(None)
    return edits if site.at(build.substitute(site.node, edits)).always(need.is_met) else None


def _lookups(site: Context, need: Need, attempted: Expression, default: Expression) -> Expression:
    """Only through objects that are written out: `lookup` fails on null, and checks a map's type."""
    site.draft.require(Feature.PRECISE_LOOKUP)
    node = syntax.bare(attempted)
    make_known.improve(site.at(default), need)
    if not site.at(node).always(need.is_met) or not isinstance(node, nodes.GetAttr | nodes.Index):
        raise Untranslatable
    return _lookup(site, node, site.draft.current(default))


def _lookup(site: Context, node: Expression, default: Expression) -> Expression:
    if not isinstance(node, nodes.GetAttr | nodes.Index) or site.at(node).address:
        return node
    parent = site.at(node.source)
    options = [option for value in parent.values for _, option in options_of(value)]
    objects = [o for o in parent.options if isinstance(o, Known) and o.kind == "object"]
    root = node.source
    while isinstance(root, nodes.GetAttr | nodes.Index) and not address_of(root):
        root = root.source
    if len(objects) < len(parent.options) or any(map(is_null, options)) or site.at(root).variables:
        raise Untranslatable
    if any(isinstance(found.data, Record) for found in objects):
        raise Untranslatable
    key = (
        build.literal(node.name)
        if isinstance(node, nodes.GetAttr)
        else make_known.known(site.at(node.key))
    )
    return build.call("lookup", _lookup(site, node.source, build.literal({})), key, default)
