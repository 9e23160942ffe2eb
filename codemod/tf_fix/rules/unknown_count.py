from __future__ import annotations

from collections.abc import Iterator

from tf_fix.analysis.repetition import unknown_repetitions
from tf_fix.analysis.rule import Detection, Rule
from tf_fix.evaluate.instances import ModuleInstance

EXPLANATION = """\
Terraform must know how many instances a block has while it plans, and OpenTofu must know its
`enabled`. Comparing a new resource's id with "" or null, or taking the length of a set or of a
compact() that holds one, gives a value that is known only after apply.

    count = local.key_id != "" ? 1 : 0

Ask the same question of something that the source knows, such as whether the resource exists:

    count = length(aws_kms_key.this) > 0 ? 1 : 0
"""


def check(instance: ModuleInstance) -> Iterator[Detection]:
    messages = {
        "count": "the count of {} is not known until apply",
        "enabled": "whether {} is enabled is not known until apply",
    }
    return unknown_repetitions(instance, messages)


RULE = Rule(
    "unknown-count",
    "A count or enabled that is not known at plan time",
    EXPLANATION,
    check,
    stops_plan=True,
)
