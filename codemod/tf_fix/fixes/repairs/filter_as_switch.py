"""Moves a filter that only turns a loop off to its source, where the caller has it off.

`{ for id in var.ids : id => id if var.create }` is unknown with `var.ids`, even where nothing is
created. `{ for id in (var.create ? var.ids : []) : id => id }` is not.
"""

from __future__ import annotations

from functools import reduce

from hcl_cst import build, nodes
from hcl_cst.nodes import Expression
from tf_fix.evaluate.functions.traits import Trait, has_trait
from tf_fix.fixes import syntax
from tf_fix.fixes.any_caller import has_declared_type
from tf_fix.fixes.needs import WHOLE
from tf_fix.fixes.repair import PathRepair
from tf_fix.values.model import Known
from tf_fix.workspace.references import free_names

_COLLECTIONS = {"list", "set", "map"}


class FilterAsSwitch(PathRepair):
    stands_alone = True

    def leave_for(self, original: nodes.For, updated: nodes.For) -> Expression:
        site = self.at(original)
        if updated is not original or not original.condition or site.always(WHOLE.is_met):
            return updated
        terms = list(syntax.terms_of(original.condition, "&&"))
        own = {original.key_name, original.value_name}
        switches = [term for term in terms if own.isdisjoint(free_names(term))]
        switch, source = _all_of(switches), site.at(original.source)
        # A conditional would convert the elements of a tuple or an object to one type.
        is_declared = has_declared_type(source) and source.kinds <= _COLLECTIONS
        if not (switch and (is_declared or has_trait(source.node, Trait.ONE_TYPE))):
            return updated
        is_off = site.at(switch).always(lambda v: isinstance(v, Known) and v.data is False)
        if not (is_off and all(instance.call for instance in site.instances)):
            return updated
        self.draft.steps["test the switch before the loop, and not in it"] = None
        self.draft.notes[f"it fails again once {switch.text} is true"] = None
        # Whatever removes the cause is better.
        self.draft.residue[original] = None
        empty = build.literal({} if source.is_mapping else [])
        switched = build.expression("(c ? x : e)", c=switch, x=source.node, e=empty)
        rest = _all_of([term for term in terms if term not in switches])
        parts = switched, original.value, original.key, rest, original.groups
        return build.for_expression(original.key_name, original.value_name, *parts)


def _all_of(terms: list[Expression]) -> Expression | None:
    return reduce(lambda a, b: build.expression("a && b", a=a, b=b), terms) if terms else None
