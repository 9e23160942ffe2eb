"""Changes to the attributes and blocks of a JSON body, made in the JSON that they are views of.

New values stay in native syntax, until `format.json_printer` writes them as JSON.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from hcl_cst import nodes, quoting
from hcl_cst.editing.sequences import regroup
from hcl_cst.json.syntax import COMMENT_KEY, JsonAttribute, name_of
from hcl_cst.nodes.tokens import Token

# Two of these blocks mean the same as one with the arguments of both.
_MERGEABLE = "locals"

_Table = Mapping[nodes.Node, Sequence[nodes.Node]]


def regroup_json(body: nodes.Body, groups: Sequence[Sequence[nodes.Node]]) -> nodes.Body:
    table: dict[nodes.Node, Sequence[nodes.Node]] = {}
    added: list[nodes.Node] = []
    for old, group in zip(body.items or [None], groups, strict=True):
        same = [new for new in group if _takes_place_of(new, old)]
        if isinstance(old, JsonAttribute) and same != [old]:
            table[old.member] = list(map(_member, same))
        elif isinstance(old, nodes.Block) and (same := same[:1]) != [old]:
            table[_json(old)] = list(map(_json, same))
        added += (new for new in group if new not in same)
    [value] = exchanged(body, table).elements
    assert isinstance(value, nodes.Node)
    for new in added:
        value = _with_item(value, new)
    return body.with_elements([value])


def exchanged(body: nodes.Body, table: _Table) -> nodes.Body:
    """With some JSON values or members exchanged. Labels that lose their last block go too."""

    def inside(node: nodes.Node) -> Sequence[nodes.Node]:
        if node in table:
            return table[node]
        if isinstance(node, nodes.ObjectItem):
            values = inside(node.value)
            return [node if v is node.value else _with_value(node, v) for v in values]
        if not isinstance(node, nodes.Object | nodes.Tuple):
            return [node]
        groups = [inside(item) for item in node.items]
        left = [new for group in groups for new in group]
        if tuple(left) == node.items:
            return [node]
        is_empty = all(isinstance(n, nodes.ObjectItem) and name_of(n) == COMMENT_KEY for n in left)
        return [] if is_empty and node not in body.elements else [regroup(node, groups)]

    return body.with_elements(
        new for old in body.elements if isinstance(old, nodes.Node) for new in inside(old)
    )


def _takes_place_of(new: nodes.Node, old: nodes.Node | None) -> bool:
    if isinstance(new, nodes.Block) and isinstance(old, nodes.Block):
        return (new.type, new.labels) == (old.type, old.labels)
    return isinstance(new, nodes.Attribute) and isinstance(old, nodes.Attribute)


def _json(item: nodes.Node) -> nodes.Node:
    """An attribute's value, or the object that holds a block's body."""
    if isinstance(item, nodes.Attribute):
        return item.value
    assert isinstance(item, nodes.Block)
    if item.body.is_json:
        return next(node for node in item.body.elements if isinstance(node, nodes.Node))
    value: nodes.Node = _empty("{}")
    for inner in item.body.items:
        value = _with_item(value, inner)
    return value


def _member(attribute: nodes.Node) -> nodes.ObjectItem:
    assert isinstance(attribute, nodes.Attribute)
    if isinstance(attribute, JsonAttribute):
        return attribute.member
    return _new_member(attribute.name, attribute.value)


def _new_member(name: str, value: nodes.Node) -> nodes.ObjectItem:
    return nodes.ObjectItem([quoting.json_string(name), Token(":", ":"), value])


def _with_value(member: nodes.ObjectItem, value: nodes.Node) -> nodes.ObjectItem:
    return member.with_replaced({member.value: value.with_trivia(member.value.trivia)})


def _empty(brackets: str) -> nodes.Node:
    kind = nodes.Object if brackets == "{}" else nodes.Tuple
    return kind([Token(bracket, bracket) for bracket in brackets])


def _appended(container: nodes.Node, *new: nodes.Node) -> nodes.Node:
    groups = [[item] for item in container.children()] or [[]]
    groups[-1] += new
    return regroup(container, groups)


def _with_item(holder: nodes.Node, item: nodes.Node) -> nodes.Node:
    if isinstance(item, nodes.Block):
        return _merged(holder, [item.type, *item.labels], _json(item))
    return _merged(holder, [name_of(_member(item))], _json(item))


def _merged(holder: nodes.Node, path: Sequence[str], value: nodes.Node) -> nodes.Node:
    """Puts a value under a path of keys, sharing those that exist."""
    if isinstance(holder, nodes.Tuple) and holder.items:
        last = holder.items[-1]
        return holder.with_replaced({last: _merged(last, path, value).with_trivia(last.trivia)})
    if not isinstance(holder, nodes.Object):
        holder = _empty("{}")
    named = [
        m for m in holder.children() if isinstance(m, nodes.ObjectItem) and name_of(m) == path[0]
    ]
    old = named[-1].value if named else None
    if path[1:]:
        value = _merged(old or _empty("{}"), path[1:], value)
    elif isinstance(old, nodes.Tuple):
        value = _appended(old, value)
    elif isinstance(old, nodes.Object) and path[0] == _MERGEABLE:
        value = _appended(old, *value.children())
    elif isinstance(old, nodes.Object):
        value = _appended(_empty("[]"), old, value)
    if named:
        return holder.with_replaced({named[-1]: _with_value(named[-1], value)})
    return _appended(holder, _new_member(path[0], value))
