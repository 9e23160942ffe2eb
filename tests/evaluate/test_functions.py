"""The built-in functions, against the real engine."""

import json
from base64 import b64decode
from decimal import Decimal
from pathlib import Path

import pytest

from engines import engine_name, needs_engine, run_engine
from tf_fix.evaluate.functions import find_function
from tf_fix.values.contents import contents
from tf_fix.values.model import Invalid
from tf_fix.values.python import to_python

from .evaluating import evaluator
from .planning import allows

LINES = Path(__file__).with_name("calls.txt").read_text(encoding="utf-8").splitlines()
CALLS = [line for line in LINES if not line.startswith("#")]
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
    """For each call, a list of its result, which is empty if it fails."""
    # An engine without convert() takes the types in its calls for references, past any try().
    has_convert = "convert" in engine_functions(folder)
    asked = [call for call in CALLS if has_convert or not call.startswith("convert(")]
    calls = ", ".join(f"try(jsonencode([{call.lstrip('~')}]), \"[]\")" for call in asked)
    (folder / "calls.tf").write_text(f"locals {{ calls = [{calls}] }}", encoding="utf-8")
    printed = run_engine(folder, "console", stdin="base64encode(jsonencode(local.calls))").stdout
    texts = json.loads(b64decode(json.loads(printed)))
    return dict(zip(asked, (json.loads(text, parse_float=Decimal) for text in texts), strict=True))


@needs_engine
@pytest.mark.parametrize("call", CALLS)
def test_a_call_gives_what_the_engine_gives(call, evaluate, engine_results):
    if call not in engine_results:
        pytest.skip("this engine has no convert()")
    value, real = evaluate(call.lstrip("~")), engine_results[call]
    if call.startswith("~") and not contents(value).plain:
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
