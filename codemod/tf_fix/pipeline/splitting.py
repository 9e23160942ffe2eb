"""Splitting a root module, for the findings that no rewrite in place can cure."""

from __future__ import annotations

from tf_fix.fixes.split.workaround import workaround
from tf_fix.pipeline.progress import Identity, Progress

_RULES = ("unknown-for-each", "unknown-count")


def split(progress: Progress, remaining: list[Identity]) -> None:
    for identity in remaining:
        rule, root, address = identity
        detections = progress.survey.analysis(root).detections
        failing = [
            found
            for (name, _), group in detections.items()
            for found in group
            if name in _RULES and found.severity == "error" and not found.incurable
        ]
        first = next((d for d in failing if (d.rule, d.address) == (rule, address)), None)
        why = progress.findings[identity].unfixable or ""
        if first and not why.startswith("the fix is withheld"):
            advice = "--split would move it to a second root module"
            if commands := workaround(progress.survey, first, failing):
                advice += f". Until then, run `{'`, then `'.join(commands)}` before the first apply"
            progress.amend(identity, unfixable=". ".join(filter(None, (why, advice))))
