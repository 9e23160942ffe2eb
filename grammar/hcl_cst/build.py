"""Makes new nodes from templates, Python values and other nodes.

Every function prints its result and parses that again, so what it returns is valid syntax, and
shares no node with its arguments. Comments inside the arguments are kept.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeVar, overload

from hcl_cst import quoting
from hcl_cst.expressions import CONSTANTS
from hcl_cst.lexer import is_identifier
from hcl_cst.nodes import (
    Attribute,
    BareKey,
    Block,
    Call,
    Element,
    Expression,
    For,
    GetAttr,
    Index,
    Label,
    Name,
    Node,
    Object,
    ObjectItem,
    Parens,
    Splat,
    Template,
    TemplateFor,
    Token,
    Tuple,
)
from hcl_cst.parser import parse, parse_expression
from hcl_cst.placement import has_line_end, is_on_splat_item
from hcl_cst.printer import Table, is_json_object, printed
from hcl_cst.tokens import NAME, NEWLINE

Replace = Callable[[Node], Node | None]
_Kind = TypeVar("_Kind", bound=Node)


def expression(template: str, /, **parts: Node | str) -> Expression:
    """The template, in which each name that is given a node is replaced by that node.

    A string renames instead: a name, a `for` variable, an attribute name or a bare key.
    """
    pattern = _expression_template(template)
    return _reread(pattern, dict(_fillings(pattern, parts)))


def block(template: str, /, **parts: Node | str) -> Block:
    """As `expression`. A string also replaces a label, and comment lines may come first."""
    pattern = _block_template(template)
    return _block_from(pattern.trivia + printed(pattern, dict(_fillings(pattern, parts))))


@overload
def transform(node: Expression, replace: Replace) -> Expression: ...
@overload
def transform(node: _Kind, replace: Replace) -> _Kind: ...
def transform(node: Node, replace: Replace) -> Node:
    """Asks `replace` about each node from the top down, but not about those in a replaced one."""
    table: dict[Element, Node] = {}
    pending = [node]
    while pending:
        old = pending.pop()
        new = replace(old)
        if new is None:
            pending += reversed(old.children())
        elif new is not old:
            table[old] = new
    return _rebuilt(node, table) if table else node


@overload
def substitute(node: Expression, replacements: Mapping[Any, Node]) -> Expression: ...
@overload
def substitute(node: _Kind, replacements: Mapping[Any, Node]) -> _Kind: ...
def substitute(node: Node, replacements: Mapping[Any, Node]) -> Node:
    return transform(node, replacements.get)


def native(node: Expression) -> Expression:
    """A copy in native syntax, whichever syntax the node was read from."""
    return _expression_from(printed(node))


def literal(value: object) -> Expression:
    return _expression_from(_spelled(value))


def call(name: str, *arguments: Expression, expands: bool = False) -> Expression:
    if expands and not arguments:
        raise ValueError("there is no argument to expand")
    function = "::".join(quoting.identifier(part) for part in name.split("::"))
    holes = ", ".join(_holes(arguments))
    return _filled(f"{function}({holes}{'...' * expands})", arguments)


def tuple_of(items: Iterable[Expression]) -> Expression:
    nodes = list(items)
    if len(nodes) > 1 and any("\n" in node.text for node in nodes):
        return _filled("[\n" + "".join(f"  {hole},\n" for hole in _holes(nodes)) + "]", nodes)
    return _filled(f"[{', '.join(_holes(nodes))}]", nodes)


def object_of(
    pairs: Iterable[tuple[str | Expression, Expression]], multiline: bool | None = None
) -> Expression:
    """Unless told otherwise, only a single short item shares its line with the braces."""
    nodes: list[Expression] = []
    items = [f"{_key(key, nodes)} = {_hole(value, nodes)}" for key, value in pairs]
    if multiline is None:
        multiline = len(items) > 1 or any("\n" in node.text for node in nodes)
    return _filled(_braced(items, multiline), nodes)


def attribute_of(source: Expression, name: str) -> Expression:
    step = f".{name}" if is_identifier(name) else f"[{quoting.quoted(name)}]"
    return _filled("_0" + step, [source])


def template_of(parts: Iterable[str | Expression]) -> Expression:
    nodes = [literal(part) if isinstance(part, str) else part for part in parts]
    nodes = [node for node in nodes if not isinstance(node, Template) or node.parts]
    return _filled('"' + "".join(f"${{{hole}}}" for hole in _holes(nodes)) + '"', nodes)


def for_expression(
    key_name: str | None,
    value_name: str,
    source: Expression,
    value: Expression,
    key: Expression | None = None,
    condition: Expression | None = None,
    groups: bool = False,
) -> Expression:
    if groups and key is None:
        raise ValueError("only a for-expression with a key can group its values")
    nodes: list[Expression] = []
    names = ", ".join(_variable(name) for name in (key_name, value_name) if name is not None)
    text = f"for {names} in {_hole(source, nodes)} : "
    if key is not None:
        text += f"{_hole(key, nodes)} => "
    text += _hole(value, nodes) + "..." * groups
    if condition is not None:
        text += f" if {_hole(condition, nodes)}"
    return _filled(f"[{text}]" if key is None else f"{{ {text} }}", nodes)


def tuple_to_object(
    tuple_node: Tuple,
    keys: Sequence[str | Expression],
    values: Sequence[Expression] | None = None,
) -> Expression:
    """An object with the tuple's lines and comments, and its items unless others are given."""
    pairs = iter(list(zip(keys, tuple_node.items if values is None else values, strict=True)))
    if len(keys) != len(tuple_node.items):
        raise ValueError(f"{len(keys)} keys were given for {len(tuple_node.items)} items")
    nodes: list[Expression] = []
    text, gap = "{", ""
    for element in tuple_node.elements[1:-1]:
        gap += element.trivia
        if isinstance(element, Token):
            continue
        key, value = next(pairs)
        comma = "," if nodes and not has_line_end(gap) else ""
        text += f"{comma}{gap or ' '}{_key(key, nodes)} = {_hole(value, nodes)}"
        gap = ""
    gap += tuple_node.elements[-1].trivia
    return _filled(text + (gap or " " * bool(nodes)) + "}", nodes)


