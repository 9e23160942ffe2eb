"""Keeps a node's code saying what its tree says, after it has been given other children."""

from __future__ import annotations

from typing import TypeVar

from hcl_cst import nodes
from hcl_cst.expressions import is_token
from hcl_cst.placement import is_on_splat_item, needs_parentheses, spans_lines_unbracketed
from hcl_cst.sequences import line_end_of, terminated
from hcl_cst.tokens import CLOSE_HEREDOC, NEWLINE, Token

N = TypeVar("N", bound=nodes.Node)


def repaired(node: N, original: nodes.Node) -> N:
    """The node with whatever parentheses and line ends its new children call for."""
    if isinstance(node, nodes.Block) and not node.body.is_json:
        return node.with_elements(_block_lines(node))
    # With another operator, even an operand that stays may need parentheses.
    settled = set() if isinstance(node, nodes.Binary) else set(original.elements)
    loose = {
        child: _parenthesized(child)
        for at, child in enumerate(node.elements)
        if child not in settled
        and isinstance(child, nodes.Expression)
        and _is_loose(child, node, at)
    }
    return _heredocs_ended(node.with_replaced(loose) if loose else node)


def _is_loose(child: nodes.Expression, parent: nodes.Node, at: int) -> bool:
    if isinstance(parent, nodes.Attribute | nodes.ObjectItem) and spans_lines_unbracketed(child):
        return True
    return needs_parentheses(child, parent, at) and not is_on_splat_item(child)


def _parenthesized(node: nodes.Node) -> nodes.Parens:
    elements = (Token("(", "(", node.trivia), node.with_trivia(""), Token(")", ")"))
    return _heredocs_ended(nodes.Parens(elements))


def _heredocs_ended(node: N) -> N:
    """Nothing may share a heredoc's closing line."""
    elements = list(node.elements)
    for at in range(1, len(elements)):
        before, element = elements[at - 1], elements[at]
        if isinstance(before, nodes.Node) and is_token(before.last_token, CLOSE_HEREDOC):
            if element.code.startswith(("\n", "\r\n")):
                continue
            line_end = line_end_of(before)
            if isinstance(element, Token) and element.kind == NEWLINE:
                # Its comment cannot stay on that line, so it moves to the next.
                trivia = line_end + element.trivia if element.trivia else ""
                elements[at] = Token(NEWLINE, line_end, trivia)
            elif isinstance(node, nodes.Object) and is_token(element, ","):
                elements[at] = Token(NEWLINE, line_end)
            else:
                elements[at] = element.with_trivia(line_end + element.trivia)
    return node if tuple(elements) == node.elements else node.with_elements(elements)


def _block_lines(block: nodes.Block) -> list[nodes.Element]:
    """A one-line block is opened up unless it holds at most one attribute, on that line."""
    *head, _, closer, end = block.elements
    items = list(block.body.items)
    if not is_token(head[-1], NEWLINE):
        fits = len(items) == 1 and len(items[0].elements) == 3 and "\n" not in items[0].trivia
        if not items or (fits and not is_token(items[0].last_token, CLOSE_HEREDOC)):
            return list(block.elements)
        indent = block.trivia.rpartition("\n")[2]
        head.append(Token(NEWLINE, line_end_of(block)))
        items = [i if i.trivia.strip() else i.with_trivia(indent + "  ") for i in items]
        closer = closer if closer.trivia.strip() else closer.with_trivia(indent)
    if items:
        items[-1] = terminated(items[-1], line_end_of(block))
    body = block.body if tuple(items) == block.body.items else nodes.Body(items)
    return [*head, body, closer, end]
