"""Asks a real engine about many expressions at once, and compares values with its answers."""

import json
import math
from decimal import Decimal
from typing import Any, NamedTuple

from engines import run_engine
from tf_fix.values.arithmetic import is_rounded
from tf_fix.values.contents import contents
from tf_fix.values.model import Choice, Invalid, Known, Unknown, elements
from tf_fix.values.types import MAPPINGS, SEQUENCES

from .evaluating import INPUTS, PRELUDE, probe_block

UNKNOWN = "(known after apply)"


class Answer(NamedTuple):
    outcome: str
    """ok, unknown or error."""
    value: Any = None
    """For an output, plain data with UNKNOWN in it."""


def ask(folder, questions, program=None):
    """Each question is an argument and its expression. The argument `value` makes an output."""
    (folder / "prelude.tf").write_text(PRELUDE)
    (folder / "inputs.json").write_text(json.dumps(INPUTS))
    answers = {}
    _plan(folder, list(dict.fromkeys(questions)), answers, program)
    return answers


def _block(line, argument, expression):
    if argument != "value":
        return probe_block(f"p{line}", argument, expression)
    # An output that is null would be left out of the plan.
    return f'output "p{line}" {{ value = [{expression}] }}\n'


def _plan(folder, questions, answers, program):
    """A plan reports all the errors of one phase, so those are taken out until it passes."""
    while questions:
        blocks = (_block(line, *question) for line, question in enumerate(questions, 1))
        (folder / "probes.tf").write_text("".join(blocks), encoding="utf-8")
        arguments = "plan", "-json", "-out=plan", "-var-file=inputs.json", "-lock=false"
        done = run_engine(folder, *arguments, check=False, program=program)
        if done.returncode == 0:
            answers.update(_read_plan(folder, questions, program))
            return
        failed = _failures(done.stdout)
        if not failed:
            # The engine crashed on one of them, or cannot write its value to a plan file.
            log = done.stdout + done.stderr
            assert "panic" in log.lower() or "infinity" in log, log
            if len(questions) == 1:
                answers[questions[0]] = Answer("error")
                return
            _plan(folder, questions[::2], answers, program)
            questions = questions[1::2]
            continue
        answers.update({questions[line - 1]: Answer(outcome) for line, outcome in failed.items()})
        questions = [question for question in questions if question not in answers]


def _failures(log):
    failed = {}
    for message in map(json.loads, log.splitlines()):
        diagnostic = message.get("diagnostic", {})
        if diagnostic.get("severity") == "error" and "range" in diagnostic:
            assert diagnostic["range"]["filename"] == "probes.tf", diagnostic
            line = diagnostic["range"]["start"]["line"]
            is_unknown = "determined until apply" in diagnostic["detail"]
            failed[line] = "unknown" if is_unknown and failed.get(line) != "error" else "error"
    return failed


def _read_plan(folder, questions, program):
    shown = run_engine(folder, "show", "-json", "plan", program=program).stdout
    outputs = json.loads(shown, parse_float=Decimal).get("output_changes", {})
    for line, question in enumerate(questions, 1):
        change = outputs.get(f"p{line}")
        value = change and _merged(change.get("after"), change.get("after_unknown"))[0]
        yield question, Answer("ok", value)


def _merged(after, unknown):
    if unknown is True:
        return UNKNOWN
    if isinstance(unknown, list):
        return [_merged(item, flag) for item, flag in zip(after, unknown, strict=True)]
    if isinstance(unknown, dict):
        return {key: _merged(after.get(key), unknown.get(key)) for key in {*after, *unknown}}
    return after


def allows(value, real):
    """Whether nothing that tf-fix claims of a value is at odds with the engine's."""
    if isinstance(value, Choice):
        # A condition that we take for opaque may be unknown: that hides a finding, and is safe.
        return real == UNKNOWN or any(allows(option, real) for _, option in value.options)
    if isinstance(value, Unknown):
        return real == UNKNOWN or bool(value.guards)
    if not isinstance(value, Known):
        return not isinstance(value, Invalid)
    if value.kind in MAPPINGS:
        same_keys = isinstance(real, dict) and real.keys() == value.data.keys()
        return same_keys and all(allows(value.data[key], real[key]) for key in real)
    if value.kind in SEQUENCES:
        same_size = isinstance(real, list) and len(real) == len(value.data)
        if same_size and value.kind == "set" and not contents(value).plain:
            return all(any(allows(item, other) for other in real) for item in value.data)
        return same_size and all(map(allows, elements(value), real))
    if value.kind == "number" and is_rounded(value.data):
        return isinstance(real, Decimal) and math.isclose(value.data, real)
    return isinstance(real, bool) == (value.kind == "bool") and value.data == real
