"""What the tests of splitting share."""

import json
import os
import re
import shlex
import subprocess
from textwrap import dedent

from configurations import run_on, write
from engines import ENGINE, engine_name, run_engine
from tf_fix.report.wording import why_unfixed
from tf_fix.workspace.settings import StateOption

CAUSE = """\
resource "terraform_data" "cluster" {
  input = 2
}
"""
FAILING = """\
resource "terraform_data" "shard" {
  count = length(split("-", terraform_data.cluster.id)) - 3
}
"""
BASE = f"{CAUSE}\n{FAILING}"
SIZE = 'length(split("-", terraform_data.cluster.id)) - 3'


def with_base(text):
    return f"{BASE}\n{dedent(text).lstrip()}"


def failing_with(body, rest=""):
    """The cause, and a block that fails and has these lines too."""
    lines = "".join(f"  {line}".rstrip() + "\n" for line in dedent(body).strip().splitlines())
    return f"{CAUSE}\n{FAILING[:-2]}\n{lines}}}\n" + (f"\n{dedent(rest).lstrip()}" if rest else "")


def split(folder, files=None, **options):
    options = {"mode": "write", "no_state": "states" not in options, **options}
    result = run_on(folder, files, settings={"split": True}, **options)
    assert not [problem for problem in result.problems if problem.is_fatal]
    return result


def texts(folder):
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in files}


def split_texts(folder, files=None, **options):
    """Splits, sees that a second run has nothing to do, and gives every file's text."""
    result = split(folder, files, **options)
    assert result.findings and not [f.unfixable for f in result.findings if f.remains]
    again = split(folder, **options)
    assert not again.findings and not again.changes
    return texts(folder)


def refusal(folder, files=None, **options):
    result = split(folder, files, **options)
    assert not result.changes
    [finding] = result.findings
    assert finding.fix is None
    return why_unfixed(finding)


def notes_of(result):
    return "\n".join(note for finding in result.findings for note in finding.fix.notes)


def squeezed(text):
    return " ".join(text.split())


def state_with(path, *addresses, **attributes):
    """A state file with these resources, each `[module.m.]type.name`, as `--state` takes it."""
    resources = []
    for address in addresses:
        *module, type_, name = address.split(".")
        instances = [{"attributes": {"id": "a-b-c-d-e", **attributes}}]
        resource = {"mode": "managed", "type": type_, "name": name, "instances": instances}
        resources.append(resource | ({"module": ".".join(module)} if module else {}))
    write(path.parent, {path.name: json.dumps({"version": 4, "resources": resources})})
    return (StateOption(path),)


def deploy(folder, files=None, program=None):
    """Deploys by the commands that the findings give."""
    result = run_on(folder, files, engine=engine_name(program))
    run_engine(folder, "init", program=program)
    found = (
        re.findall(r"`((?:terraform|tofu) apply [^`]*)`", why_unfixed(f)) for f in result.findings
    )
    for command in max(found, key=len):
        run_engine(folder, *shlex.split(command)[1:], "-auto-approve", program=program)
    run_engine(folder, "apply", "-auto-approve", program=program)


def commands_of(result):
    [steps] = [note for note in result.notes if "finish the split" in note]
    return [shlex.split(command) for command in re.findall(r"`([^`]*)`", steps)]


def run_step(folder, command, check=True, **environment):
    if command[0] != "sh":
        approval = ["-auto-approve"] * (command[-1] == "apply")
        return run_engine(folder, *command[1:], *approval, check=check, program=command[0])
    environment = {**os.environ, "CHECKPOINT_DISABLE": "1", **environment}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def follow_steps(folder, result):
    """No step may add, change or destroy anything."""
    for command in commands_of(result):
        output = run_step(folder, command).stdout
        assert command[-1] != "apply" or "0 added, 0 changed, 0 destroyed" in output, output


def assert_empty_plans(*roots, program=None):
    for root in roots:
        run_engine(root, "plan", "-detailed-exitcode", program=program)


def objects_in(*roots, program=None):
    """The id of each managed instance, by its address."""
    states = (json.loads(run_engine(r, "state", "pull", program=program).stdout) for r in roots)
    found = [
        ((r.get("module"), r["type"], r["name"], instance.get("index_key")), instance)
        for state in states
        for r in state["resources"]
        if r["mode"] == "managed"
        for instance in r["instances"]
    ]
    assert len(dict(found)) == len(found)
    return {address: instance["attributes"]["id"] for address, instance in found}


def split_deployed(folder, program=ENGINE, **options):
    options = options or {"states": (StateOption(folder / "terraform.tfstate"),)}
    result = split(folder, engine=engine_name(program), no_state=False, **options)
    assert not [(f.unfixable, f.fix) for f in result.findings if f.remains]
    return result
