"""Building expressions as a person would write them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby

from hcl_cst import build, nodes
from hcl_cst.nodes import Expression
from tf_fix.workspace.modules import literal_of
from tf_fix.workspace.references import address_of, free_names, is_resource, references

_OPPOSITES = {"==": "!=", "!=": "==", ">": "<=", "<=": ">", "<": ">=", ">=": "<"}
_RESERVED = frozenset(
    {"var", "local", "module", "data", "each", "count", "self", "path", "terraform", "ephemeral"}
    | {"true", "false", "null", "for", "in", "if"}
)
SHORT = 60


def bare(node: Expression) -> Expression:
    """Without the parentheses, or the quotes of Terraform 0.11, around it."""
    while True:
        inner = node.inner if isinstance(node, nodes.Parens) else getattr(node, "sole", None)
        if inner is None:
            return node
        node = inner


def spelling(node: nodes.Node) -> str:
    """Equal for nodes that differ only in layout."""
    return " ".join(token.text for token in node.tokens() if token.text.strip(", \r\n"))


def is_short(node: Expression) -> bool:
    return len(node.text) <= SHORT and "\n" not in node.text


def truth_of(node: Expression) -> bool | None:
    value = literal_of(bare(node))
    return value if isinstance(value, bool) else None


def is_null_literal(node: Expression) -> bool:
    return isinstance(node, nodes.Literal) and node.value is None


def is_empty(node: Expression) -> bool:
    node = bare(node)
    if isinstance(node, nodes.Call) and node.name in ("toset", "tolist", "tomap"):
        return all(map(is_empty, node.arguments))
    return isinstance(node, nodes.Tuple | nodes.Object) and not node.items


def is_traversal(node: Expression) -> bool:
    while isinstance(node, nodes.GetAttr | nodes.Index):
        node = node.source
    return isinstance(node, nodes.Name)


def arguments_of(node: Expression, *names: str) -> Sequence[Expression]:
    """Empty unless it is a plain call of one of these functions."""
    node = bare(node)
    is_wanted = isinstance(node, nodes.Call) and node.name in names and not node.expands
    return node.arguments if is_wanted and isinstance(node, nodes.Call) else ()


def is_injective_in(node: Expression, variable: str) -> bool:
    """Whether different values of a variable surely give different strings."""
    node = bare(node)
    if isinstance(node, nodes.Conditional):
        return is_injective_in(node.if_true, variable)
    parts = list(arguments_of(node, "format", "tostring"))
    if isinstance(node, nodes.Template):
        parts = [part.expression for part in node.parts if isinstance(part, nodes.Interpolation)]
    return node.text == variable or any(is_injective_in(part, variable) for part in parts)


def cannot_fail(node: Expression) -> bool:
    """Before 1.12, `&&` and `||` evaluate both sides, so only these may stand on the right."""
    node = bare(node)
    if isinstance(node, nodes.Binary):
        is_safe = node.operator in ("==", "!=") or all(map(_is_counted, (node.left, node.right)))
        return is_safe and all(cannot_fail(s) or _is_counted(s) for s in (node.left, node.right))
    return literal_of(node) is not None or is_null_literal(node) or address_of(node) is not None


def _is_counted(node: Expression) -> bool:
    return (
        any(map(is_block_reference, arguments_of(node, "length"))) or type(literal_of(node)) is int
    )


def is_block_reference(node: Expression) -> bool:
    address = address_of(node) or ""
    return is_resource(address) or address.startswith("module.")


def negation(node: Expression) -> Expression:
    node = bare(node)
    if (truth := truth_of(node)) is not None:
        return build.literal(not truth)
    if isinstance(node, nodes.Unary) and node.operator == "!":
        return bare(node.operand)
    if isinstance(node, nodes.Binary) and node.operator in _OPPOSITES:
        is_emptiness = node.operator == ">" and literal_of(node.right) == 0
        operator = "==" if is_emptiness and _is_counted(node.left) else _OPPOSITES[node.operator]
        return build.expression(f"a {operator} b", a=node.left, b=node.right)
    if isinstance(node, nodes.Binary) and node.operator in ("&&", "||"):
        template = "a || b" if node.operator == "&&" else "a && b"
        return build.expression(template, a=negation(node.left), b=negation(node.right))
    return build.expression("!a", a=node)


def conditional(condition: Expression, if_true: Expression, if_false: Expression) -> Expression:
    if (truth := truth_of(condition)) is not None:
        return if_true if truth else if_false
    if spelling(if_true) == spelling(if_false):
        return if_true
    first, second = truth_of(if_true), truth_of(if_false)
    if first is not None and second is not None:
        return bare(condition) if first else negation(condition)
    if first is not None and cannot_fail(if_false):
        left = bare(condition) if first else negation(condition)
        return build.expression("a || b" if first else "a && b", a=left, b=if_false)
    if second is not None and cannot_fail(if_true):
        left = negation(condition) if second else bare(condition)
        return build.expression("a || b" if second else "a && b", a=left, b=if_true)
    if_true, if_false = (
        build.expression("(x)", x=branch) if isinstance(branch, nodes.Conditional) else branch
        for branch in (if_true, if_false)
    )
    return build.expression("c ? a : b", c=condition, a=if_true, b=if_false)


def conjunction(first: Expression, second: Expression) -> Expression:
    """`second` is evaluated only if `first` holds."""
    return conditional(first, second, build.literal(False))


def given(condition: Expression, node: Expression) -> Expression:
    """The node, where the condition is known to hold."""
    inner = bare(node)
    if isinstance(inner, nodes.Conditional) and spelling(bare(inner.condition)) == spelling(
        condition
    ):
        return inner.if_true
    return node


def is_positive(amount: Expression) -> Expression:
    if type(known := literal_of(amount)) is int:
        return build.literal(known > 0)
    return build.expression("n > 0", n=amount)


def total(terms: Iterable[Expression]) -> Expression:
    amounts = [(term, literal_of(term)) for term in terms]
    fixed = sum(amount for _, amount in amounts if type(amount) is int)
    rest = [term for term, amount in amounts if type(amount) is not int]
    result, *others = [build.literal(fixed)] * bool(fixed or not rest) + rest
    for term in others:
        result = build.expression("a + b", a=result, b=term)
    return result


def merged(maps: Iterable[Expression]) -> Expression:
    flat = [inner for outer in maps for inner in arguments_of(outer, "merge") or [outer]]
    parts = [part for part in flat if not is_empty(part)] or [build.literal({})]
    return parts[0] if len(parts) == 1 else build.call("merge", *parts)


def field(node: Expression, step: str | int) -> Expression:
    """An attribute or an element, taken straight from a literal where it is one."""
    inner = bare(node)
    if isinstance(inner, nodes.Object) and all(item.literal_key for item in inner.items):
        items = {item.literal_key: item.value for item in inner.items}
        return items.get(str(step)) or build.literal(None)
    if isinstance(step, str):
        return build.attribute_of(node, step)
    if isinstance(inner, nodes.Tuple) and step < len(inner.items):
        return inner.items[step]
    return indexed(node, build.literal(step))


def indexed(collection: Expression, key: Expression) -> Expression:
    return build.expression("c[k]", c=collection, k=key)


def name(text: str) -> Expression:
    return build.expression("x", x=text)


def fresh_name(wanted: str, taken: Collection[str]) -> str:
    numbered = (f"{wanted}_{number}" for number in range(2, len(taken) + 4))
    return next(n for n in (wanted, *numbered) if n not in taken and n not in _RESERVED)


def joined_name(*names: str) -> str:
    """With no word twice in a row."""
    return "_".join(word for word, _ in groupby("_".join(names).split("_")))


def names_in(*roots: nodes.Node | None) -> set[str]:
    """Every name that is read or bound, so that a new one captures nothing."""
    found: set[str] = set()
    for node in (node for root in roots if root for node in root.walk()):
        if isinstance(node, nodes.Name):
            found.add(node.name)
        elif isinstance(node, nodes.For | nodes.TemplateFor):
            found |= {node.value_name, node.key_name or node.value_name}
    return found


def singular(plural: str) -> str:
    word = re.sub(r"\W+", "_", plural).strip("_")
    stem = re.sub(r"ies$", "y", re.sub(r"(?<=ss)es$|(?<=[^sue])s$|(?<=[^i]e)s$", "", word))
    return stem if stem.isidentifier() else "item"


def rebound(node: Expression, meanings: Mapping[str, Expression]) -> Expression:
    """With free names, or addresses such as `each.key`, replaced by what they mean."""
    return build.substitute(node, replacements_in(node, meanings))


def replacements_in(
    root: nodes.Node, meanings: Mapping[str, Expression]
) -> dict[nodes.Node, Expression]:
    table: dict[nodes.Node, Expression] = {}
    for reference in references(root):
        node, meaning = reference.node, meanings.get(reference.address)
        if meaning is None:
            while isinstance(node, nodes.GetAttr):
                node = node.source
            meaning = meanings.get(node.name) if isinstance(node, nodes.Name) else None
        if meaning is None:
            continue
        steps = (reference.node, *reversed(reference.ancestors))
        parent = next((s for s in steps if isinstance(s, nodes.GetAttr) and s.source is node), None)
        index = next((s for s in steps if isinstance(s, nodes.Index) and s.source is node), None)
        position = literal_of(index.key) if index else None
        if parent and isinstance(bare(meaning), nodes.Object):
            table[parent] = field(meaning, parent.name)
        elif index and type(position) is int and isinstance(meaning, nodes.Tuple):
            table[index] = field(meaning, position)
        else:
            table[node] = meaning
    return table


def loop_over(
    names: tuple[str | None, str],
    source: Expression,
    value: Expression,
    key: Expression | None = None,
    condition: Expression | None = None,
) -> Expression:
    """A `for` that declares its key only if it uses it."""
    key_name, value_name = names
    used = {found for part in (value, key, condition) if part for found in free_names(part)}
    return build.for_expression(
        key_name if key_name in used else None, value_name, source, value, key, condition
    )
