"""Tests for null, emptiness and existence, and lengths, asked in a way that is known."""

from __future__ import annotations

from hcl_cst import build, nodes
from hcl_cst.nodes import Expression
from tf_fix.fixes import syntax
from tf_fix.fixes.draft import Untranslatable
from tf_fix.fixes.translate import asking, existence, presence, sizes
from tf_fix.fixes.translate.needs import WHOLE, Need
from tf_fix.fixes.translate.sites import Site
from tf_fix.values.model import Known
from tf_fix.workspace.engine import Feature
from tf_fix.workspace.modules import literal_of

_MIRRORED = {">": "<", "<": ">", ">=": "<=", "<=": ">="}
_ASKS_IF_ANY = {(">", 0): True, ("!=", 0): True, (">=", 1): True}
_ASKS_IF_ANY |= {("==", 0): False, ("<=", 0): False, ("<", 1): False}


def decided(site: Site, need: Need) -> Expression | None:
    """An equal expression for a bool or a number, if there is a rule for its form."""
    if need != WHOLE:
        return None
    return site.draft.attempt(lambda: _decided(site))


def _decided(site: Site) -> Expression | None:
    node, draft = site.node, site.draft
    if tested := syntax.arguments_of(node, "can"):
        draft.steps["test for the key, and not for its value"] = None
        return existence.exists(site.at(tested[0]))
    if (counted := syntax.arguments_of(node, "length")) and "string" not in site.at(
        counted[0]
    ).kinds:
        size = sizes.size_of(site.at(counted[0]))
        draft.steps["count what the source knows"] = None
        if not site.loops_read:
            site.draft.counted[site.module, node] = size
        return size
    if not isinstance(node, nodes.Binary):
        return None
    if node.operator in ("&&", "||"):
        return _logical(site, node)
    for subject, operator, other in (
        (node.left, node.operator, node.right),
        (node.right, _MIRRORED.get(node.operator, node.operator), node.left),
    ):
        if answer := _comparison(site.at(syntax.bare(subject)), operator, syntax.bare(other)):
            draft.steps["test whether the value's source exists, and not the value"] = None
            return answer
    return None


def _comparison(subject: Site, operator: str, other: Expression) -> Expression | None:
    literal = literal_of(other)
    wanted: bool | None = operator == "!="
    if operator in ("==", "!=") and (syntax.is_null_literal(other) or literal == ""):
        answer = asking.ask(presence.NOT_EMPTY if literal == "" else presence.NOT_NULL, subject)
    elif type(literal) is int and (wanted := _ASKS_IF_ANY.get((operator, literal))) is not None:
        counted = syntax.arguments_of(subject.node, "length")
        if not counted:
            return None
        answer = _has_any(subject.at(syntax.bare(counted[0])))
    else:
        return None
    return answer if wanted else syntax.negation(answer)


def _has_any(site: Site) -> Expression:
    if site.kinds == {"string"}:
        return asking.ask(presence.NOT_EMPTY, site)
    if not site.kinds or "string" in site.kinds:
        raise Untranslatable
    # Dropping duplicates never empties a collection.
    while inner := syntax.arguments_of(site.node, "toset", "distinct"):
        site = site.at(syntax.bare(inner[0]))
    return syntax.is_positive(sizes.size_of(site))


def _logical(site: Site, node: nodes.Binary) -> Expression | None:
    """A short circuit, for an engine that has none."""
    is_and = node.operator == "&&"
    sides = [syntax.bare(side) for side in (node.left, node.right)]
    for decider, other in (sides, sides[::-1]):
        if site.draft.engine.has(Feature.SHORT_CIRCUIT) or not site.at(decider).always(
            WHOLE.is_met
        ):
            continue
        if site.at(decider).always(lambda v: isinstance(v, Known) and v.data is not is_and):
            site.draft.steps["skip the unknown test, as newer engines do"] = None
            rest, settled = site.at(other).text, build.literal(not is_and)
            branches = (rest, settled) if is_and else (settled, rest)
            return build.expression("c ? a : b", c=decider, a=branches[0], b=branches[1])
    return None


def both_tests(site: Site) -> Expression | None:
    """Replace `x != null && x != ""`, or its negation, by a single question."""
    node = site.node
    if not isinstance(node, nodes.Binary) or node.operator not in ("&&", "||"):
        return None
    operator = "!=" if node.operator == "&&" else "=="
    sides = [syntax.bare(side) for side in (node.left, node.right)]
    found = [side for side in sides if isinstance(side, nodes.Binary) and side.operator == operator]
    if len({side.left.text for side in found}) != 1:
        return None
    if {side.right.text for side in found} != {"null", '""'}:
        return None
    answer = asking.ask(presence.FILLED, site.at(found[0].left))
    site.draft.steps["test whether the value's source exists, and not the value"] = None
    site.replace(answer if operator == "!=" else syntax.negation(answer))
    return answer
