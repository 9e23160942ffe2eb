import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from command import environment
from configurations import write
from samples import CLEAN, COUNT, KEYS

PROJECT = Path(__file__).parents[2]
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
HOOKS = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())


def run_step(name, folder, python=sys.executable, **inputs):
    """As the runner does. Gives the finished process and the step's outputs."""
    values = {f"inputs.{key}": about["default"] for key, about in ACTION["inputs"].items()}
    values |= {f"inputs.{key.replace('_', '-')}": value for key, value in inputs.items()}
    values |= dict.fromkeys(
        ("steps.install.outputs.python", "steps.python.outputs.python-path"), python
    )
    env = {key: values[value.strip("${ }")] for key, value in STEPS[name]["env"].items()}
    outputs = folder / f"{name}.outputs"
    env |= {"GITHUB_OUTPUT": outputs, "RUNNER_TEMP": folder, "GITHUB_ACTION_PATH": PROJECT}
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]]
    done = subprocess.run(command, cwd=folder, env=environment(env), capture_output=True, text=True)
    assert outputs.exists(), done.stderr
    return done, dict(line.split("=", 1) for line in outputs.read_text().splitlines())


def test_no_script_has_anything_interpolated():
    assert [name for name, step in STEPS.items() if "${{" in step.get("run", "")] == []


def test_the_action_annotates_and_fails(tmp_path):
    write(tmp_path, {"main.tf": KEYS, "tf_fix/__init__.py": "raise SystemExit(9)"})
    done, outputs = run_step("run", tmp_path)
    assert done.stdout.startswith("::error ")
    assert (done.returncode, outputs) == (1, {"exit-status": "1"})


def test_the_action_takes_its_inputs_as_text(tmp_path):
    names = ["$(touch ran) a", "--write"]
    write(tmp_path, {f"{name}/main.tf": COUNT for name in (*names, "other")})
    args = "--exit-zero --var 'x=a b' --exclude `touch${IFS}ran`;"
    inputs = {"paths": "\n".join(names) + "\n", "format": "json", "output_file": "a b.json"}
    done, _ = run_step("run", tmp_path, args=args, **inputs)
    assert (done.returncode, done.stdout) == (0, "")
    assert json.loads((tmp_path / "a b.json").read_text())["roots"] == names
    assert not (tmp_path / "ran").exists()


def test_the_action_explains_an_unclosed_quote(tmp_path):
    done, _ = run_step("run", tmp_path, args="--var 'a")
    assert done.returncode == 2
    assert "`args` cannot be split" in done.stderr


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_accepts_the_documented_workflows(tmp_path):
    docs = (PROJECT / "docs/ci.md").read_text()
    workflows = re.findall(r"```yaml\n(name: .*?)```", docs, re.DOTALL)
    # actionlint does not look into an action's steps, so they are made a workflow too.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    steps = json.dumps({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"steps": job}})
    for number, text in enumerate([*workflows, steps]):
        write(tmp_path, {f".github/workflows/{number}.yml": re.sub(r"\S+/tf-fix@\S+", "./", text)})
    shutil.copy(PROJECT / "action.yml", tmp_path)
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert workflows
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_the_action_installs_a_command_that_works(tmp_path):
    _, installed = run_step("install", tmp_path)
    done, _ = run_step("run", write(tmp_path / "checkout", KEYS), installed["python"])
    assert done.stdout.startswith("::error ")


@pytest.mark.parametrize("hook", HOOKS, ids=lambda hook: hook["id"])
def test_the_hooks_wake_for_what_changes_a_verdict(hook):
    waking = ["a/b.tf", "b.tf.json", "b.tofu", "a.auto.tfvars", ".tf-fix.toml", "a/terragrunt.hcl"]
    others = ["README.md", "a.tftpl", "package.json"]
    assert [name for name in waking + others if re.search(hook["files"], name)] == waking


@pytest.mark.slow
@pytest.mark.parametrize(
    ("hook", "text", "said"),
    [
        ("tf-fix", CLEAN, "Passed"),
        ("tf-fix", COUNT, "error[unknown-count]"),
        ("tf-fix-write", COUNT, "files were modified by this hook"),
    ],
    ids=["clean", "failing", "writing"],
)
def test_pre_commit_runs_the_hooks(tmp_path, hook, text, said):
    folder = write(tmp_path / "checkout", text)
    for command in ("init", "add ."):
        subprocess.run(["git", *command.split()], cwd=folder, check=True, capture_output=True)
    done = subprocess.run(
        [sys.executable, "-m", "pre_commit", "try-repo", PROJECT, hook],
        cwd=folder,
        env={**os.environ, "PRE_COMMIT_HOME": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
    )
    assert said in done.stdout, done.stdout + done.stderr
    assert done.returncode == (text != CLEAN)
