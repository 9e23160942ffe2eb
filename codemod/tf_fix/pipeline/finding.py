"""Analysing every root of a project."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from tf_fix.findings import Problem, Result
from tf_fix.pipeline.describing import findings_in, problem_of, unchecked_in
from tf_fix.pipeline.workers import shared_map
from tf_fix.rules.survey import Survey


def find(survey: Survey, jobs: int = 1) -> Result:
    project = survey.project
    parts = shared_map(partial(_find_in, survey), project.roots, jobs)
    problems = [problem for part in parts for problem in part.problems]
    problems += map(problem_of, project.repository.problems)
    if not project.roots:
        problems.append(Problem(project.base, "there is no Terraform module here", is_fatal=False))
    findings = (finding for part in parts for finding in part.findings)
    return Result(
        project.top,
        tuple(project.roots),
        tuple(sorted(findings, key=lambda found: (found.location, found.root, found.address))),
        tuple(block for part in parts for block in part.unchecked),
        tuple(sorted(set(problems))),
    )


def _find_in(survey: Survey, root: Path) -> Result:
    analysis = survey.analysis_of_named(root)
    findings = tuple(findings_in(survey, root, analysis))
    unchecked = tuple(unchecked_in(survey, root, analysis))
    problems = [problem_of(error) for error in analysis.problems.values()]
    problems += [problem_of(error, is_fatal=False) for error in survey.project.warnings.values()]
    return Result(root, (root,), findings, unchecked, tuple(problems))
