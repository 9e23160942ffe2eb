"""What tf-fix looks for: one file for each rule, with its explanation."""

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
