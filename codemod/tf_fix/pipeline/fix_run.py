"""The fixes that a run has worked out so far."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from pathlib import Path

from tf_fix.analysis.analyzer import Analyzer
from tf_fix.findings import Change, Finding, Fix, Identity, Problem, Result
from tf_fix.pipeline.options import Options
from tf_fix.state.given import GivenStates
from tf_fix.workspace.workspace import Workspace


class FixRun:
    def __init__(
        self, options: Options, analyzer: Analyzer, states: GivenStates, found: Result
    ) -> None:
        self.options = options
        self.states = states
        self.original = analyzer
        self.analyzer = analyzer
        """With the accepted fixes in it."""
        self.findings: dict[Identity, Finding] = {f.identity: f for f in found.findings}
        self.accepted: set[Identity] = set()
        self.blocked: set[Identity] = set()
        """A rewrite in place may yet resolve these, so they are not to be split."""
        self.given_up: dict[Hashable, Exception] = {}
        """Why a long search found no fix, since the last one was accepted."""
        self.incomplete: dict[Identity, Identity] = {}
        """For a finding whose fix would not let the plan go on, the one that would still stop it."""
        self.executables: set[Path] = set()
        self.problems: list[Problem] = list(found.problems)
        self.notes: list[str] = []
        self.fixes_accepted = 0
        self.last_changed: dict[Path, int] = {}
        """For each root that a fix has changed, how many had been accepted with that one."""
        self._found = found
        self._by_root: dict[Path, list[Identity]] = {}
        for finding in found.findings:
            self._by_root.setdefault(finding.root, []).append(finding.identity)

    def open_in(self, root: Path) -> list[Identity]:
        return [i for i in self._by_root.get(root, ()) if i not in self.accepted]

    def changes_to(self, later: Analyzer) -> tuple[Change, ...]:
        return _changes(self.analyzer.workspace, later.workspace, self.executables)

    def offer(self, identities: Collection[Identity], fix: Fix, later: Analyzer) -> bool:
        """Record a fix for some findings, and go on from `later` if the mode accepts it."""
        changes = self.changes_to(later)
        within = self.options.within
        if within and any(change.path.resolve() != within.resolve() for change in changes):
            fix = fix._replace(needs=fix.needs or "it edits other files: run tf-fix --write")
        accepts = not fix.needs or self.options.mode == "show"
        if fix.assumption and self.analyzer.project.settings.unsafe_fixes:
            fix = fix._replace(notes=(f"it is unsafe: confirm that {fix.assumption}", *fix.notes))
        elif fix.assumption:
            needs = f"confirm that {fix.assumption}, and pass --unsafe-fixes", fix.needs
            fix, accepts = fix._replace(needs="; ".join(filter(None, needs))), False
        fix = fix._replace(changes=changes, applied=accepts and self.options.mode != "show")
        for identity in identities:
            self.amend(identity, fix=fix, unfixable=None)
        if accepts:
            roots = later.project.roots_using(later.folders_changed_since(self.analyzer))
            self.analyzer = later
            self.accepted.update(identities)
            self.fixes_accepted += 1
            self.given_up.clear()
            for root in roots:
                self.last_changed[root] = self.fixes_accepted
            for root in {root for _, root, _ in identities}:
                if not self.open_in(root):
                    later.release(root)
        return accepts

    def amend(self, identity: Identity, **fields: object) -> None:
        self.findings[identity] = self.findings[identity]._replace(**fields)  # type: ignore[arg-type]

    def result(self) -> Result:
        return self._found._replace(
            findings=tuple(self.findings.values()),
            problems=tuple(dict.fromkeys(self.problems)),
            changes=_changes(self.original.workspace, self.analyzer.workspace, self.executables),
            notes=tuple(dict.fromkeys(self.notes)),
        )


def _changes(before: Workspace, after: Workspace, executables: set[Path]) -> tuple[Change, ...]:
    """A file that is linked into several folders is listed once, where it really is."""
    changes: dict[Path, Change] = {}
    for path in sorted(after.changed_since(before)):
        text = after.changes[path]
        exists = path in before.changes or path.exists()
        old = before.file(path).text if exists else None
        if old != text:
            changes[path.resolve()] = Change(path.resolve(), old, text, path in executables)
    return tuple(changes.values())
