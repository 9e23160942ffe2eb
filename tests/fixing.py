"""Runs the fixes on a configuration whose root is main.tf."""

from configurations import run_on
from tf_fix.fixes.callers import Callers
from tf_fix.fixes.candidates import Limits, RepairTask
from tf_fix.fixes.driver import choose_fix
from tf_fix.state.given import GivenStates


def fixed(folder, files=None, **options):
    """The new text of main.tf, once every finding is seen to be fixed."""
    result = run_on(folder, files, **options)
    assert result.findings
    assert [(f.address, f.unfixable) for f in result.findings if not f.fix] == []
    if options.get("mode") == "write":
        assert [(f.address, f.fix.needs) for f in result.findings if f.remains] == []
    return next(change.after for change in result.changes if change.path.name == "main.tf")


def withheld(folder, files=None, **options):
    """Why --write leaves the only finding alone."""
    result = run_on(
        folder, files, mode="write", **({"no_state": "states" not in options} | options)
    )
    [finding] = result.findings
    assert not result.changes
    return finding.fix.needs if finding.fix else finding.unfixable


def candidates(repair, analyzer, detections):
    """What one repair proposes, before any check."""
    return repair.propose(
        RepairTask(
            analyzer,
            detections,
            Callers(analyzer, GivenStates(analyzer.project).unseen_callers),
            choose_fix,
            Limits(),
        )
    )
