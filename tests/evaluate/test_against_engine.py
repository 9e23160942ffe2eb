"""Random expressions, judged by tf-fix and by a real plan.

TF_FIX_PROBES sets how many, and TF_FIX_SEED which. `pytest -s` shows how the verdicts compare.
"""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from configurations import verdicts
from engines import engine_name, needs_engine
from hcl_cst import nodes, parse_expression
from tf_fix.values.choices import options_of
from tf_fix.values.model import Invalid, Known, Opaque
from tf_fix.values.types import MAPPINGS, SEQUENCES

from .evaluating import INPUTS, PRELUDE, evaluator, probe_block
from .planning import UNKNOWN, allows, ask

PROBES = int(os.environ.get("TF_FIX_PROBES", "250"))
SEED = int(os.environ.get("TF_FIX_SEED", "0"))
IN_ONE_PLAN = 250
# tf-fix is asked twice: with the inputs that the engine has, and without them.
VIEWS = {
    "inputs hidden": {"prelude.tf": PRELUDE},
    "inputs given": {"prelude.tf": PRELUDE, "terraform.tfvars.json": json.dumps(INPUTS)},
}

pytestmark = needs_engine


@pytest.fixture(scope="module")
def batches(tmp_path_factory):
    """The engine's answers. A plan for each example would be too slow, so they are gathered."""
    command = sys.executable, "-m", "evaluate.drawing", str(PROBES), str(SEED)
    drawn = subprocess.run(command, cwd=Path(__file__).parents[1], check=True, capture_output=True)
    questions = [tuple(question) for question in json.loads(drawn.stdout)]
    starts = range(0, len(questions), 2 * IN_ONE_PLAN)
    folder = tmp_path_factory.mktemp("plans")
    return [ask(folder, questions[start : start + 2 * IN_ONE_PLAN]) for start in starts]


@pytest.fixture(scope="module")
def evaluators(tmp_path_factory):
    engine = engine_name()
    return {view: evaluator(tmp_path_factory.mktemp("view"), VIEWS[view], engine) for view in VIEWS}


def rests_on_several(expression, evaluators):
    """Whether a collection of unseen size, which counts as having several elements, has not."""
    for node in parse_expression(expression).walk():
        if isinstance(node, nodes.Call | nodes.For | nodes.Splat | nodes.Conditional):
            hidden, given = (evaluate(node.text) for evaluate in evaluators.values())
            is_listed = isinstance(given, Known) and given.kind in SEQUENCES | MAPPINGS
            is_unseen = any(isinstance(option, Opaque) for _, option in options_of(hidden))
            if is_unseen and is_listed and len(given.data) < 2:
                return True
    return False


@pytest.mark.parametrize("view", VIEWS)
def test_no_error_is_false_and_few_are_missed(view, batches, evaluators, tmp_path):
    tally, false_errors, engine = Counter(), [], engine_name()
    for answers in batches:
        asked = [question for question in answers if question[0] != "value"]
        text = "".join(probe_block(f"p{row}", *question) for row, question in enumerate(asked))
        found = verdicts(tmp_path, VIEWS[view] | {"probes.tf": text}, engine=engine)
        for row, question in enumerate(asked):
            pair = answers[question].outcome, found.get(f"terraform_data.p{row}", "clean")
            if pair == ("ok", "error"):
                if view == "inputs hidden" and rests_on_several(question[1], evaluators):
                    pair = "ok", "error, given several elements"
                else:
                    false_errors.append(" = ".join(question))
            tally[pair] += 1
    for (real, ours), count in sorted(tally.items()):
        print(f"\n{engine}, {view}: {count} {real} there, {ours} here", end="")
    assert not false_errors, "\n".join(sorted(false_errors, key=len))
    reported = tally["unknown", "error"] + tally["unknown", "warning"]
    assert tally["unknown", "clean"] < 0.05 * reported


@pytest.mark.parametrize("view", VIEWS)
def test_no_value_is_wrong(view, batches, evaluators):
    wrong, compared = [], 0
    for (argument, expression), answer in (pair for batch in batches for pair in batch.items()):
        if argument != "value" or answer.outcome != "ok":
            continue
        value = evaluators[view](expression)
        # Terraform puts off some type checks while a value is unknown, and fails during apply.
        fails_early = isinstance(value, Invalid) and UNKNOWN in str(answer.value)
        compared += 1
        if allows(value, answer.value) or fails_early:
            continue
        if view == "inputs given" or not rests_on_several(expression, evaluators):
            wrong.append(f"{expression} is {answer.value}, not {value}")
    print(f"\n{view}: {compared} values compared", end="")
    assert not wrong, "\n".join(sorted(wrong, key=len))
