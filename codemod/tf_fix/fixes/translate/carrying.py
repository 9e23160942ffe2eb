"""An answer about an attribute of an element, carried as one more attribute of that element.

It is written where the object is, so the two cannot part at a later edit. An input's type gets it
as an optional attribute, which other callers leave out.
"""

from __future__ import annotations

from functools import partial
from typing import cast

from hcl_cst import build, nodes
from hcl_cst.nodes import Expression
from hcl_cst.nodes.tokens import NOWHERE
from tf_fix.fixes import syntax
from tf_fix.fixes.draft import Untranslatable
from tf_fix.fixes.translate import module_boundary
from tf_fix.fixes.translate.context import Context
from tf_fix.fixes.translate.paths import Path, sources_of, type_at, values_at
from tf_fix.fixes.translate.query import Query
from tf_fix.values.model import Invalid, is_null
from tf_fix.workspace.engine import Feature


def carried(query: Query, collection: Context, steps: Path, holder: Expression) -> Expression:
    """`steps` lead from the collection to the attribute, which is the last of them, of `holder`."""
    carrier = _Carrier(query, str(steps[-1]))
    carrier.add_to(collection, steps[:-1], is_filled=False)
    draft, name = collection.draft, carrier.name
    draft.carried[name] = draft.steps[f"give each element a new attribute, {name}"] = None
    answer = build.attribute_of(holder, name)
    plain = query.of(build.attribute_of(holder, carrier.attribute))
    if carrier.may_be_missing:
        return build.call(
            "try", build.call("coalesce", answer) if carrier.may_be_null else answer, plain
        )
    return query.or_else(answer, plain) if carrier.may_be_null else answer


class _Carrier:
    def __init__(self, query: Query, attribute: str) -> None:
        self.query, self.attribute = query, attribute
        self.name = f"{attribute}_{query.suffix}"
        self.may_be_missing = self.may_be_null = False

    def _is_known(self, site: Context, path: Path) -> bool:
        values = values_at(site, (*path, self.attribute))
        return all(isinstance(v, Invalid) or is_null(v) or self.query.is_known(v) for v in values)

    def add_to(self, site: Context, path: Path, is_filled: bool) -> None:
        """To the objects that the path leads to. `is_filled`: a type will add it where it is missing."""
        site = site.at(syntax.bare(site.node))
        node = site.node
        if self._is_known(site, path):
            self.may_be_missing |= not (is_filled or syntax.is_empty(node))
        elif site.is_input:
            self._add_to_input(site, path, is_filled)
        elif isinstance(node, nodes.Object) and not path:
            self._add_to_object(site, node)
        else:
            # Of the objects that are merged into one, only those with the attribute matter.
            is_merged = syntax.arguments_of(node, "merge") and not path
            for part, rest in sources_of(site, path):
                if not (is_merged and self._is_known(part, rest)):
                    self.add_to(part, rest, is_filled)

    def _add_to_object(self, site: Context, node: nodes.Object) -> None:
        items = {item.literal_key: item.value for item in node.items}
        if self.attribute not in items or not site.is_editable or node.start == NOWHERE:
            raise Untranslatable
        answer = site.at(items[self.attribute]).ask(self.query)
        if self.name not in items:
            site.declare_keys_in(answer)
            added = partial(_with_item, self.attribute, self.name, answer)
            site.draft.editing(site.module).change(node, added, self.name)
        elif not syntax.are_same(items[self.name], answer):
            raise Untranslatable

    def _add_to_input(self, site: Context, path: Path, is_filled: bool) -> None:
        module_boundary.refuse_if_not_editable(site)
        declared = site.module.declarations[str(site.address)].argument("type")
        attributes = next(
            iter(syntax.arguments_of(type_at(declared, path) or site.node, "object")), None
        )
        if not isinstance(attributes, nodes.Object):
            self.may_be_missing |= not is_filled
        else:
            site.draft.require(Feature.OPTIONAL_ATTRIBUTES)
            self.may_be_null = is_filled = True
            optional = build.call("optional", build.expression(self.query.type_text))
            if all(item.literal_key != self.name for item in attributes.items):
                site.draft.editing(site.module).change(
                    attributes, partial(_with_item, self.attribute, self.name, optional), self.name
                )
        for _, argument in site.arguments():
            self.add_to(argument, path, is_filled)


def _with_item(after: str, name: str, value: Expression, node: nodes.Object) -> nodes.Object:
    items = list(node.items)
    at = next((at for at, item in enumerate(items) if item.literal_key == after), len(items) - 1)
    items.insert(
        at + 1,
        cast(nodes.Object, build.object_of([(name, value)], multiline=False))
        .items[0]
        .with_trivia(""),
    )
    return node.with_changes(items=items)
