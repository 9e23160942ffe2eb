"""Checking that a flag in the objects of an input agrees with the attribute beside it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from hcl_cst import blocks, build, nodes
from hcl_cst.nodes import Expression
from tf_fix.fixes import input_guards, simplify, syntax
from tf_fix.fixes.context import Context
from tf_fix.fixes.needs import Step
from tf_fix.fixes.references.surroundings import is_conditional
from tf_fix.workspace.dependencies import place_of, readers_of


def add_validation(
    site: Context,
    path: Sequence[Step],
    flag: str,
    subject: str,
    meaning: Callable[[Expression], Expression],
) -> None:
    """To the input at `site`. The path leads to the objects, and `meaning` is the flag's test."""

    def agreement(node: Expression, rest: Sequence[Step]) -> Expression:
        if not rest:
            given, value = (build.attribute_of(node, name) for name in (flag, subject))
            return build.expression("f != (x)", f=given, x=simplify.negation(meaning(value)))
        if rest[0] is not None:
            return agreement(syntax.field(node, rest[0]), rest[1:])
        noun = syntax.singular(getattr(node, "name", "items"))
        item = syntax.fresh_name(noun, syntax.names_in(node))
        # An element that is null, or lacks a part, must not spare the others the check.
        inner = _unless_missing(agreement(syntax.name(item), rest[1:]))
        return build.expression("alltrue([for v in x : t])", v=item, x=node, t=inner)

    test = agreement(site.node, path)
    if not (path and path[0] is None and _is_always_iterated(site)):
        test = _unless_missing(test)
    if None in path:
        site.draft.residue[test] = None
    check = input_guards.guard("validation", test, flag, subject)
    variable = site.module.declarations[str(site.address)]
    if not any(syntax.are_same(old, check) for old in variable.blocks_of("validation")):
        added = partial(blocks.with_block, block=check)
        site.draft.editing(site.module).change(variable.block, added, syntax.spelling(check))


def _unless_missing(test: Expression) -> Expression:
    return build.expression("try(x, true)", x=test)


def _is_always_iterated(site: Context) -> bool:
    """Then a null fails the plan anyway."""
    uses = (use for _, use in readers_of(site.module, str(site.address)))
    places = (place_of(site.module, use.node)[1] for use in uses)
    return any(isinstance(use.parent, nodes.For) and not is_conditional(use) for use in places)
