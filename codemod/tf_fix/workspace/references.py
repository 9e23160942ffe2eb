"""Finding what an expression or a block refers to, with shadowed names left out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from hcl_cst import ParseError, nodes, parse_expression
from tf_fix.workspace.modules import Declaration, literal_of

_PROVIDER_ARGUMENTS = {
    **dict.fromkeys(("resource", "data", "ephemeral", "action", "import"), ("provider",)),
    "module": ("providers",),
}
# Arguments that name things without evaluating them.
_NOT_EVALUATED = {
    "variable": ("type",),
    "lifecycle": ("ignore_changes",),
    "dynamic": ("iterator",),
    "provisioner": ("when", "on_failure"),
}
MODES = ("data", "ephemeral", "action")
"""The first words of the addresses that have three."""


class Reference(NamedTuple):
    address: str
    """`var.x`, `local.x`, `module.m`, `data.t.n`, `t.n`, `each.key`, or a free name."""
    node: nodes.Expression
    ancestors: tuple[nodes.Node, ...]
    """From the outermost to the node's parent. Of nested operators, only the innermost is here."""

    @property
    def parent(self) -> nodes.Node | None:
        return self.ancestors[-1] if self.ancestors else None

    def inside(self, kind: type[nodes.Block | nodes.Attribute], name: str) -> list[nodes.Node]:
        """The ancestors that are a block of this type, or an attribute of this name."""
        field = "type" if kind is nodes.Block else "name"
        return [a for a in self.ancestors if isinstance(a, kind) and getattr(a, field) == name]


def address_of(node: nodes.Node) -> str | None:
    """The address, if the node is exactly a reference and its first name is not shadowed."""
    if not isinstance(node, nodes.GetAttr):
        return None
    source = node.source
    if isinstance(source, nodes.Name):
        return None if source.name in MODES else f"{source.name}.{node.name}"
    if isinstance(source, nodes.GetAttr) and isinstance(root := source.source, nodes.Name):
        is_mode = root.name in MODES
        return f"{root.name}.{source.name}.{node.name}" if is_mode else None
    return None


def is_resource(address: str) -> bool:
    root, dot, _ = address.partition(".")
    return bool(dot) and root not in (
        "var",
        "local",
        "module",
        "each",
        "count",
        "self",
        "path",
        "terraform",
    )


def references(root: nodes.Node, bound: frozenset[str] = frozenset()) -> list[Reference]:
    found = []
    pending: list[tuple[nodes.Node, frozenset[str], tuple[nodes.Node, ...]]] = [(root, bound, ())]
    while pending:
        node, names, ancestors = pending.pop()
        address = node.name if isinstance(node, nodes.Name) else address_of(node)
        if address is not None and isinstance(node, nodes.Expression):
            if address.partition(".")[0] not in names:
                found.append(Reference(address, node, ancestors))
            continue
        # Only the nearest link of an operator chain is kept, so a long one stays linear.
        chained = (
            isinstance(node, nodes.Binary) and ancestors and isinstance(ancestors[-1], nodes.Binary)
        )
        inner = (*ancestors[: -1 if chained else None], node)
        pending.extend(
            (child, visible, inner) for child, visible in _scoped(node, names, ancestors)[::-1]
        )
    return found


def _scoped(
    node: nodes.Node, names: frozenset[str], ancestors: tuple[nodes.Node, ...]
) -> list[tuple[nodes.Node, frozenset[str]]]:
    """The children that are evaluated, each with the names that are bound for it."""
    children = list(node.children())
    if isinstance(node, nodes.For | nodes.TemplateFor):
        inner = names | {node.value_name, node.key_name or ""}
        return [(child, names if child is node.source else inner) for child in children]
    owner = ancestors[-1] if ancestors else None
    if isinstance(node, nodes.Attribute) and _names_providers(node, ancestors):
        return [(key, names) for key in provider_keys(node.value)]
    if isinstance(node, nodes.Body) and isinstance(owner, nodes.Block):
        skipped = [node.attributes.get(name) for name in _NOT_EVALUATED.get(owner.type, ())]
        children = [child for child in children if child not in skipped]
        if owner.type == "dynamic":
            inner = names | {iterator_name(owner)}
            outside = node.attributes.get("for_each")
            return [(child, names if child is outside else inner) for child in children]
    return [(child, names) for child in children]


def _names_providers(node: nodes.Attribute, ancestors: tuple[nodes.Node, ...]) -> bool:
    block = ancestors[-2] if len(ancestors) > 1 else None
    return isinstance(block, nodes.Block) and node.name in _PROVIDER_ARGUMENTS.get(block.type, ())


def provider_keys(node: nodes.Expression) -> list[nodes.Expression]:
    """Of `provider = aws.by_region[each.key]`, OpenTofu evaluates only the key."""
    items = [item.value for item in node.items] if isinstance(node, nodes.Object) else [node]
    return [found.key for found in map(static, items) if isinstance(found, nodes.Index)]


def ignored_changes(block: Declaration) -> set[str]:
    """The arguments that `ignore_changes` names in whole or in part, or `all`."""
    listed = block.lifecycle("ignore_changes")
    items = getattr(listed.value, "items", [listed.value]) if listed else ()
    return {r.address.partition(".")[0] for item in items for r in references(static(item))}


def is_destroy_provisioner(provisioner: nodes.Block) -> bool:
    when = provisioner.body.attributes.get("when")
    return when is not None and static(when.value).text == "destroy"


def iterator_name(dynamic: nodes.Block) -> str:
    given = dynamic.body.attributes.get("iterator")
    if given is None:
        return dynamic.labels[0] if dynamic.labels else ""
    return given.value.name if isinstance(given.value, nodes.Name) else str(literal_of(given.value))


def references_in(declaration: Declaration) -> list[Reference]:
    return [found for layer in declaration.layers for found in references(layer)]


def free_names(node: nodes.Node) -> set[str]:
    return {reference.address.partition(".")[0] for reference in references(node)}


def traversals(root: nodes.Expression) -> Iterator[nodes.Expression]:
    """Each reference with the attributes and literal indexes that follow it."""
    for reference in references(root):
        node = reference.node
        for outer in reversed(reference.ancestors):
            is_literal = isinstance(outer, nodes.Index) and literal_of(outer.key) is not None
            if not (isinstance(outer, nodes.GetAttr) or is_literal):
                break
            assert isinstance(outer, nodes.Expression)
            node = outer
        yield node


def static(node: nodes.Expression) -> nodes.Expression:
    """A reference that JSON, or Terraform 0.11, wrote as a string."""
    if isinstance(node, nodes.Template):
        try:
            return node.sole or parse_expression(node.literal or "")
        except ParseError:
            return node
    return node


def has_condition(declaration: Declaration) -> bool:
    bodies = (b.body for layer in declaration.layers for b in layer.body.blocks_of("lifecycle"))
    return any(b.blocks_of("precondition") or b.blocks_of("postcondition") for b in bodies)


def depends_on(declaration: Declaration) -> list[str]:
    return [found.address for found in awaited_by(declaration)]


def awaited_by(declaration: Declaration) -> list[Reference]:
    listed = declaration.argument("depends_on")
    items = listed.items if isinstance(listed, nodes.Tuple) else ()
    return [found for item in items for found in references(static(item))[:1]]
