from __future__ import annotations

from collections.abc import Iterator

from tf_fix.analysis.rule import Detection, Rule, block_address
from tf_fix.evaluate.instances import ModuleInstance
from tf_fix.workspace.engine import Feature

EXPLANATION = """\
Before Terraform 0.14, lookup() on an object that holds any unknown is unknown, even for a key whose
value is known. A dynamic block that depends on it is planned as one placeholder block. If the apply
then finds none, or several, it stops with "Provider produced inconsistent final plan". A second
apply works, so this shows only in a new environment. CloudFront origins are the usual case.

    for_each = lookup(origin.value, "is_s3", false) ? [] : [1]

Read only the attribute that is wanted, or move to Terraform 0.14 or later:

    for_each = try(origin.value.is_s3, false) ? [] : [1]

Terraform forgives a placeholder in which the provider fills in nothing, so a block that sets all of
its arguments is not reported. Where only a default of the provider would make the apply fail, the
finding is a warning, since schemas do not show defaults.
"""


def check(instance: ModuleInstance) -> Iterator[Detection]:
    if instance.plan.engine.has(Feature.PRECISE_LOOKUP):
        return
    from tf_fix.analysis.placeholders import placeholders

    for declaration in filter(instance.is_judged, instance.module.of_kind("resource")):
        found = sorted(placeholders(instance, declaration), key=lambda p: len(p.conditions))
        if not found:
            continue
        first = found[0]
        message = (
            f"lookup() hides the number of {first.name} blocks of "
            f"{block_address(instance, declaration)} until apply, "
            'which fails with "inconsistent final plan"'
        )
        if first.conditions:
            message += " if " + " and ".join(first.conditions)
        others = dict.fromkeys(other.name for other in found if other.name != first.name)
        yield Detection(
            "warning" if first.conditions else "error",
            instance,
            declaration,
            first.for_each,
            message,
            "before Terraform 0.14, lookup() on an object that holds an unknown is unknown",
            first.cause,
            tuple(f"the same goes for its {name} blocks" for name in others),
        )


RULE = Rule(
    "unknown-dynamic-block",
    "A dynamic block that lookup() makes unknown, before Terraform 0.14",
    EXPLANATION,
    check,
)
