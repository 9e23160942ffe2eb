"""Changes to the code that goes into a new root. One may lie inside another."""

from __future__ import annotations

from collections.abc import Callable

from hcl_cst import build, nodes
from hcl_cst.editor import Editor

Change = Callable[[nodes.Expression], nodes.Expression]


class Edits:
    def __init__(self) -> None:
        self._changes: dict[nodes.Node, list[Change]] = {}
        self._additions: dict[nodes.Node, tuple[str, nodes.Expression]] = {}
        self._blocks: dict[nodes.Node, nodes.Block] = {}

    def change(self, node: nodes.Expression, change: Change) -> None:
        """`change` is given the node with the changes inside it already made."""
        self._changes.setdefault(node, []).append(change)

    def put(self, node: nodes.Expression, replacement: nodes.Expression) -> None:
        self.change(node, lambda _: replacement)

    def add(self, block: nodes.Block, name: str, value: nodes.Expression) -> None:
        self._additions[block] = name, value

    def replace_block(self, old: nodes.Block, new: nodes.Block) -> None:
        self._blocks[old] = new

    def make_in(self, editor: Editor, top: nodes.Node) -> None:
        pending = [top]
        while pending:
            node = pending.pop()
            if node in self._changes and isinstance(node, nodes.Expression):
                editor.replace(node, self.rewritten(node))
                continue
            if node in self._blocks and isinstance(node, nodes.Block):
                editor.replace(node, self._blocks[node])
                continue
            if node in self._additions and isinstance(node, nodes.Block):
                editor.set_attribute(node, *self._additions[node])
            pending += node.children()

    def rewritten(self, node: nodes.Expression) -> nodes.Expression:
        def inner(part: nodes.Node) -> nodes.Node | None:
            is_changed = part is not node and part in self._changes
            return (
                self.rewritten(part) if is_changed and isinstance(part, nodes.Expression) else None
            )

        result = build.transform(node, inner).with_trivia("")
        for change in self._changes.get(node, ()):
            result = change(result)
        return result
