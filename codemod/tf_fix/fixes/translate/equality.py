"""Whether an id differs from another, or from a word that stands for "none"."""

from __future__ import annotations

from collections.abc import Iterator

from hcl_cst import build, nodes
from hcl_cst.nodes import Expression
from tf_fix.evaluate.planned import is_identifying
from tf_fix.fixes import simplify, syntax
from tf_fix.fixes.draft import Untranslatable
from tf_fix.fixes.translate import attributes, naming
from tf_fix.fixes.translate.context import Context
from tf_fix.fixes.translate.query import Query
from tf_fix.values.model import Unknown, Value
from tf_fix.workspace.modules import is_null_literal, literal_of


class Unlike(Query):
    suffix = "is_set"
    type_text = "bool"
    goal = "the result of comparing it"

    def __init__(self, word: str) -> None:
        self.word = build.literal(word)
        spelled = self.word.text.replace("{", "{{").replace("}", "}}")
        self.subject = f"whether {{}} is not {spelled}"

    def is_known(self, value: Value) -> bool:
        return not isinstance(value, Unknown)

    def of(self, node: Expression) -> Expression:
        if isinstance(literal := literal_of(node), str) or is_null_literal(node):
            return build.literal(literal != literal_of(self.word))
        return build.expression("a != b", a=node, b=self.word)

    def of_attribute(self, owner: Context, name: str) -> Expression | None:
        if not (owner.resources and all(is_identifying(r, name) for r in owner.resources)):
            return None
        owner.draft.notes[f"it assumes that a resource's {name} is never {self.word.text}"] = None
        return attributes.surely(owner, name)


def stands_for_nothing(site: Context, word: str) -> bool:
    """Whether the word is written as what the value is when there is no other.

    Any other string may be the real id of a resource that is already deployed.
    """
    return any(literal_of(syntax.bare(node)) == word for node in _alternatives(site))


def _alternatives(site: Context) -> Iterator[Expression]:
    site = site.at(syntax.bare(site.node))
    variable = site.module.declarations.get(site.address or "") if site.is_input else None
    if variable and (default := variable.argument("default")):
        yield default
    for source in site.sources():
        yield source.node
        yield from _alternatives(source)


def compared_by_name(left: Context, operator: str, right: Context) -> Expression:
    """Only between attributes of new resources: a variable may hold the real id of one."""
    for side in (left, right):
        if not side.is_always_unknown or side.comes_from_caller:
            raise Untranslatable
        if not isinstance(side.node, nodes.GetAttr | nodes.Index | nodes.Name):
            raise Untranslatable
    first, second = (side.ask(naming.NAME) for side in (left, right))
    if naming.is_ambiguous(left.draft):
        raise Untranslatable
    if None not in (literal_of(first), literal_of(second)):
        are_equal = build.literal(literal_of(first) == literal_of(second))
        return are_equal if operator == "==" else simplify.negation(are_equal)
    return build.expression(f"a {operator} b", a=first, b=second)
