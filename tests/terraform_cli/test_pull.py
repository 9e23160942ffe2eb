from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from command import tf_fix
from configurations import write
from engines import needs_engine, run_engine
from rewrites import KEYED, SOURCES
from tf_fix.terraform_cli.program import find_program
from tf_fix.terraform_cli.pull import pull_states
from tf_fix.workspace.deployments import Deployment
from tf_fix.workspace.engine import Engine
from tf_fix.workspace.sources import SourceError

BACKEND = 'terraform {\n  backend "local" {\n    path = "kept.tfstate"\n  }\n}\n'
NAMED = 'resource "terraform_data" "named" {\n  input = terraform.workspace\n}\n'


def pull(root, **fields):
    return pull_states([Deployment(root, root, **fields)])


def programs(folder, monkeypatch, *names, script="exit 0"):
    for name in names:
        write(folder / "bin", {name: f"#!/bin/sh\n{script}\n"}).joinpath(name).chmod(0o755)
    monkeypatch.setenv("PATH", str(folder / "bin"))


@needs_engine
def test_every_workspace_is_pulled_and_the_selected_one_stays(tmp_path, monkeypatch):
    write(tmp_path, BACKEND + NAMED)
    run_engine(tmp_path, "init")
    for name in ("prod", "staging"):
        run_engine(tmp_path, "workspace", "new", name)
        run_engine(tmp_path, "apply", "-auto-approve")
    monkeypatch.setenv("TF_CLI_ARGS", "-no-such-option")
    states = pull(tmp_path)
    inputs = {
        name: [stored.attributes["input"] for stored in state.instances.values()]
        for name, state in states.items()
    }
    assert inputs == {"default": [], "prod": ["prod"], "staging": ["staging"]}
    assert not states["default"].exists
    assert (tmp_path / ".terraform/environment").read_text() == "staging"


@needs_engine
def test_a_backend_that_has_no_workspaces(tmp_path):
    run_engine(write(tmp_path / "served", NAMED), "apply", "-auto-approve")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/terraform.tfstate"
        backend = f'terraform {{\n  backend "http" {{\n    address = "{address}"\n  }}\n}}\n'
        run_engine(write(tmp_path, backend + NAMED), "init")
        states = pull(tmp_path)
        server.shutdown()
    assert {name: len(state.managed) for name, state in states.items()} == {"default": 1}


@needs_engine
def test_a_folder_that_is_not_initialised(tmp_path):
    write(tmp_path, BACKEND + NAMED)
    with pytest.raises(SourceError, match=r"not initialised: run `\w+ init`"):
        pull(tmp_path)


@needs_engine
def test_a_damaged_state_is_not_quoted(tmp_path):
    state = '{"version": 4, "serial": "hunter2", "resources": [hunter2'
    write(tmp_path, {"main.tf": NAMED, "terraform.tfstate": state})
    with pytest.raises(SourceError, match="state pull` failed in the workspace default") as raised:
        pull(tmp_path)
    assert "hunter2" not in raised.value.message


def test_output_that_is_no_state_is_not_quoted(tmp_path, monkeypatch):
    script = 'if [ "$1" = workspace ]; then echo "* default"; else echo hunter2; fi'
    programs(tmp_path, monkeypatch, "terraform", script=script)
    with pytest.raises(SourceError, match="cannot use the state of the workspace") as raised:
        pull(tmp_path)
    assert "hunter2" not in raised.value.message


def test_the_engine_is_given_nothing_to_answer_a_question_with(tmp_path, monkeypatch):
    script = 'read answer || { [ "$1" = workspace ] && echo "  input-$TF_INPUT"; }; exit 0'
    programs(tmp_path, monkeypatch, "terraform", script=script)
    assert list(pull(tmp_path)) == ["input-0"]


def test_without_a_program(tmp_path, monkeypatch):
    programs(tmp_path, monkeypatch)
    with pytest.raises(SourceError, match="neither terraform nor tofu is on PATH"):
        pull(tmp_path)


def test_terragrunt_units(tmp_path):
    with pytest.raises(SourceError, match="--state ROOT@UNIT=FILE"):
        pull(tmp_path, unit=tmp_path / "live")


@pytest.mark.parametrize(
    ("installed", "engine", "chosen"),
    [
        (["terraform", "tofu"], "terraform", "terraform"),
        (["terraform", "tofu"], "tofu", "tofu"),
        (["tofu"], "terraform", "tofu"),
    ],
)
def test_which_program_runs(tmp_path, monkeypatch, installed, engine, chosen):
    programs(tmp_path, monkeypatch, *installed)
    assert find_program(Deployment(tmp_path, tmp_path, Engine.parse(engine))).name == chosen


def test_terraform_never_stands_in_for_tofu(tmp_path, monkeypatch):
    programs(tmp_path, monkeypatch, "terraform")
    with pytest.raises(SourceError, match="tofu is not on PATH"):
        find_program(Deployment(tmp_path, tmp_path, Engine.parse("tofu")))


@needs_engine
def test_moves_cover_every_workspace(tmp_path):
    write(tmp_path, SOURCES + KEYED)
    for name in ("prod", "staging"):
        run_engine(tmp_path, "workspace", "new", name)
        run_engine(tmp_path, "apply", "-auto-approve", "-target=terraform_data.source")
        run_engine(tmp_path, "apply", "-auto-approve")
    assert tf_fix(tmp_path, "--write", "--pull-state", "--verify").status == 0
    for name in ("prod", "staging"):
        run_engine(tmp_path, "workspace", "select", name)
        assert "0 to add, 0 to change, 0 to destroy" in run_engine(tmp_path, "plan").stdout


@needs_engine
def test_an_empty_pull_is_not_taken_for_no_state(tmp_path):
    write(tmp_path, SOURCES + KEYED)
    outcome = tf_fix(tmp_path, "--write", "--pull-state")
    assert outcome.status == 1
    assert "the state is empty" in outcome.stdout
    assert (tmp_path / "main.tf").read_text() == SOURCES + KEYED
