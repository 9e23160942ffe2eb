"""The built-in functions, against the real engine."""

import json
from base64 import b64decode
from decimal import Decimal
from pathlib import Path

import pytest

from configurations import verdicts
from engines import engine_name, needs_engine, run_engine
from tf_fix.evaluate.functions import find_function
from tf_fix.evaluate.functions.traits import TRAITS
from tf_fix.values.contents import contents
from tf_fix.values.model import Invalid
from tf_fix.values.python import to_python

from .evaluating import evaluator, probe_block
from .planning import UNKNOWN, allows

LINES = Path(__file__).with_name("calls.txt").read_text(encoding="utf-8").splitlines()
CALLS = [line for line in LINES if not line.startswith("#")]
# tf-fix evaluates these even for an engine that lacks them, which leaves nothing to compare.
IN_ANY_VERSION = {"convert", "templatestring"}
FILES = {
    "main.tf": 'locals { template = "a-$${name}" }',
    "files/a.txt": "é\n",
    "files/.hidden": "",
    "files/deep/er/b.txt": "b",
    "files/deep/c.txt": "c",
    "files/list.tpl": "%{ for name in names ~}\n${upper(name)}\n%{ endfor ~}\n",
    "files/sole.tpl": "${value}",
}


def engine_functions(folder):
    listed = json.loads(run_engine(folder, "metadata", "functions", "-json").stdout)
    return {name.removeprefix("core::") for name in listed["function_signatures"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("functions")


@pytest.fixture(scope="module")
def evaluate(folder):
    evaluate = evaluator(folder, FILES, engine_name())
    (folder / "files/binary").write_bytes(b"\xff\0")
    return evaluate


@pytest.fixture(scope="module")
def engine_results(folder, evaluate):
    """For each call, a list of its result, which is empty if it fails. Or UNKNOWN."""
    absent = IN_ANY_VERSION - engine_functions(folder)
    asked = [call for call in CALLS if call.partition("(")[0] not in absent]
    calls = ", ".join(f"try(jsonencode([{call.lstrip('~')}]), \"[]\")" for call in asked)
    (folder / "calls.tf").write_text(f"locals {{ calls = [{calls}] }}", encoding="utf-8")
    # A line for each, so that one unknown result does not hide the others.
    printed = run_engine(folder, "console", stdin="[for c in local.calls : base64encode(c)]").stdout
    lines = [line.strip(' ",') for line in printed.strip().splitlines()[1:-1]]
    results = (
        line if line == UNKNOWN else json.loads(b64decode(line), parse_float=Decimal)
        for line in lines
    )
    return dict(zip(asked, results, strict=True))


@needs_engine
@pytest.mark.parametrize("call", CALLS)
def test_a_call_gives_what_the_engine_gives(call, evaluate, engine_results):
    if call not in engine_results:
        pytest.skip(f"{engine_name()} lacks {call.partition('(')[0]}()")
    value, real = evaluate(call.lstrip("~")), engine_results[call]
    if real == UNKNOWN:
        assert contents(value).unsupported
    elif call.startswith("~") and not contents(value).plain:
        assert not real or allows(value, real[0])
    else:
        assert ([] if isinstance(value, Invalid) else [to_python(value)]) == real


@needs_engine
def test_every_function_of_the_engine_exists(tmp_path):
    names = engine_functions(tmp_path)
    assert {name for name in names if not find_function(name)} <= {"try", "can", "convert"}


@pytest.mark.parametrize(
    ("call", "result"),
    [
        ('base64gunzip("H4sIAAAAAAACA0sEAEO+t+gBAAAA")', "a"),
        ('urldecode("a+b%2F%C3%A9")', "a b/é"),
        ('can(urldecode("%zz"))', False),
        ('cidrcontains("10.0.0.0/8", "10.1.2.3")', True),
        ('cidrcontains("10.0.0.0/16", "10.0.0.0/8")', False),
        ('can(cidrcontains("10.0.0.0/8", "::1"))', False),
    ],
)
def test_the_functions_that_only_opentofu_has(call, result, tmp_path):
    assert to_python(evaluator(tmp_path, engine="tofu")(call)) == result


@pytest.mark.parametrize(
    ("engine", "results"),
    [
        ("terraform@1.9.8", ["fails", "fails", "fails"]),
        ("terraform@1.11.4", ["fails", "a", "b"]),
        ("terraform@1.13.5", ["b", "a", "b"]),
        ("tofu@1.11.5", ["b", "a", "b"]),
    ],
)
def test_a_negative_index_in_each_version(engine, results, tmp_path):
    evaluate = evaluator(tmp_path, engine=engine)
    given = '["a", "b"], -1', '["a", "b"], -2', 'tolist(["a", "b"]), -1'
    assert [to_python(evaluate(f'try(element({text}), "fails")')) for text in given] == results


@pytest.mark.parametrize("call", ['format("%v", null)', 'formatlist("%v", null)[0]'])
@pytest.mark.parametrize(
    ("engine", "is_known"),
    [
        ("terraform@1.5.7", True),
        ("terraform@1.11.4", False),
        ("terraform@1.13.5", True),
        ("tofu@1.9.1", False),
        ("tofu@1.11.5", True),
    ],
)
def test_a_formatted_null_is_unchecked_where_it_is_never_known(call, engine, is_known, tmp_path):
    text = probe_block("bare", "count", f"length({call})")
    text += probe_block("typed", "count", f"length({call.replace('null', 'tostring(null)')})")
    expected = {} if is_known else {"terraform_data.bare": "unchecked"}
    assert verdicts(tmp_path, text, engine=engine) == expected


def test_every_function_with_traits_exists():
    # `try` gets its arguments unevaluated, and so is no ordinary function.
    assert [name for name in TRAITS if find_function(name) is None] == ["try"]