def with_items(
    node: Tuple | Call | Object,
    items: Iterable[Expression | ObjectItem | tuple[str | Expression, Expression]],
) -> Expression:
    """The same brackets around other items. An object takes its items, or pairs.

    With as many items as before, lines and comments stay as they are. Otherwise comments stay
    with the old items that are given again.
    """
    if is_json_object(node):
        return object_of([_pair(item) for item in items], "\n" in node.text)
    old: Sequence[Node] = node.arguments if isinstance(node, Call) else node.items
    new = [_item(item) if isinstance(node, Object) else _plain(item) for item in items]
    if len(new) == len(old):
        return _expression_from(printed(node, dict(zip(old, new, strict=True))))
    if isinstance(node, Call) and node.expands and not new:
        raise ValueError("there is no argument to expand")
    return _relisted(node, new)


def _relisted(node: Tuple | Call | Object, new: Sequence[Node]) -> Expression:
    is_object = isinstance(node, Object)
    holes = [f"{hole} = 0" if is_object else hole for hole in _holes(new)]
    opener, closer = "{}" if is_object else "[]"
    ending = "" if is_object else ","
    last_ending = ending
    if isinstance(node, Call):
        opener, closer = node.name + "(", ")"
        last_ending = "..." if node.expands else ending
    if new and any(has_line_end(element.trivia) for element in node.elements[1:]):
        above, beside = _comments_by_item(node)
        lines = [opener + beside.get(None, "")]
        for hole, item in zip(holes, new, strict=True):
            end = last_ending if hole is holes[-1] else ending
            lines += [*above.get(item, ()), f"  {hole}{end}{beside.get(item, '')}"]
        text = "\n".join([*lines, *above.get(None, ()), closer])
    elif is_object:
        text = _braced(holes, multiline=False)
    else:
        text = opener + ", ".join(holes) + last_ending.strip(",") + closer
    pattern = parse_expression(text)
    return _expression_from(printed(pattern, dict(zip(pattern.children(), new, strict=True))))


def _comments_by_item(
    node: Node,
) -> tuple[dict[Node | None, list[str]], dict[Node | None, str]]:
    """Comments above each item and at its line's end. None is the bracket's own."""
    above: dict[Node | None, list[str]] = {}
    beside: dict[Node | None, str] = {}
    previous: Node | None = None
    gap = ""
    for element in node.elements[1:]:
        gap += element.trivia
        if isinstance(element, Token) and element is not node.elements[-1]:
            gap += element.text * (element.kind == NEWLINE)
            continue
        comments = Token("", "", gap).comments()
        if comments and "\n" not in gap[: gap.index(comments[0])]:
            beside[previous] = " " + comments.pop(0)
        previous = None if isinstance(element, Token) else element
        above[previous] = ["  " + comment for comment in comments]
        gap = ""
    return above, beside


def _pair(item: object) -> tuple[str | Expression, Expression]:
    if isinstance(item, ObjectItem):
        return item.key, item.value
    if not isinstance(item, tuple):
        raise TypeError(f"an object takes items or pairs, and not {item!r}")
    key, value = item
    return key, value


