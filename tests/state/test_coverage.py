"""Re-keying waits until every deployment has its state."""

import json
import re
import shlex

import pytest

from deploying import changed_by_plan, deploy
from engines import needs_engine
from reports import git_repository
from states import KEYS, moves, refused, state, state_named, written

ROOT = {"main.tf": KEYS + 'variable "env" {\n  default = "dev"\n}\n'}
ROOT |= {f"{name}.json": state_named(name) for name in ("dev", "prod")}
FILES = ROOT | {f"envs/{name}.tfvars": f'env = "{name}"' for name in ("dev", "prod")}
PARTIAL = ROOT | {"backend.tf": 'terraform {\n  backend "s3" {}\n}\n'}
BOTH = ("--state", ".@dev=dev.json", "--state", ".@prod=prod.json")
ENTRY = '[[deployment]]\nname = "{0}"\nstate = "{0}.json"\nvar_files = [{1}]\n'


def test_the_message_gives_the_flags_that_are_missing(tmp_path):
    said = refused(tmp_path, FILES, "--state", "dev.json")
    flags = re.search(r"as (--state \S+) \(covered: dev\)", said)[1].replace("FILE", "prod.json")
    written(tmp_path, {}, "--state", "dev.json", *shlex.split(flags))
    assert {old for old, _ in moves(tmp_path)} == {
        f'link["{name}-{key}"]' for name in ("dev", "prod") for key in "ab"
    }


def test_one_state_given_twice_covers_one_deployment(tmp_path):
    options = ("--state", ".@dev=dev.json", "--state", ".@prod=dev.json")
    assert "were given the same state" in refused(tmp_path, FILES, *options)


def test_nor_do_two_snapshots_of_it(tmp_path):
    stored = json.loads(state_named("development")) | {"lineage": "one"}
    files = FILES | {f"{n}.json": json.dumps(stored | {"serial": len(n)}) for n in ("dev", "prod")}
    assert "were given the same state" in refused(tmp_path, files, *BOTH)


def test_the_state_of_dev_is_not_that_of_the_only_other_deployment(tmp_path):
    files = ROOT | {"main.tf": KEYS + 'variable "env" {}\n', "prod.tfvars": 'env = "prod"'}
    assert "pass the state of prod too" in refused(tmp_path, files, "--state", "dev.json")


def test_a_state_that_lacks_an_instance_may_be_stale(tmp_path):
    said = written(tmp_path, {"main.tf": KEYS, "s.json": state(["id-a"])}, "--state", "s.json")
    assert "lacks an instance of terraform_data.link" in said


def test_no_number_of_states_settles_a_partial_backend(tmp_path):
    assert "--no-other-deployments" in refused(tmp_path, PARTIAL, *BOTH)
    written(tmp_path, {}, *BOTH, "--no-other-deployments")


def test_a_missing_state_and_a_partial_backend_are_named_at_once(tmp_path):
    said = refused(tmp_path, FILES | PARTIAL, "--state", "dev.json")
    assert "--state .@prod=FILE" in said and 'backend "s3" leaves bucket' in said


def test_listed_deployments_settle_it(tmp_path):
    written(
        tmp_path, PARTIAL | {".tf-fix.toml": ENTRY.format("dev", "") + ENTRY.format("prod", "")}
    )


def test_a_twin_of_a_listed_file_is_still_a_deployment(tmp_path):
    files = FILES | {".tf-fix.toml": ENTRY.format("dev", '"envs/dev.tfvars"')}
    files["envs/prod.tfvars"] += "\nmore = 1"
    assert "pass the state of prod too" in refused(tmp_path, files)


def test_the_flag_alone_is_not_no_state(tmp_path):
    assert "--no-state" in refused(tmp_path, ROOT, "--no-other-deployments")


@pytest.mark.parametrize("path", ["terraform.tfstate.d/prod/terraform.tfstate", "s/prod.tfstate"])
def test_the_flag_does_not_hide_a_local_state(tmp_path, path):
    files = ROOT | {path: state_named("prod")}
    said = refused(tmp_path, files, "--state", "dev.json", "--no-other-deployments")
    assert f"{path} holds instances" in said


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-8-sig"])
def test_a_state_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "saved.json").write_text(state_named("dev") + "\r\n", encoding=encoding)
    written(tmp_path, KEYS, "--state", "saved.json")
    assert moves(tmp_path)[0] == ('link["dev-a"]', 'link["a"]')


def test_text_after_a_state_is_named_as_such(tmp_path):
    said = refused(tmp_path, ROOT | {"s": state_named("dev") + "\n::debug::0"}, "--state", "s")
    assert "other text follows" in said and "truncated" not in said


@needs_engine
def test_no_deployment_is_disturbed(tmp_path):
    git_repository(tmp_path, FILES)
    options = {n: (f"-state={n}.state", f"-var-file=envs/{n}.tfvars") for n in ("dev", "prod")}
    for given in options.values():
        deploy(tmp_path, {}, "terraform_data.net", options=given)
    refused(tmp_path, {}, "--state", "dev.state", "--verify")
    written(tmp_path, {}, "--state", "dev.state", "--state", "prod.state", "--verify")
    assert [changed_by_plan(tmp_path, *given) for given in options.values()] == [[], []]
