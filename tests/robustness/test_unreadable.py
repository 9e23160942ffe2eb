"""A file or folder that cannot be used is named with the cause, and costs only its own module."""

import os

import pytest

from command import tf_fix
from configurations import write
from reports import contents, found, report
from samples import COUNT, KEYS, SOURCE, WARNING

GIT_CRYPT = b"\0GITCRYPT\0" + bytes(range(256))
CONFLICT = '<<<<<<< HEAD\n  input = "a"\n=======\n  input = "b"\n>>>>>>> topic\n'
UNREADABLE = {
    "UTF-16": (SOURCE.encode("utf-16"), "UTF-16"),
    "UTF-16 with no mark": (SOURCE.encode("utf-16-be"), "UTF-16"),
    "UTF-16 that starts in Chinese": (f"/*{'表' * 40}*/\n{SOURCE}".encode("utf-16"), "UTF-16"),
    "Latin-1": (f"{SOURCE}# café\n".encode("latin-1"), "main.tf:8: error: byte 0xe9 is not UTF-8"),
    "git-crypt": (GIT_CRYPT, "git-crypt"),
    "a conflict between blocks": ((SOURCE + CONFLICT).encode(), "merge-conflict"),
    "a conflict in a block that nothing reads": (
        f'output "o" {{\n{CONFLICT}}}\n'.encode(),
        "main.tf:2:1: error: this line is a merge-conflict marker",
    ),
    "a conflict in a list": (f"locals {{\n  a = [\n{CONFLICT}]\n}}\n".encode(), "merge-conflict"),
    "a resource twice": (
        (SOURCE * 2).encode(),
        "terraform_data.a is already declared at main.tf:1",
    ),
    "a variable twice": (b'variable "v" {}\n' * 2, "var.v is already declared at main.tf:1"),
    "a local twice": (b"locals {\n  a = 1\n}\n" * 2, "local.a is already declared at main.tf:2"),
    "an argument twice": (b'module "m" {\n  source = "a"\n  source = "b"\n}\n', "main.tf:3:3"),
    "spaces after a heredoc's marker": (b"locals {\n  a = <<A \nA\n}\n", "spaces follow"),
    "a missing label": (b'resource "terraform_data" {}\n', "needs two labels"),
    "a block that is cut short": (SOURCE[:-3].encode(), "never closed"),
    "a file that is too large": (b"#" * (8 * 1024 * 1024 + 1), "larger than the limit of 8 MB"),
}


def assert_only_bad_is_lost(folder, cause):
    write(folder, {"good/main.tf": COUNT})
    before = contents(folder / "bad")
    outcome = tf_fix(folder, "--write")
    assert outcome.status == 2
    assert cause in outcome.stderr
    assert contents(folder / "bad") == before
    assert (folder / "good/main.tf").read_text() != COUNT


@pytest.mark.parametrize(("data", "cause"), UNREADABLE.values(), ids=UNREADABLE)
def test_a_source_file(tmp_path, data, cause):
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad/main.tf").write_bytes(data)
    assert_only_bad_is_lost(tmp_path, cause)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("main.tf.json", b'{"resource": {', "main.tf.json:1"),
        ("main.tf.json", b"[1]", "main.tf.json:1"),
        ("main.tf.json", b"{\n" + CONFLICT.encode() + b"}", "merge-conflict"),
        ("terraform.tfvars", CONFLICT.encode(), "merge-conflict"),
        ("terraform.tfvars", "on = true\n".encode("utf-16"), "UTF-16"),
        ("terraform.tfvars", b"on = [\n", "terraform.tfvars:1"),
        ("a.auto.tfvars.json", b"{", "a.auto.tfvars.json:1"),
        ("terragrunt.hcl", b"inputs = {\n", "terragrunt.hcl:1"),
        (".tf-fix.toml", b"engine = \n", ".tf-fix.toml"),
    ],
)
def test_another_kind_of_file(tmp_path, name, data, cause):
    write(tmp_path, {"bad/source.tf": SOURCE})
    (tmp_path / "bad" / name).write_bytes(data)
    assert_only_bad_is_lost(tmp_path, cause)


def test_conflict_markers_in_a_heredoc_are_text(tmp_path):
    text = f'{KEYS}\noutput "o" {{\n  value = <<EOT\n{CONFLICT}EOT\n}}\n'
    assert found(tmp_path, text) == {"terraform_data.keyed": "error"}


