"""Reporting, `--diff`, `--write` and `--update-baseline`."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path
from typing import TextIO

from tf_fix.cli.arguments import options_from
from tf_fix.cli.status import exit_status
from tf_fix.cli.streams import send, show, terminal_of
from tf_fix.findings import Problem, Result
from tf_fix.pipeline import open_survey
from tf_fix.pipeline.baseline import run_past_baseline, update_baseline
from tf_fix.pipeline.describing import problem_of
from tf_fix.report.text import problem_lines, text_report
from tf_fix.workspace.settings import Settings
from tf_fix.workspace.sources import SourceError


def check(arguments: Namespace) -> int:
    options = options_from(arguments)
    here = Path.cwd()
    try:
        survey = open_survey(options)
    except SourceError as error:
        settings = Settings(here, format=arguments.format or "text")
        result = Result(here, problems=(problem_of(error),))
    else:
        settings = survey.project.settings
        work = update_baseline if arguments.update_baseline else run_past_baseline
        result = work(options, survey)
    if arguments.diff:
        from tf_fix.report.diff import notes_on_applying, unified_diff

        send(_diff_for(sys.stdout, unified_diff(result.changes, result.top)), sys.stdout)
        result = result._replace(notes=(*result.notes, *notes_on_applying(result, here)))
    _report(result, settings.format, here, sys.stderr if arguments.diff else sys.stdout)
    fail_on_nothing = settings.exit_zero or arguments.update_baseline
    return exit_status(result, settings.fail_on, fail_on_nothing)


def _diff_for(stream: TextIO | None, diff: str) -> str:
    from tf_fix.report.diff import diff_to_look_at

    return diff_to_look_at(diff, terminal_of(stream)) if stream and stream.isatty() else diff


def _report(result: Result, format: str, here: Path, stream: TextIO) -> None:
    if format == "text" or stream is not sys.stderr:
        show_problems(result.problems, here)
    if format == "text":
        show(text_report(result, here, terminal_of(stream)), stream)
    elif format == "json":
        from tf_fix.report.json_report import json_report, json_text

        send(json_text(json_report(result, here)), stream)
    elif format == "sarif":
        from tf_fix.report.json_report import json_text
        from tf_fix.report.sarif import sarif_report

        send(json_text(sarif_report(result)), stream)
    else:
        from tf_fix.report.github import github_report

        send(github_report(result, here), stream)


def show_problems(problems: tuple[Problem, ...], here: Path) -> None:
    lines = problem_lines(problems, here, terminal_of(sys.stderr))
    show("".join(f"{line}\n" for line in lines), sys.stderr)
