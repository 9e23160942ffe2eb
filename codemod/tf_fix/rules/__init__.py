"""What tf-fix looks for: one file for each rule, with its explanation."""

from collections.abc import Iterable

from tf_fix.rules import (
    fragile_input,
    managed_certificate,
    missing_move,
    unknown_count,
    unknown_dynamic_block,
    unknown_for_each,
)

RULES = {
    module.RULE.name: module.RULE
    for module in (
        unknown_for_each,
        unknown_count,
        unknown_dynamic_block,
        managed_certificate,
        fragile_input,
        missing_move,
    )
}


def check_rules(names: Iterable[str]) -> None:
    """Raises ValueError."""
    for name in names:
        if name not in RULES:
            raise ValueError(f"there is no rule {name}. The rules are {', '.join(RULES)}")