@pytest.mark.parametrize("name", ["terraform.tfvars", "secret.auto.tfvars.json"])
def test_encrypted_variables_are_opaque_and_the_run_goes_on(tmp_path, name):
    write(tmp_path, WARNING.replace("type = bool", "default = false"))
    assert found(tmp_path) == {}
    (tmp_path / name).write_bytes(GIT_CRYPT)
    outcome = tf_fix(tmp_path)
    assert outcome.status == 0
    assert f"{name}: warning: it is encrypted with git-crypt" in outcome.stderr
    assert found(tmp_path) == {"terraform_data.perhaps": "warning"}
    assert found(tmp_path, {}, "--var", "on=true") == {"terraform_data.perhaps": "error"}


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        (".terraform-version", "1.5.7\n".encode("utf-16"), "UTF-16"),
        (".terraform.lock.hcl", CONFLICT.encode(), "merge-conflict"),
        (".terraform/modules/modules.json", b'{"Modules": [', "terraform get"),
        (".terraform/modules/modules.json", b"[" * 500_000, "terraform get"),
        (".terraform/modules/modules.json", b'{"Modules": [{"Key": "m", "Dir": "\\u0000"}]}', ""),
    ],
    ids=["version", "lock", "short manifest", "deep manifest", "odd manifest"],
)
def test_a_file_that_only_informs_is_passed_over(tmp_path, name, data, cause):
    remote = 'module "m" {\n  source = "a/b/c"\n  id = terraform_data.a.id\n}\n'
    write(tmp_path, {"main.tf": KEYS + remote, name: ""})
    (tmp_path / name).write_bytes(data)
    outcome = tf_fix(tmp_path)
    assert outcome.status == 1
    assert cause in outcome.stderr + outcome.stdout


@pytest.mark.parametrize(
    ("links", "cause"),
    [
        ({"other.tf": "other.tf"}, "other.tf: error: cannot read it"),
        ({"a.tf": "b.tf", "b.tf": "a.tf"}, "a.tf: error: cannot read it"),
        ({"other.tf": "nowhere"}, "other.tf: error: cannot read it"),
        ({"child": "child"}, "has the source ./child, which is not a folder"),
        ({"child": "."}, "leads back to a module that calls it"),
        ({}, "has the source ./child, which is not a folder"),
    ],
)
def test_links_that_loop_and_folders_that_are_missing(tmp_path, links, cause):
    write(tmp_path, {"bad/main.tf": 'module "m" {\n  source = "./child"\n}\n'})
    for name, target in links.items():
        (tmp_path / "bad" / name).symlink_to(target)
    assert_only_bad_is_lost(tmp_path, cause)


def test_a_source_that_cannot_be_a_path(tmp_path):
    for source in ("./a\\u0000b", "./" + "a" * 5000):
        write(tmp_path, {"bad/main.tf": f'module "m" {{\n  source = "{source}"\n}}\n'})
        assert_only_bad_is_lost(tmp_path, "which is not a folder")


def test_a_link_to_a_folder_above_is_not_searched(tmp_path):
    write(tmp_path, {"root/main.tf": KEYS})
    (tmp_path / "root/up").symlink_to("..")
    assert report(tmp_path)["roots"] == ["root"]


def test_a_fifo_is_not_opened(tmp_path):
    (tmp_path / "bad").mkdir()
    os.mkfifo(tmp_path / "bad/main.tf")
    assert_only_bad_is_lost(tmp_path, "not a regular file")


def test_a_missing_module_leaves_the_rest_of_its_root_checked(tmp_path):
    write(tmp_path, KEYS + 'module "m" {\n  source = "./gone"\n}\n')
    outcome = tf_fix(tmp_path, "--format", "json")
    assert outcome.status == 2
    assert [finding["address"] for finding in outcome.json["findings"]] == ["terraform_data.keyed"]


def test_an_empty_folder_is_mentioned_and_passes(tmp_path):
    outcome = tf_fix(tmp_path)
    assert outcome.status == 0
    assert "there is no Terraform module here" in outcome.stderr


def test_an_empty_file_is_a_module(tmp_path):
    assert report(tmp_path, {"main.tf": ""})["roots"] == ["."]


@pytest.mark.parametrize("path", ["nowhere", "main.tf/below", "loop", "a" * 5000])
def test_a_path_that_does_not_exist(tmp_path, path):
    write(tmp_path, KEYS)
    (tmp_path / "loop").symlink_to("loop")
    outcome = tf_fix(tmp_path, path)
    assert outcome.status == 2
    assert f"{path}: error: there is no such file or folder" in outcome.stderr
