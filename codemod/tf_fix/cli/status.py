"""Exit statuses."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from tf_fix.findings import Result

CLEAN = 0
FINDINGS = 1
TROUBLE = 2
# What a shell reports for a process that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
BROKEN_PIPE = 141


def exit_status(result: Result, fail_on: str = "error", exit_zero: bool = False) -> int:
    if any(problem.is_fatal for problem in result.problems):
        return TROUBLE
    remaining = {finding.severity for finding in result.findings if finding.remains}
    return (
        FINDINGS if fails(remaining, bool(result.unchecked), fail_on) and not exit_zero else CLEAN
    )


def fails(severities: Collection[str], has_unchecked: bool, fail_on: str) -> bool:
    """`severities` are those of the findings that remain."""
    if fail_on == "error":
        return "error" in severities
    return bool(severities) or (fail_on == "unchecked" and has_unchecked)
