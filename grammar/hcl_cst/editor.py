"""Collects edits to the nodes of one file, and gives the file's new text."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from hcl_cst import quoting
from hcl_cst.changeset import Additions, Changeset, EditConflict, NewAttribute
from hcl_cst.native_editor import edited_text, source_with_comments
from hcl_cst.nodes import Attribute, Block, Body, Expression, File, Node
from hcl_cst.printer import printed

__all__ = ["EditConflict", "Editor", "text_with_comments"]

_MOST_NESTED_LABELS = 2


class Editor:
    """Edits name the file's original nodes. Nothing changes outside the blocks that they touch.

    `bare_arguments` are the arguments that JSON writes without `${}`, such as `depends_on`.
    One that is written `variable.type` is bare only in blocks of that type.
    """

    def __init__(self, file: File, bare_arguments: Collection[str] = ()) -> None:
        self._file = file
        self._bare_arguments = bare_arguments
        self._changes = Changeset()

    def replace(self, old: Expression | Block, new: Expression | Block) -> None:
        if isinstance(old, Block) != isinstance(new, Block):
            raise TypeError("only a block replaces a block, and an expression an expression")
        if new is old:
            return
        earlier = self._changes.replacements.setdefault(old, new)
        if earlier is not new and _spelling(earlier) != _spelling(new):
            raise EditConflict(f"{old!r} is replaced by both {earlier!r} and {new!r}")

    def set_attribute(
        self,
        block: Block,
        name: str,
        value: Expression,
        after: str | None = None,
        first: bool = False,
        comment: str | None = None,
    ) -> None:
        """Replaces the argument's value, or adds the argument. A comment goes above it."""
        changes = self._changes
        for attribute in block.body.attributes.values():
            is_named = changes.names.get(attribute, attribute.name) == name
            if is_named and attribute not in changes.removals:
                self.replace(attribute.value, value)
                if comment:
                    changes.comments[attribute] = quoting.comment_lines(comment)
                return
        _add_attribute(self._additions(block), NewAttribute(name, value, after, first, comment))

    def keep_comments(self, attribute: Attribute, comments: Sequence[str]) -> None:
        """Puts comments, markers and all, on lines of their own above an argument."""
        self._changes.comments.setdefault(attribute, []).extend(comments)

    def rename_attribute(self, attribute: Attribute, name: str) -> None:
        if self._changes.names.setdefault(attribute, quoting.identifier(name)) != name:
            raise EditConflict(f"{attribute.name} is given two new names")

    def remove(self, item: Attribute | Block, with_comments: bool = False) -> None:
        """`with_comments` also takes those directly above the item and at its line's end."""
        removals = self._changes.removals
        removals[item] = with_comments or removals.get(item, False)

    def add_block(self, block: Block) -> None:
        self._additions(self._file).blocks.append(block)

    def insert_block(
        self, block: Block, before: Block | None = None, after: Block | None = None
    ) -> None:
        """Before a block means above its comments. With neither, the block ends the file."""
        if before is not None and after is not None:
            raise ValueError("a block is inserted before one block or after one, but not both")
        if before is not None:
            self._changes.before.setdefault(before, []).append(block)
        elif after is not None:
            self._changes.after.setdefault(after, []).append(block)
        else:
            self.add_block(block)

    def add_to_nested(
        self, block: Block, nested_type: str, item: Block | tuple[str, Expression]
    ) -> None:
        """Adds to the nested block of this type, which is made if there is none."""
        existing = (b for b in block.body.blocks_of(nested_type) if b not in self._changes.removals)
        nested = next(existing, None)
        if nested is None:
            missing = self._additions(block).nested
            additions = missing.setdefault(quoting.identifier(nested_type), Additions())
        else:
            additions = self._additions(nested)
        if isinstance(item, Block):
            if not any(_spelling(item) == _spelling(other) for other in additions.blocks):
                additions.blocks.append(item)
        elif nested is None:
            _add_attribute(additions, NewAttribute(*item))
        else:
            self.set_attribute(nested, *item)

    def apply(self) -> str:
        """The new text. Raises EditConflict for edits that overlap."""
        touched = _touched(self._file, self._changes)
        if self._file.body.is_json:
            from hcl_cst.json_editor import edited_json

            return edited_json(self._file, self._changes, self._bare_arguments)
        return edited_text(self._file, self._changes, touched)

    def _additions(self, owner: Node) -> Additions:
        return self._changes.additions.setdefault(owner, Additions())


def text_with_comments(file: File, item: Attribute | Block) -> str:
    """The item's lines, with the comment lines directly above and the comment at its end."""
    if file.body.is_json:
        return item.text
    return source_with_comments(file.code, item)


def _spelling(node: Node) -> str:
    return node.text if isinstance(node, Block) else printed(node)


def _add_attribute(additions: Additions, new: NewAttribute) -> None:
    earlier = additions.attributes.setdefault(quoting.identifier(new.name), new)
    if earlier is not new and _spelling(earlier.value) != _spelling(new.value):
        raise EditConflict(f"{new.name} is set to both {earlier.value!r} and {new.value!r}")


def _touched(file: File, changes: Changeset) -> set[Node]:
    """The edited nodes and all that hold them, once the edits are seen to agree."""
    touched: set[Node] = set()
    parents: dict[Node, dict[Node, Node]] = {}
    gone = changes.replacements.keys() | changes.removals.keys()
    inner = changes.names.keys() | changes.comments.keys() | changes.additions.keys()
    for target in changes.targets():
        path = _path(file, target, parents)
        touched.update(path)
        for holder in path[:-1]:
            if holder in gone:
                raise EditConflict(f"{target!r} is edited, but {holder!r} does not stay")
        if target in gone and (
            target in inner or (target in changes.removals and target in changes.replacements)
        ):
            raise EditConflict(f"{target!r} is edited, but does not stay")
        if isinstance(target, Attribute) and target in changes.names:
            _check_names(path[-3], changes)
    return touched


def _check_names(owner: Node, changes: Changeset) -> None:
    assert isinstance(owner, Block | File)
    staying = (a for a in owner.body.attributes.values() if a not in changes.removals)
    names = [changes.names.get(attribute, attribute.name) for attribute in staying]
    names += changes.additions.get(owner, Additions()).attributes
    if twice := [name for name in names if names.count(name) > 1]:
        raise EditConflict(f"{twice[0]} would be set twice")


def _path(file: File, target: Node, parents: dict[Node, dict[Node, Node]]) -> list[Node]:
    """From the file down to the target, without reading blocks that cannot hold it.

    `parents` keeps those within each argument, since offsets are slow to find in a long chain.
    """
    start, end = target.start, target.end
    pending: list[list[Node]] = [[file]]
    for path in pending:
        if path[-1] is target:
            return path
        if isinstance(top := path[-1], Expression):
            if top not in parents:
                parents[top] = {child: node for node in top.walk() for child in node.children()}
            inner = [target]
            while inner[-1] in parents[top]:
                inner.append(parents[top][inner[-1]])
            if inner[-1] is top:
                return path + inner[-2::-1]
            continue
        children = _readings(path[-1])
        pending += [[*path, c] for c in children if c.start <= start and end <= c.end]
    raise ValueError(f"{target!r} is not a node of the file that is being edited")


def _readings(node: Node) -> list[Node]:
    """A node's children. In JSON, a member may have been read as an attribute or as blocks."""
    children = list(node.children())
    if isinstance(node, Body) and node.is_json:
        for labels in range(_MOST_NESTED_LABELS + 1):
            children += [b for name in node.attributes for b in node.blocks_of(name, labels)]
    return children
