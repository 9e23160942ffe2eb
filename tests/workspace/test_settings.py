import re
from pathlib import Path

import pytest

from command import tf_fix
from configurations import write
from reports import failing_roots, found, git_repository
from samples import COUNT, KEYS
from tf_fix.workspace.settings import DeploymentSetting, Settings, read_settings

MANUAL = Path(__file__).parents[2] / "docs" / "settings.md"
QUIET = 'ignore = ["unknown-for-each"]'


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("engine = \n", "line 1"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("exlude = []", "there is no setting exlude: did you mean exclude?"),
        ('exclude = "a"', "exclude must be a list"),
        ("exclude = [1]", "each exclude must be a string"),
        ('strict = "yes"', "strict must be true or false"),
        ("jobs = true", "jobs must be a number"),
        ("jobs = 0", "jobs must be at least 1"),
        ('engine = "pulumi"', "'pulumi' is not an engine"),
        ('engine = "tofu@new"', "new"),
        ('fail-on = "never"', "fail_on must be one of error, warning, unchecked"),
        ("no_state = true", "--no-state can be given only on the command line"),
        ("pull-state = true", "--pull-state can be given only on the command line"),
        ("verify = true", "--verify can be given only on the command line"),
        ('ignore = ["unknown"]', "there is no rule unknown"),
        ("[deployment]", "deployment must be a list"),
        ('[[deployment]]\nroot = "gone"', "gone, is not a folder"),
        ('[[deployment]]\nvar_file = "a"', "did you mean var_files?"),
        ('[[deployment]]\nname = "a"\n' * 2, "two deployments of one root are named a"),
        ('[sources]\n"a/b/c" = 1', "a/b/c must be a string"),
        ("[var]\nday = 2020-01-01", "var cannot hold a date"),
        ("[[provider_fact]]", "resource"),
    ],
)
def test_a_bad_setting_stops_the_run(tmp_path, text, complaint):
    outcome = tf_fix(write(tmp_path, {"main.tf": COUNT, ".tf-fix.toml": text}), "--write")
    assert outcome.status == 2
    assert outcome.stderr.startswith(".tf-fix.toml: error: ") and complaint in outcome.stderr
    assert (tmp_path / "main.tf").read_text() == COUNT


def test_each_root_has_the_nearest_settings(tmp_path):
    files = {"a/main.tf": KEYS, "b/main.tf": KEYS, ".tf-fix.toml": QUIET, "b/.tf-fix.toml": ""}
    assert failing_roots(tmp_path, files) == ["b"]


def test_a_rule_that_a_root_misspells_is_named(tmp_path):
    files = {"a/main.tf": KEYS, "b/main.tf": KEYS, "b/.tf-fix.toml": 'ignore = ["unknown"]'}
    outcome = tf_fix(write(tmp_path, files))
    assert outcome.status == 2 and "1 error" in outcome.stdout
    assert outcome.stderr.startswith("b/.tf-fix.toml: error: there is no rule unknown.")


def test_the_search_stops_at_the_top_of_the_repository(tmp_path):
    write(tmp_path, {".tf-fix.toml": QUIET, "plain/main.tf": KEYS})
    assert not found(tmp_path / "plain")
    assert found(git_repository(tmp_path / "repository", KEYS))


def test_the_command_line_adds_to_a_list(tmp_path):
    files = {"a/main.tf": KEYS, "b/main.tf": COUNT, ".tf-fix.toml": "\ufeff" + QUIET + "\r\n"}
    assert failing_roots(tmp_path, files) == ["b"]
    assert failing_roots(tmp_path, {}, "--ignore", "unknown-count") == []


def test_the_manual_lists_every_key():
    pages = MANUAL.read_text("utf-8") + MANUAL.with_name("deployments.md").read_text("utf-8")
    listed = set(re.findall(r"^\| `(\w+)`", pages, re.MULTILINE))
    assert {*Settings._fields[1:], *DeploymentSetting._fields} <= listed


def test_the_manuals_examples_are_valid(tmp_path):
    examples = re.findall(r"```toml\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    assert examples
    for example in examples:
        write(tmp_path, {".tf-fix.toml": example, "live/network/main.tf": ""})
        assert read_settings(tmp_path / ".tf-fix.toml") != Settings(tmp_path)
