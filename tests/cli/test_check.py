import json
import subprocess

import pytest

from command import tf_fix
from configurations import write
from samples import BROKEN, CLEAN, COUNT, COUNTED, KEYS, UNCHECKED, WARNING


def repository(folder, files):
    subprocess.run(["git", "init", "-q", write(folder, files)], check=True)
    return folder


@pytest.mark.parametrize(
    ("text", "words", "status"),
    [
        (CLEAN, "--fail-on unchecked", 0),
        (KEYS, "", 1),
        (KEYS, "--diff", 1),
        (KEYS, "--fail-on unchecked", 1),
        (KEYS, "--exit-zero", 0),
        (KEYS, "--ignore unknown-for-each", 0),
        (KEYS, "--write", 1),
        (KEYS, "--write --no-state", 0),
        (COUNT, "--write --fail-on warning", 0),
        (WARNING, "", 0),
        (WARNING, "--fail-on warning", 1),
        (WARNING, "--fail-on unchecked", 1),
        (WARNING, "--var on=true", 1),
        (UNCHECKED, "--fail-on warning", 0),
        (UNCHECKED, "--fail-on unchecked", 1),
        (BROKEN, "", 2),
        (BROKEN, "--exit-zero", 2),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_exit_status(tmp_path, text, words, status):
    assert tf_fix(write(tmp_path, text), *words.split()).status == status


def test_a_report_changes_nothing(tmp_path):
    outcome = tf_fix(write(tmp_path, COUNT))
    assert outcome.stdout.startswith("error[unknown-count]: ")
    assert "  --> main.tf:10:11\n" in outcome.stdout
    assert outcome.stderr == ""
    assert [path.read_text() for path in tmp_path.iterdir()] == [COUNT]


def test_settings_choose_the_format_and_the_status_unless_overridden(tmp_path):
    write(tmp_path, {"main.tf": WARNING, ".tf-fix.toml": 'format = "json"\nfail_on = "warning"'})
    outcome = tf_fix(tmp_path)
    assert (outcome.status, outcome.json["findings"][0]["severity"]) == (1, "warning")
    outcome = tf_fix(tmp_path, "--format", "text", "--fail-on", "error")
    assert (outcome.status, outcome.stdout[:8]) == (0, "warning[")


def test_a_broken_module_does_not_stop_the_others(tmp_path):
    write(tmp_path, {"bad/main.tf": BROKEN, "good/main.tf": COUNT})
    outcome = tf_fix(tmp_path, "--write", "--format", "json")
    assert outcome.status == 2
    assert outcome.stderr.startswith("bad/main.tf:")
    assert [problem["path"] for problem in outcome.json["problems"]] == ["bad/main.tf"]
    assert [found["fix"]["applied"] for found in outcome.json["findings"]] == [True]


@pytest.mark.parametrize("format", ["json", "sarif"])
def test_a_run_that_cannot_start_still_prints_its_format(tmp_path, format):
    outcome = tf_fix(tmp_path, "missing", "--format", format)
    assert outcome.status == 2
    assert "there is no such file" in json.dumps(outcome.json)


def test_write_leaves_a_change_of_addresses_and_says_what_to_pass(tmp_path):
    outcome = tf_fix(write(tmp_path, KEYS), "--write")
    assert "This changes addresses: pass --state or --no-state" in outcome.stdout
    assert (tmp_path / "main.tf").read_text() == KEYS


def test_a_write_that_fails_claims_no_fix(tmp_path):
    write(tmp_path, {"a/main.tf": COUNT, "b/main.tf": COUNT})
    (tmp_path / "b/main.tf").chmod(0o444)
    outcome = tf_fix(tmp_path, "--write", "--format", "json")
    assert outcome.status == 2
    assert [found["fix"]["applied"] for found in outcome.json["findings"]] == [False, False]
    assert (tmp_path / "a/main.tf").read_text() == COUNT


@pytest.mark.parametrize(
    "text", [KEYS, "\ufeff" + KEYS.replace("\n", "\r\n").rstrip()], ids=["LF", "CRLF"]
)
def test_applying_the_diff_is_the_same_as_writing(tmp_path, text):
    name = "mon réseau/main.tf"
    patched, written = (repository(tmp_path / copy, {name: text}) for copy in "ab")
    outcome = tf_fix(patched / "mon réseau", "--diff", "--no-state", env={"FORCE_COLOR": "1"})
    assert "relative to .., so run `git apply` there" in outcome.stderr
    subprocess.run(["git", "apply"], cwd=patched, input=outcome.stdout.encode(), check=True)
    assert tf_fix(written, "--write", "--no-state").status == 0
    assert (patched / name).read_bytes() == (written / name).read_bytes() != text.encode()


def test_no_findings_give_an_empty_diff(tmp_path):
    assert tf_fix(write(tmp_path, CLEAN), "--diff")[:2] == (0, "")


def test_with_a_diff_stderr_holds_only_the_json(tmp_path):
    repository(tmp_path, {"all/good/main.tf": COUNT, "all/bad/main.tf": BROKEN})
    outcome = tf_fix(tmp_path / "all", "--diff", "--format", "json")
    assert outcome.stdout.startswith("diff --git a/all/good/main.tf")
    report = json.loads(outcome.stderr)
    assert [len(report[key]) for key in ("findings", "problems", "notes")] == [1, 1, 1]


def test_annotations_and_sarif_name_files_from_the_top(tmp_path):
    folder = repository(tmp_path, {"envs/prod/main.tf": KEYS}) / "envs/prod"
    assert ",file=envs/prod/main.tf," in tf_fix(folder, "--format", "github").stdout
    assert '"uri": "envs/prod/main.tf"' in tf_fix(folder, "--format", "sarif").stdout


def test_a_checkout_without_git_is_named_from_the_workspace(tmp_path):
    folder = write(tmp_path, {"prod/main.tf": KEYS}) / "prod"
    outcome = tf_fix(folder, "--format", "github", env={"GITHUB_WORKSPACE": str(tmp_path)})
    assert ",file=prod/main.tf," in outcome.stdout


def test_each_fix_in_sarif_stands_alone_and_is_safe(tmp_path):
    text = KEYS + COUNTED + COUNTED.replace("counted", "second")
    results = tf_fix(write(tmp_path, text), "--format", "sarif").json["runs"][0]["results"]
    keyed, *counted = results
    assert "fixes" not in keyed
    assert len(counted) == 2
    for found in counted:
        (change,) = found["fixes"][0]["artifactChanges"]
        edited = [edit["deletedRegion"]["startLine"] for edit in change["replacements"]]
        assert edited == [found["locations"][0]["physicalLocation"]["region"]["startLine"]]
