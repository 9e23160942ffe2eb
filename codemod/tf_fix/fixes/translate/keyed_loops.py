"""Turning a loop into one that gives a map under known names."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from hcl_cst import build, nodes
from hcl_cst.nodes import Expression
from tf_fix.fixes import syntax
from tf_fix.fixes.translate import asking, members, same
from tf_fix.fixes.translate.needs import ITERABLE, WHOLE, parts_at
from tf_fix.fixes.translate.sites import Loop, Site
from tf_fix.values.model import kind_of
from tf_fix.workspace.references import free_names


class Entry(NamedTuple):
    name: Expression
    value: Expression
    test: Expression | None = None


MakeEntry = Callable[[Site], Entry]


def keyed(site: Site, node: nodes.For, make: MakeEntry, is_plain: bool = False) -> Expression:
    """`is_plain` says that the loop was made up to go over `site` itself."""
    source = site.at(node.source)
    if not is_plain and _can_be_named(site, node, source):
        if answer := site.draft.attempt(lambda: _over_members(site, node, make)):
            return answer
    is_dead_end = is_plain and (source.is_always_unknown or "set" in source.kinds)
    loop, value = site.enter(node, is_dead_end=is_dead_end)
    iterated = same.improved(loop.source, ITERABLE)
    return _finished(node, loop, iterated, value, make)


def _strings(source: Site) -> bool:
    elements = [part for option in source.options for part in parts_at(option, None)]
    return all(kind_of(element) in ("string", "any") for element in elements)


def _can_be_named(site: Site, node: nodes.For, source: Site) -> bool:
    """Whether it goes over strings of which some are unknown, in no particular order."""
    parts = [part for part in (node.key, node.value, node.condition) if part]
    if source.is_mapping or source.always(WHOLE.is_met) or not _strings(source) or node.groups:
        return False
    return not any(node.key_name in free_names(part) for part in parts)


def _over_members(site: Site, node: nodes.For, make: MakeEntry) -> Expression:
    loop, value = site.enter(node, named=True)
    condition = node.condition and same.known(value.at(node.condition))
    # The loop is rebuilt around the answer, so the answer takes the source's place.
    source = asking.ask(members.Members(), site.into(node.source))
    entry = make(value)
    if (entry.name.text, entry.value.text) == (loop.key.text, node.value_name):
        if not (condition or entry.test):
            return source
    return _fused(_finished(node, loop, source, value, lambda _: entry))


def _fused(outer: Expression) -> Expression:
    """One loop in place of one over another that only takes an attribute of each element."""
    inner = getattr(outer, "source", None)
    if not (isinstance(outer, nodes.For) and isinstance(inner, nodes.For) and inner.key):
        return outer
    parts = [part for part in (outer.key, outer.value, outer.condition) if part]
    read = {name for part in parts for name in syntax.names_in(part)} - {outer.value_name}
    is_plain = inner.key.text == inner.key_name and not (inner.condition or inner.groups)
    is_attribute = isinstance(inner.value, nodes.GetAttr) and syntax.is_traversal(inner.value)
    if not (is_plain and is_attribute) or free_names(inner.value) != {inner.value_name}:
        return outer
    if inner.value_name in {*read, outer.key_name} or outer.groups:
        return outer
    meanings = {outer.value_name: inner.value}
    key, condition = (n and syntax.rebound(n, meanings) for n in (outer.key, outer.condition))
    value = syntax.rebound(outer.value, meanings)
    return syntax.loop_over((outer.key_name, inner.value_name), inner.source, value, key, condition)


def _finished(
    node: nodes.For, loop: Loop, source: Expression, value: Site, make: MakeEntry
) -> Expression:
    entry = make(value)
    tests = [same.known(value.at(node.condition))] if node.condition else []
    tests += [entry.test] if entry.test else []
    tests = [test for test in tests if syntax.truth_of(test) is not True]
    condition = syntax.conjunction(*tests) if tests[1:] else next(iter(tests), None)
    names = loop.key.text, node.value_name
    if (entry.name.text, entry.value.text) == names and loop.source.is_mapping and not condition:
        return source
    used = {name for part in (entry.name, entry.value, *tests) for name in free_names(part)}
    is_known_list = loop.source.always(WHOLE.is_met) and not loop.source.is_mapping
    if node.key or _is_unique(entry.name, loop):
        key_name = loop.key.text if loop.key.text in used else None
        if not node.key or entry.test or node.groups or (key_name is None and node.key_name):
            return build.for_expression(
                key_name, node.value_name, source, entry.value, entry.name, condition, node.groups
            )
        changed = {node.source: source, node.key: entry.name, node.value: entry.value}
        changed |= {node.condition: condition or build.literal(True)} if node.condition else {}
        result = build.substitute(node, changed)
        return result.with_changes(key_name=key_name) if key_name != node.key_name else result
    if is_known_list and _strings(loop.source) and loop.key.text not in used:
        if syntax.is_injective_in(entry.name, node.value_name):
            distinct = source if loop.source.kinds == {"set"} else build.call("toset", source)
            return syntax.loop_over(names, distinct, entry.value, entry.name, condition)
    # Equal elements give equal names, which a `for` rejects and `merge` takes as one.
    single = build.object_of([(entry.name, entry.value)], multiline=False)
    return build.call(
        "merge", syntax.loop_over(names, source, single, None, condition), expands=True
    )


def _is_unique(name: Expression, loop: Loop) -> bool:
    if syntax.is_injective_in(name, loop.key.text):
        return True
    # A known attribute of an element is chosen as its name only where it differs between them.
    return "set" in loop.source.kinds and not loop.source.always(WHOLE.is_met)
