"""`--explain` and `--why`."""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

from tf_fix.cli.arguments import options_from
from tf_fix.cli.check import show_problems
from tf_fix.cli.status import CLEAN, exit_status
from tf_fix.cli.streams import show, terminal_of
from tf_fix.explain.why import Question, why
from tf_fix.findings import Result
from tf_fix.report.why import why_report
from tf_fix.rules import RULES


def explain_rule(name: str) -> int:
    rule = RULES[name]
    title = terminal_of(sys.stdout).paint("strong", f"{rule.name}: {rule.summary}")
    ending = (
        f"`# tf-fix: ignore[{rule.name}]` above a block silences it there.\n"
        f"`--ignore {rule.name}` turns it off."
    )
    show(f"{title}\n\n{rule.explanation.rstrip()}\n\n{ending}\n", sys.stdout)
    return CLEAN


def explain_block(arguments: Namespace) -> int:
    question, options, here = Question.parse(arguments.why), options_from(arguments), Path.cwd()
    if question.file and not arguments.paths and not question.file.resolve().is_relative_to(here):
        options = options._replace(paths=(question.file,))
    accounts, problems = why(question, options)
    show_problems(problems, here)
    show(why_report(accounts, here, terminal_of(sys.stdout)), sys.stdout)
    return exit_status(Result(here, problems=problems))
