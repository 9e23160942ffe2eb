import json
import os
import stat

import pytest

from command import tf_fix_process
from configurations import write
from rewrites import COUNTED, SOURCES
from tf_fix.terraform_cli.backend_override import without_backends
from tf_fix.terraform_cli.scratch import scratch_copy
from tf_fix.workspace.sources import SourceFile


def test_the_copy_is_private_and_is_removed_after_an_error(tmp_path):
    with pytest.raises(ZeroDivisionError), scratch_copy([write(tmp_path, "")]) as scratch:
        folder = scratch.private_folder().parent
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        raise ZeroDivisionError
    assert not folder.exists()


def test_links_lead_into_the_copy_and_special_files_are_left_out(tmp_path):
    write(tmp_path, {"shared/a.tf": "old", ".git/HEAD": "", ".terraform/x": ""})
    (tmp_path / "link").symlink_to(tmp_path / "shared")
    (tmp_path / "loop").symlink_to("loop")
    os.mkfifo(tmp_path / "pipe")
    with scratch_copy([tmp_path, tmp_path / "shared"]) as scratch:
        copy = scratch.place(tmp_path)
        assert sorted(os.listdir(copy)) == ["link", "loop", "shared"]
        (copy / "link/a.tf").write_text("new")
        assert (copy / "shared/a.tf").read_text() == "new"
        assert scratch.origin(copy / "link/a.tf") == tmp_path / "shared/a.tf"
    assert (tmp_path / "shared/a.tf").read_text() == "old"


def test_nothing_is_written_through_a_link_that_leaves_the_copy(tmp_path):
    write(tmp_path, {"tree/main.tf": "", "outside/a.tf": "old"})
    (tmp_path / "tree/link").symlink_to(tmp_path / "outside")
    with scratch_copy([tmp_path / "tree"]) as scratch, pytest.raises(OSError, match="not copied"):
        scratch.write(tmp_path / "tree/link/a.tf", "new")
    assert (tmp_path / "outside/a.tf").read_text() == "old"


def test_backend_and_cloud_blocks_go_and_every_line_stays(tmp_path):
    text = (
        'terraform {\r\n  cloud {\r\n    organization = "é"\r\n  }\r\n  backend "s3" {}\r\n'
        '  required_version = ">= 1"\r\n}\r\nlocals {\r\n  backend = 1\r\n}\r\n'
    )
    lines = without_backends(SourceFile(tmp_path / "main.tf", text)).split("\r\n")
    kept = ["terraform {", "", "", "", "", 'required_version = ">= 1"', "}", "locals {"]
    assert [line.strip() for line in lines] == [*kept, "backend = 1", "}", ""]


def test_in_json_they_become_comments(tmp_path):
    data = {"terraform": [{"backend": {"s3": {}}}, {"cloud": {}}], "locals": {"backend": 1}}
    detached = without_backends(SourceFile(tmp_path / "main.tf.json", json.dumps(data)))
    assert json.loads(detached) == {**data, "terraform": [{"//": {"s3": {}}}, {"//": {}}]}


def test_ctrl_c_stops_the_engine_and_removes_the_copy(tmp_path):
    engine = f"#!/bin/sh\necho $$ > {tmp_path}/pid\nkill -INT $PPID\nexec sleep 600\n"
    write(tmp_path, {"root/main.tf": SOURCES + COUNTED, "bin/terraform": engine, "scratch/.x": ""})
    (tmp_path / "bin/terraform").chmod(0o755)
    path = os.pathsep.join([str(tmp_path / "bin"), os.environ["PATH"]])
    changes = {"PATH": path, "TMPDIR": str(tmp_path / "scratch")}
    outcome = tf_fix_process(tmp_path / "root", "--write", "--verify", env=changes)
    assert (outcome.status, outcome.stderr) == (130, "tf-fix: interrupted\n")
    assert os.listdir(tmp_path / "scratch") == [".x"]
    assert (tmp_path / "root/main.tf").read_text() == SOURCES + COUNTED
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)
