import re
from pathlib import Path

import pytest

import tf_fix
from configurations import write
from samples import COUNT, COUNTED, KEYS, WARNING

DOCS = Path(__file__).parents[2] / "docs/python-api.md"


def test_what_is_public():
    assert tf_fix.__all__ == ["Change", "Finding", "Fix", "Result", "__version__", "check", "fix"]
    assert all(getattr(tf_fix, name) and name in dir(tf_fix) for name in tf_fix.__all__)
    assert not hasattr(tf_fix, "Options")


def test_check_finds_and_does_not_fix(tmp_path):
    result = tf_fix.check(str(write(tmp_path, KEYS)))
    assert isinstance(result, tf_fix.Result)
    assert [(f.address, f.fix) for f in result.findings] == [("terraform_data.keyed", None)]


def test_variables_outrank_files(tmp_path):
    write(tmp_path, {"main.tf": WARNING, "on.tfvars": "on = true"})
    given = {"var_files": tmp_path / "on.tfvars"}
    assert tf_fix.check([tmp_path], **given).findings[0].severity == "error"
    assert not tf_fix.check([tmp_path], **given, variables={"on": "false"}).findings


def test_a_dry_run_holds_just_what_a_write_writes(tmp_path):
    result = tf_fix.fix(write(tmp_path, KEYS + COUNTED))
    assert [(f.fix.applied, bool(f.fix.needs)) for f in result.findings] == [
        (False, True),
        (False, False),
    ]
    (change,) = result.changes
    assert change.path.read_text() == change.before == KEYS + COUNTED
    written = tf_fix.fix(tmp_path, write=True)
    assert [finding.fix.applied for finding in written.findings] == [False, True]
    assert change.path.read_text() == change.after


def test_no_state_allows_new_addresses(tmp_path):
    assert tf_fix.fix(write(tmp_path, KEYS), write=True, no_state=True).changes
    assert not tf_fix.check(tmp_path).findings


def test_a_missing_path_is_a_problem(tmp_path):
    (problem,) = tf_fix.check(tmp_path / "missing").problems
    assert (problem.path.name, problem.is_fatal) == ("missing", True)


@pytest.mark.parametrize(
    "arguments",
    [
        {"paths": []},
        {"paths": ""},
        {"engine": "pulumi"},
        {"variables": {"on": True}},
        {"state": "a.json", "no_state": True},
    ],
)
def test_senseless_arguments_raise(arguments):
    with pytest.raises(ValueError, match=r"\w+"):
        tf_fix.fix(**arguments)


def test_the_example_in_the_docs_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write(tmp_path, {"infra/main.tf": COUNT}))
    exec(re.findall(r"```python\n(import tf_fix.*?)```", DOCS.read_text(), re.DOTALL)[0], {})
    assert "terraform_data.counted" in capsys.readouterr().out
    assert (tmp_path / "infra/main.tf").read_text() != COUNT
