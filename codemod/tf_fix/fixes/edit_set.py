"""Edits to the nodes of some files, and the Rewriter that makes them all in one pass."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any

from hcl_cst import blocks, build, nodes
from hcl_cst.nodes import Block, Expression, Node
from hcl_cst.printer import printed
from hcl_cst.substitution import Substitution
from tf_fix.fixes.syntax import spelling
from tf_fix.fixes.trail import Table, Trail
from tf_fix.workspace.sources import SourceFile

# Terraform reads these without evaluating them, so JSON writes them without `${}`.
_BARE_IN_JSON = (
    *("depends_on", "ignore_changes", "replace_triggered_by", "variable.type"),
    *("moved.from", "moved.to", "import.to", "removed.from"),
)

Change = Callable[[Any], Node]


class EditSet:
    """Edits name the original nodes, and one may lie inside another."""

    def __init__(self, trail: Trail | None = None) -> None:
        trail = trail or Trail()
        self.replacements: Table[Node, Node] = Table(trail)
        self.changes: Table[Node, Mapping[Hashable, Change]] = Table(trail)
        self.places: Table[Node, tuple[Block | None, ...]] = Table(trail)
        """What stands where an item did. None is the item itself."""

    def replace(self, old: Node, new: Node) -> None:
        """This overrides the edits inside the node, and the changes to it so far."""
        self.replacements[old], self.changes[old] = new, {}

    def change(self, node: Node, change: Change, key: Hashable = None) -> None:
        """`change` is given the node with the other edits made. Of those with one key, the last counts."""
        self.changes[node] = {**self.changes.get(node, {}), key or change: change}

    def remove(self, *items: nodes.Attribute | Block) -> None:
        """With the comments directly above them."""
        for item in items:
            self.places[item] = ()

    def insert(self, block: Block, before: Block | None = None, after: Block | None = None) -> None:
        neighbour = before or after
        assert neighbour is not None
        there = list(self.places.get(neighbour, [None]))
        if all(other is None or spelling(other) != spelling(block) for other in there):
            there.insert(there.index(None) if before else len(there), block)
            self.places[neighbour] = tuple(there)

    def set_argument(
        self, block: Block, name: str, value: Expression, after: str | None = None
    ) -> None:
        self.change(block, lambda b: blocks.with_argument(b, name, value, after), name)

    def add_to_lifecycle(self, block: Block, check: Block) -> None:
        def add(lifecycle: Block) -> Block:
            return blocks.with_block(lifecycle, check)

        self.change(block, lambda b: blocks.with_nested(b, "lifecycle", add), spelling(check))

    def current(self, node: Expression) -> Expression:
        """The node with the edits so far."""
        new: Expression = _Editing(self).transform(node) if self.changes else node
        return node if new is node else build.native(new).with_trivia(node.trivia)

    def text(self, file: SourceFile) -> str:
        return self.texts([file]).get(file.path, file.text)

    def texts(self, files: Iterable[SourceFile]) -> dict[Path, str]:
        """Of the files that change."""
        trees = {file: _Editing(self).transform(file.tree) for file in files}
        if any(old.comments() for old in self.replacements):
            lost = lost_comments((file.tree, new) for file, new in trees.items())
            trees = {file: _Editing(self, lost).transform(file.tree) for file in trees}
        texts = {file: printed(file.tree, new, _BARE_IN_JSON) for file, new in trees.items()}
        return {file.path: text for file, text in texts.items() if text != file.text}


def lost_comments(versions: Iterable[tuple[nodes.File, nodes.File]]) -> Counter[str]:
    """Those in the old trees and not in the new. Only the items that differ are parsed."""
    balance: Counter[str] = Counter()
    for old, new in versions:
        before, after = ({item.code: item for item in tree.body.items} for tree in (old, new))
        balance.update(c for code in before.keys() - after.keys() for c in before[code].comments())
        balance.subtract(c for code in after.keys() - before.keys() for c in after[code].comments())
        balance.update(old.elements[-1].comments())
        balance.subtract(new.elements[-1].comments())
    return +balance


class _Editing(Substitution):
    def __init__(self, edits: EditSet, lost: Counter[str] | None = None) -> None:
        """`lost` has the comments that replacements drop. They go above their arguments."""
        super().__init__(edits.replacements.get)
        self._edits, self._lost = edits, lost
        self._offsets: list[int] = []

    def visit_file(self, node: nodes.File) -> None:
        self._offsets = sorted(found.start for found in (*self._edits.changes, *self._edits.places))

    def visit_block(self, node: Node) -> bool:
        """What holds no edit is not even parsed."""
        at = bisect_left(self._offsets, node.start)
        return at < len(self._offsets) and self._offsets[at] <= node.end and self.visit_node(node)

    visit_attribute = visit_block

    def leave_node(self, original: Node, updated: Node) -> Any:
        node = super().leave_node(original, updated)
        for change in self._edits.changes.get(original, {}).values():
            node = change(node)
        if self._lost and isinstance(original, nodes.Attribute) and node is not original:
            dropped = (Counter(original.comments()) - Counter(node.comments())) & self._lost
            self._lost.subtract(dropped)
            node = blocks.with_comments(node, list(dropped.elements()))
        if original in self._edits.places:
            return [block or node for block in self._edits.places[original]]
        return node
