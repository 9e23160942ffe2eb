"""The edits that an Editor has collected, in terms that suit either syntax."""

from __future__ import annotations

from typing import NamedTuple

from hcl_cst.nodes import Attribute, Block, Element, Expression, Node


class EditConflict(Exception):
    """Two edits cannot both be made."""


class NewAttribute(NamedTuple):
    name: str
    value: Expression
    after: str | None = None
    first: bool = False
    comment: str | None = None


class Additions:
    """What is added to one body."""

    __slots__ = ("attributes", "blocks", "nested")

    def __init__(self) -> None:
        self.attributes: dict[str, NewAttribute] = {}
        self.blocks: list[Block] = []
        # The contents of blocks that do not exist yet, by their type.
        self.nested: dict[str, Additions] = {}


class Changeset:
    def __init__(self) -> None:
        self.replacements: dict[Element, Node] = {}
        self.names: dict[Attribute, str] = {}
        self.comments: dict[Attribute, list[str]] = {}
        # For each item that goes, whether its comments go too.
        self.removals: dict[Node, bool] = {}
        self.before: dict[Node, list[Block]] = {}
        self.after: dict[Node, list[Block]] = {}
        # By block, or by the file for its top level.
        self.additions: dict[Node, Additions] = {}

    def targets(self) -> list[Node]:
        """The old nodes that change, or that something is put next to."""
        replaced = [node for node in self.replacements if isinstance(node, Node)]
        others = (self.names, self.comments, self.removals, self.before, self.after, self.additions)
        return replaced + [node for table in others for node in table]
