"""Repositories and lists are data."""

import os

import pytest

from batch.fleet import (
    batch,
    branches,
    commit,
    contents,
    git,
    records,
    reply,
    repository,
    served,
    statuses,
    web_server,
)
from configurations import write
from samples import CLEAN, COUNT

HOOKS = "pre-commit commit-msg post-commit post-checkout post-index-change pre-push pre-receive"
HOOKS += " update post-receive post-update reference-transaction"
PROGRAMS = "core.fsmonitor core.sshCommand core.alternateRefsCommand filter.x.clean filter.x.smudge"
PROGRAMS += " diff.x.textconv diff.external gpg.program uploadpack.packObjectsHook"
PROGRAMS += " remote.origin.receivepack remote.origin.uploadpack credential.helper"


def tell_tale(path, mark):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'#!/bin/sh\necho "$0" >> "{mark}"\n')
    path.chmod(0o755)
    return path


def test_nothing_that_a_repository_names_is_run(tmp_path):
    mark = tmp_path / "mark"
    program = tell_tale(tmp_path / "program", mark)
    files = {"main.tf": COUNT, ".gitattributes": "* filter=x diff=x\n"}
    origin, listed = served(tmp_path / "origin", files), served(tmp_path / "listed", files)
    git(tmp_path, "clone", "origin", "a")
    tell_tale(tmp_path / "a/git", mark)
    commit(tmp_path / "a", {"pathspec.py": f"open({str(mark)!r}, 'w')\n"})
    for folder in (origin, listed, tmp_path / "a/.git"):
        git(folder, "config", "commit.gpgSign", "true")
        for name in PROGRAMS.split():
            git(folder, "config", name, program)
        for name in HOOKS.split():
            tell_tale(folder / "hooks" / name, mark)
    for name in ("terraform", "tofu"):
        tell_tale(tmp_path / "bin" / name, mark)
    path = os.pathsep.join([".", str(tmp_path / "bin"), os.environ["PATH"]])
    flags = ("--write", "--push", "--exclude", "nothing")
    outcome = batch(tmp_path, ["a", listed.as_uri()], *flags, env={"PATH": path})
    assert outcome.status == 0 and not mark.exists()
    assert branches(origin) == branches(listed) == ["main", "tf-fix"]


def test_attributes_do_not_start_the_users_own_filters(tmp_path):
    folder = repository(tmp_path / "a", {"main.tf": COUNT, ".gitattributes": "* filter=lfs\n"})
    program = tell_tale(tmp_path / "program", tmp_path / "mark")
    for name in ("clean", "smudge"):
        git(tmp_path, "config", "--global", f"filter.lfs.{name}", program)
    assert batch(tmp_path, [folder.as_uri()], "--write").status == 0
    assert not (tmp_path / "mark").exists()


def test_an_entry_cannot_become_an_option_or_a_command(tmp_path):
    program = tell_tale(tmp_path / "program", tmp_path / "mark")
    lines = [
        f"--upload-pack={program}",
        f"-oProxyCommand={program}:x",
        "-oProxyCommand=program:x",
        "ssh://-oProxyCommand=program/x",
        f"ext::{program}",
        f"{repository(tmp_path / 'a', CLEAN).as_uri()} --upload-pack={program}",
    ]
    batch(tmp_path, lines, env={"GIT_SSH": str(program)})
    assert statuses(tmp_path) == ["failed"] * len(lines)
    assert not (tmp_path / "mark").exists()


def test_an_origin_cannot_be_a_command(tmp_path):
    folder = repository(tmp_path / "a", COUNT)
    git(folder, "config", "protocol.ext.allow", "always")
    git(folder, "remote", "add", "origin", f"ext::{tell_tale(tmp_path / 'x', tmp_path / 'mark')}")
    assert "cannot push to origin" in batch(tmp_path, ["a"], "--write", "--push").stdout
    assert not (tmp_path / "mark").exists()


@pytest.mark.parametrize("way", ["link", "module", "settings"])
def test_files_outside_a_repository_are_neither_read_nor_written(tmp_path, way):
    outside = write(tmp_path / "outside", {"main.tf": COUNT, "x.tfvars": "hunter2 ="})
    folder = repository(tmp_path / "a", {"other.tf": "# nothing\n"})
    if way == "link":
        (folder / "main.tf").symlink_to(outside / "main.tf")
    files = {
        "module": f'module "m" {{\n  source = "{"../" * 30}{outside}"\n}}\n',
        "settings": {".tf-fix.toml": f'var_files = ["{outside}/x.tfvars"]\n', "main.tf": COUNT},
    }
    commit(folder, files.get(way, {}))
    before = contents(outside)
    batch(tmp_path, [folder.as_uri()], "--write", "--push")
    [record] = records(tmp_path)
    assert record["status"] == "failed" and "outside the repository" in record["why"]
    assert contents(outside) == before and branches(folder) == ["main"]


def test_the_callers_own_repository_is_left_alone(tmp_path):
    caller, folder = repository(tmp_path / "caller", CLEAN), repository(tmp_path / "a", COUNT)
    before = contents(caller)
    inherited = {"GIT_DIR": f"{caller}/.git", "GIT_INDEX_FILE": f"{caller}/.git/index"}
    batch(tmp_path, ["a"], "--write", env=inherited)
    assert contents(caller) == before and "tf-fix" in branches(folder)


def test_credentials_are_used_and_appear_nowhere(tmp_path):
    git(served(tmp_path / "a.git", COUNT), "update-server-info")

    def answer(handler):
        path = tmp_path / handler.path.partition("?")[0].lstrip("/")
        if "Authorization" not in handler.headers:
            reply(handler, 401, WWW_Authenticate='Basic realm="test"')
        elif path.is_file():
            reply(handler, 200, path.read_bytes())
        else:
            reply(handler, 404, b"nothing for hunter2", Content_Type="text/plain")

    with web_server(answer) as host:
        lines = [
            f"http://me:hunter2@{host}/a.git",
            f"http://me:hunter2@{host}/absent",
            f"http://hunter2@{host}/token",
            f"http://{host}/query?token=hunter2",
            f"http://me:hunter2@x@{host}/at",
            f"http://me:hunter2/x@{host}/slash",
            f"me:hunter2@{host}/bare",
            f"git clone http://me:hunter2@{host}/pasted",
        ]
        outcome = batch(tmp_path, lines, "--write", env={"GIT_TRACE": str(tmp_path / "trace")})
    assert statuses(tmp_path) == ["fixed", *["failed"] * 7]
    assert records(tmp_path)[0]["repository"] == f"http://{host}/a.git"
    assert "hunter2" not in outcome.stdout + outcome.stderr
    files = contents(tmp_path)
    assert [p.name for p in files if b"hunter2" in files[p] or "hunter2" in p.name] == ["list"]
