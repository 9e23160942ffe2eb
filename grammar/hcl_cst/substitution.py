"""The Rewriters that put nodes in the places of others, and that turn JSON into native syntax."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from hcl_cst import nodes, quoting
from hcl_cst.nodes.tokens import NAME, NEWLINE, Token
from hcl_cst.rewriter import Rewriter

Replace = Callable[[nodes.Node], nodes.Node | None]


class Substitution(Rewriter):
    """Asks `replace` about each node from the top down, but not about those in a replaced one.

    A new string joins the template that it is put in, and an argument is never a lone `"${x}"`.
    """

    def __init__(self, replace: Replace) -> None:
        self._replace = replace
        self._found: dict[nodes.Node, nodes.Node] = {}

    def visit_node(self, node: nodes.Node) -> bool:
        if (new := self._replace(node)) is not None:
            self._found[node] = new
        return new is None

    def leave_node(self, original: Any, updated: Any) -> Any:
        if original in self._found:
            new = self._found[original]
            return new.with_trivia(original.trivia) if isinstance(new, nodes.Expression) else new
        if updated is original:
            return original
        if isinstance(updated, nodes.Template) and not (updated.is_heredoc or _strips(updated)):
            return updated.with_changes(parts=list(self._joined(original, updated)))
        if isinstance(updated, nodes.Attribute) and original.value in self._found:
            return updated.with_changes(value=unwrapped(updated.value))
        return updated

    def _joined(self, original: nodes.Template, updated: nodes.Template) -> Iterator[nodes.Node]:
        has_text = any(isinstance(part, nodes.Text) for part in updated.parts)
        for part in updated.parts:
            inner = getattr(part, "expression", None)
            is_new = part not in original.parts and not part.comments()
            # With an empty string gone, a lone `${x}` might be left, which converts nothing.
            if is_new and _is_plain_string(inner) and inner and (inner.parts or has_text):
                yield from inner.parts
            else:
                yield part


def unwrapped(node: nodes.Expression) -> nodes.Expression:
    while isinstance(node, nodes.Template) and node.sole:
        node = node.sole.with_trivia(node.trivia)
    return node


def _is_plain_string(node: object) -> bool:
    if not isinstance(node, nodes.Template) or node.is_heredoc or _strips(node):
        return False
    return all(isinstance(part, nodes.Text | nodes.Interpolation) for part in node.parts)


def _strips(template: nodes.Template) -> bool:
    return any("~" in token.text for token in template.tokens() if token.kind in ("${", "%{", "}"))


def is_json_string(node: nodes.Element) -> bool:
    return isinstance(node, nodes.Template) and node.is_json


def in_native_syntax(node: nodes.Node) -> nodes.Node:
    return _ToNative().transform(node) if any(map(is_json_string, node.walk())) else node


class _ToNative(Rewriter):
    def leave_template(self, original: nodes.Template, updated: nodes.Template) -> nodes.Node:
        if not original.is_json:
            return updated
        return (updated.sole or quoting.template(updated.parts)).with_trivia(original.trivia)

    def leave_object(self, original: nodes.Object, updated: nodes.Object) -> nodes.Node:
        """JSON may break its lines anywhere, so only the choice of one line or many is kept."""
        if not any(is_json_string(item.key) for item in original.items):
            return updated
        is_tall = "\n" in original.text
        elements: list[nodes.Element] = [updated.elements[0]]
        for item in updated.items:
            key, name = item.key, item.literal_key
            if name is not None and quoting.object_key(name) == name:
                key = nodes.BareKey([Token(NAME, name)])
            key = key.with_trivia("\n" if is_tall and not elements[1:] else " ")
            elements += (
                nodes.ObjectItem([key, Token("=", "=", " "), item.value.with_trivia(" ")]),
                Token(NEWLINE, "\n") if is_tall else Token(",", ","),
            )
        if is_tall:
            return nodes.Object([*elements, Token("}", "}")])
        return nodes.Object([*elements[:-1], Token("}", "}", " ")])
