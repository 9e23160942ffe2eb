"""`missing-move`: instances that were re-keyed without a `moved` block."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tf_fix.analysis.rule import Detection, Rule, block_address
from tf_fix.workspace.addresses import Address, address_text

if TYPE_CHECKING:
    from tf_fix.state.missing_moves import Recreated

EXPLANATION = """\
A state holds instances under keys that the configuration no longer has, and the next plan would
destroy them and create the same objects under other keys. That happens when a block is re-keyed
by hand, or when a deployment was left out while tf-fix wrote the moved blocks for the others.

The rule needs --state or --pull-state. It pairs old instances with new by their arguments, and its
fix is the moved blocks, chained onto those that exist:

    moved {
      from = aws_route_table_association.private["subnet-0a1b2c"]
      to   = aws_route_table_association.private["a"]
    }

Where the arguments do not tell which is which, it is a warning that names the instances.
"""

_MOST_NAMED = 6

RULE = Rule(
    "missing-move",
    "Deployed instances that would be recreated under other keys",
    EXPLANATION,
    check=None,
)


def detection_of(found: Recreated, doubt: str | None) -> Detection:
    """`doubt` says why a pairing that looks certain is not."""
    address, repetition = block_address(found.instance, found.block), found.block.repetition
    if found.has_secret_key:
        doubt = "a key derives from a sensitive value, which a moved block would commit"
        notes: tuple[str, ...] = ()
    else:
        notes = (
            f"the next plan would destroy {_named(found.old)}",
            f"and create {_named(found.new)}",
        )
    is_same = bool(found.pairs) and not found.may_be_others and (found.has_secret_key or not doubt)
    if not found.pairs and not doubt:
        doubt = (
            "their arguments do not tell which deployed instance is which new one. If they are the"
            " same objects, write the moved blocks by hand"
        )
    return Detection(
        "error" if is_same else "warning",
        found.instance,
        found.block,
        repetition.value if repetition else found.block.block.children()[0],
        f"deployed instances of {address} {'would' if is_same else 'may'} be recreated under other keys",
        "no moved block leads to these keys",
        notes=notes,
        unfixable=doubt,
        rule=RULE.name,
    )


def _named(addresses: Sequence[Address]) -> str:
    more = f" and {len(addresses) - _MOST_NAMED} more" if len(addresses) > _MOST_NAMED else ""
    return ", ".join(map(address_text, addresses[:_MOST_NAMED])) + more
