"""Hangs, prompts, crashes and interruptions."""

import os
import signal
import subprocess
from contextlib import contextmanager
from threading import Event

import pytest

from batch.fleet import (
    batch,
    commit,
    git,
    records,
    reply,
    report,
    repository,
    statuses,
    web_server,
    write_list,
)
from command import COMMAND, environment
from samples import CLEAN, COUNT, KEYS

PATIENCE = 60


@contextmanager
def stalling_server():
    """Gives a URL, and events for its first request and for that client's end."""
    asked, left = Event(), Event()

    def answer(handler):
        if asked.is_set():
            return reply(handler, 404)
        asked.set()
        handler.rfile.read()
        left.set()

    with web_server(answer) as host:
        yield f"http://{host}/a.git", asked, left


@contextmanager
def stalled_run(folder, lines, *flags):
    """A run that has done these lines, and hangs on one more."""
    with stalling_server() as (url, asked, left):
        write_list(folder, [*lines, url])
        command = [*COMMAND, "--batch", "list", "--out", "out", "--jobs", "1", *flags]
        (folder / "tmp").mkdir()
        variables = environment({"TMPDIR": str(folder / "tmp")})
        with subprocess.Popen(
            command, cwd=folder, env=variables, stdout=subprocess.PIPE
        ) as process:
            try:
                assert asked.wait(PATIENCE)
                yield process
            finally:
                process.kill()
        assert left.wait(PATIENCE), "git is still running"


def test_a_hang_stops_no_other_and_leaves_no_process(tmp_path):
    repository(tmp_path / "a", CLEAN)
    with stalling_server() as (url, _, left):
        batch(tmp_path, [url, "a"], "--timeout", "4", "--jobs", "1")
        assert left.wait(PATIENCE)
    assert statuses(tmp_path) == ["failed", "clean"]
    assert "--timeout" in records(tmp_path)[0]["why"]


def test_repositories_are_worked_on_at_once(tmp_path):
    second_came = Event()

    def answer(handler):
        if "second" in handler.path:
            second_came.set()
        reply(handler, 404 if second_came.wait(PATIENCE) else 500)

    with web_server(answer) as host:
        batch(tmp_path, [f"http://{host}/first", f"http://{host}/second"], "--jobs", "2")
    assert ["not found" in record["why"] for record in records(tmp_path)] == [True, True]


def test_a_password_prompt_fails_at_once(tmp_path):
    repository(tmp_path / "a", COUNT)
    with web_server(lambda h: reply(h, 401, WWW_Authenticate='Basic realm="test"')) as host:
        batch(tmp_path, [f"http://{host}/a.git", "a"])
    assert statuses(tmp_path) == ["failed", "fixed"]
    assert "asks for a password" in records(tmp_path)[0]["why"]


def test_a_worker_that_dies_fails_alone(tmp_path):
    repository(tmp_path / "a", COUNT)
    ssh = tmp_path / "ssh"
    ssh.write_text("#!/bin/sh\nkill -KILL 0\n")
    ssh.chmod(0o755)
    write_list(tmp_path, ["git@example.invalid:a.git", "a"])
    # Its own session, so that nothing else is killed should the worker lack one.
    subprocess.run(
        [*COMMAND, "--batch", "list", "--out", "out"],
        cwd=tmp_path,
        env=environment({"GIT_SSH": str(ssh)}),
        start_new_session=True,
    )
    assert statuses(tmp_path) == ["failed", "fixed"]
    assert "killed by signal 9" in records(tmp_path)[0]["why"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_resumes(tmp_path, number):
    folder = repository(tmp_path / "a", COUNT)
    repository(tmp_path / "b", CLEAN)
    with stalled_run(tmp_path, "abc", "--write") as process:
        process.send_signal(number)
        status = process.wait(PATIENCE)
    if number != signal.SIGKILL:
        assert (status, report(tmp_path)["complete"]) == (130, False)
        assert statuses(tmp_path) == ["fixed", "clean", "failed"]
        assert not os.listdir(tmp_path / "tmp")
    # Neither a repository that has changed nor one that failed is taken as done.
    commit(tmp_path / "b", COUNT)
    repository(tmp_path / "c", CLEAN)
    outcome = batch(tmp_path, "abc", "--write", "--jobs", "2")
    assert "Took 1 result from" in outcome.stdout
    assert statuses(tmp_path) == ["fixed", "fixed", "clean"]
    assert git(folder, "rev-list", "--count", "main..tf-fix") == "1"
    assert "Took" not in batch(tmp_path, "abc", "--write").stdout


def test_other_options_start_afresh(tmp_path):
    repository(tmp_path / "a", KEYS)
    with stalled_run(tmp_path, "a"):
        assert "another tf-fix is writing to it" in batch(tmp_path, "a").stderr
    batch(tmp_path, "a", "--no-state")
    assert statuses(tmp_path) == ["fixed"]
