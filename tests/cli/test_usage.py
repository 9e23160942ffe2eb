import re
import subprocess
import sys
from pathlib import Path

import pytest

import tf_fix as package
from command import tf_fix, tf_fix_process
from tf_fix.cli.arguments import options_from, parse_arguments
from tf_fix.cli.parser import make_parser
from tf_fix.rules import RULES
from tf_fix.workspace.engine import Engine
from tf_fix.workspace.settings import StateOption


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("--diff --write", "--diff cannot be used with --write"),
        ("--no-state --state a.json", "--no-state cannot be used with --state"),
        ("--no-state --pull-state", "cannot be used with --pull-state"),
        ("--lsp --batch list", "cannot be used with"),
        ("--why a.b --write", "--why cannot be used with --write"),
        ("--why a.b --format json", "--why cannot be used with --format"),
        ("--update-baseline --write", "cannot be used with --write"),
        ("--update-baseline", "needs --baseline"),
        ("--stdin-filename a.tf --write -", "cannot be used with --write"),
        ("--stdin-filename a.tf b.tf", "its only PATH is -"),
        ("-", "needs --stdin-filename"),
        ("--lsp folder", "--lsp takes no PATH"),
        ("--out reports", "--out needs --batch"),
        ("--batch list --push", "--push needs --write"),
        ("--batch list --shard 0/4", "counted from 1"),
        ("--batch list --shard 5/4", "counted from 1"),
        ("--batch list --timeout nan", "not a number of seconds"),
        ("--jobs 0", "above 0"),
        ("--ignore unknown_count", "there is no rule unknown_count. The rules are"),
        ("--explain nothing", "there is no rule nothing"),
        ("--var-file missing.tfvars", "missing.tfvars: there is no such file"),
        ("--var name", "NAME=VALUE"),
        ("--engine pulumi", "is not an engine"),
        ("--engine terraform@latest", "--engine"),
        ("--baseline=", "it is empty"),
        ("--format xml", "invalid choice"),
        ("--wri", "unrecognized arguments"),
        ("--\x1b[2J", "unrecognized arguments: --\\x1b[2J"),
        ("missing", "missing: error: there is no such file or folder"),
    ],
)
def test_bad_usage_exits_with_2(tmp_path, words, complaint):
    outcome = tf_fix(tmp_path, *words.split())
    assert (outcome.status, outcome.stdout) == (2, "")
    assert complaint in outcome.stderr


def test_an_empty_path_is_not_the_working_directory(tmp_path):
    assert tf_fix(tmp_path, "--write", "").status == 2


def test_only_what_is_given_overrides_the_settings():
    options = options_from(parse_arguments([]))
    assert (options.paths, options.mode, options.settings) == ((Path("."),), "show", {})


def test_options_reach_the_pipeline_in_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.tfvars").touch()
    words = (
        "one --write --var a=1 --var-file a.tfvars two --var b=x=y --state one@eu=s.json"
        " --engine tofu@1.9 --ignore unknown-count --exclude old/ --strict --jobs 3 -- --three"
    )
    options = options_from(parse_arguments(words.split()))
    assert options.paths == (Path("one"), Path("two"), Path("--three"))
    assert options.mode == "write"
    assert options.variables == (("a", "1"), tmp_path / "a.tfvars", ("b", "x=y"))
    assert options.states == (StateOption(tmp_path / "s.json", tmp_path / "one", "eu"),)
    assert options.settings == {
        "engine": Engine.parse("tofu@1.9"),
        "ignore": ("unknown-count",),
        "exclude": ("old/",),
        "strict": True,
        "jobs": 3,
    }


def test_version(tmp_path):
    assert tf_fix_process(tmp_path, "--version") == (0, f"tf-fix {package.__version__}\n", "")


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_is_explained(tmp_path, rule):
    outcome = tf_fix(tmp_path, "--explain", rule)
    assert outcome.status == 0
    assert RULES[rule].explanation.strip() in outcome.stdout


def test_the_report_in_the_docs_is_what_the_command_prints():
    project = Path(__file__).parents[2]
    printed = tf_fix(project / "examples/optional-key").stdout
    assert f"$ tf-fix\n{printed}```" in (project / "docs/command.md").read_text(encoding="utf-8")


def test_the_docs_list_every_option():
    docs = (Path(__file__).parents[2] / "docs/command.md").read_text(encoding="utf-8")
    flags = set(re.findall(r"--[a-z-]+", make_parser().format_help()))
    assert flags - set(re.findall(r"--[a-z-]+", docs)) == set()


def test_reading_the_arguments_loads_nothing_heavy():
    script = (
        "import sys; from tf_fix.cli import parse_arguments;"
        "parse_arguments(['--stdin-filename', 'a.tf', '--engine', 'tofu', '-']);"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    ours = {name for name in loaded if name.startswith(("tf_fix.", "hcl_cst", "lark"))}
    assert {name for name in ours if not name.startswith("tf_fix.cli")} == {"tf_fix.version"}