def _item(item: object) -> Node:
    is_json = isinstance(item, ObjectItem) and getattr(item.key, "is_json", False)
    if isinstance(item, ObjectItem) and not is_json:
        return item
    return object_of([_pair(item)]).children()[0]


def _plain(item: object) -> Node:
    if not isinstance(item, Expression):
        raise TypeError(f"{item!r} is not an expression")
    return item


def _braced(items: Sequence[str], multiline: bool) -> str:
    if not items:
        return "{}"
    if multiline:
        return "{\n" + "".join(f"  {item}\n" for item in items) + "}"
    return f"{{ {', '.join(items)} }}"


def _spelled(value: object) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return "true" if value else "false"
        case int() | Decimal() if Decimal(value).is_finite():
            return format(Decimal(value), "f")
        case str():
            return quoting.quoted(value)
        case list() | tuple():
            return f"[{', '.join(map(_spelled, value))}]"
        case dict() if all(isinstance(key, str) for key in value):
            items = [f"{quoting.object_key(k)} = {_spelled(v)}" for k, v in value.items()]
            return _braced(items, len(items) > 1 or any("\n" in item for item in items))
    raise ValueError(f"HCL has no literal for {value!r}")


def _holes(nodes: Sequence[Node]) -> list[str]:
    return [f"_{number}" for number in range(len(nodes))]


def _hole(node: Expression, nodes: list[Expression]) -> str:
    nodes.append(node)
    return f"_{len(nodes) - 1}"


def _key(key: str | Expression, nodes: list[Expression]) -> str:
    if isinstance(key, BareKey):
        key = key.name
    elif isinstance(key, Template) and key.literal is not None:
        key = key.literal
    return quoting.object_key(key) if isinstance(key, str) else f"({_hole(key, nodes)})"


def _filled(template: str, nodes: Sequence[Expression]) -> Expression:
    return expression(template, **dict(zip(_holes(nodes), nodes, strict=True)))


def _variable(name: str) -> str:
    if name in CONSTANTS:
        raise ValueError(f"{name!r} cannot name a variable")
    return quoting.identifier(name)


def _fillings(
    pattern: Node, parts: Mapping[str, Node | str]
) -> Iterator[tuple[Element, Node | str]]:
    """What is printed in the place of each hole of a template."""
    names = {name: part for name, part in parts.items() if isinstance(part, str)}
    for node in pattern.walk():
        match node:
            case Name() if node.name in parts:
                part = parts[node.name]
                yield node, _expression_from(_variable(part)) if isinstance(part, str) else part
            case ObjectItem(key=Parens(inner=Name(name=name))) if name in parts.keys() - names:
                # Such a key gets its parentheses back if it needs them.
                yield node.key, parts[name]
            case BareKey() if node.name in names:
                yield node, quoting.object_key(names[node.name])
            case Label() if node.value in names:
                yield node, quoting.quoted(names[node.value])
            case GetAttr() if node.name in names and not is_identifier(names[node.name]):
                yield node.elements[1], "["
                yield node.elements[2], quoting.quoted(names[node.name]) + "]"
            case GetAttr() | Attribute() | For() | TemplateFor():
                for token in node.elements:
                    if isinstance(token, Token) and token.kind == NAME and token.text in names:
                        yield token, quoting.identifier(names[token.text])


def _rebuilt(node: Node, table: Table) -> Node:
    if isinstance(node, Expression):
        return _reread(node, table).with_trivia(node.trivia)
    text = printed(node, table)
    if isinstance(node, ObjectItem):
        return parse_expression("{\n" + text + "\n}").children()[0].with_trivia(node.trivia)
    if isinstance(node, Attribute | Block):
        return parse(node.trivia + text).body.items[0]
    raise TypeError(f"a {type(node).__name__} cannot be transformed by itself")


def _reread(node: Expression, table: Table) -> Expression:
    text = printed(node, table)
    root: Node | str = node
    while isinstance(root, GetAttr | Index | Splat) and root not in table:
        root = root.source
    if isinstance(root, Node):
        root = table.get(root, root)
    if isinstance(root, Node) and is_on_splat_item(root):
        splat = _expression_from("_[*]" + text)
        assert isinstance(splat, Splat)
        return splat.each
    return _expression_from(text)


def _expression_from(text: str) -> Expression:
    return parse_expression(text + "\n")


def _block_from(text: str) -> Block:
    items = parse(text.lstrip("\r\n").rstrip() + "\n").body.items
    if len(items) != 1 or not isinstance(items[0], Block):
        raise ValueError(f"expected exactly one block in {text!r}")
    return items[0]


_expression_template = lru_cache(maxsize=512)(_expression_from)
_block_template = lru_cache(maxsize=128)(_block_from)
