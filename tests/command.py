"""Runs tf-fix as a user does."""

import contextlib
import io
import json
import os
import subprocess
import sys
from typing import NamedTuple
from unittest import mock

from tf_fix.cli import main

COMMAND = (sys.executable, "-m", "tf_fix")


class Outcome(NamedTuple):
    """Line ends in the texts are as the command wrote them."""

    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


def environment(changes=None):
    """With TF_FIX_DEBUG, a bug fails the test and is not turned into a note."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in ("NO_COLOR", "FORCE_COLOR", "GITHUB_WORKSPACE", "PYTHONUNBUFFERED")
    }
    return {**inherited, "TF_FIX_DEBUG": "1", **(changes or {})}


def tf_fix(folder, *arguments, stdin="", env=None):
    """Run it in `folder`, in this process, which is quick."""
    streams = {
        name: io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", write_through=True)
        for name, data in (("stdin", _encoded(stdin)), ("stdout", b""), ("stderr", b""))
    }
    with (
        contextlib.chdir(folder),
        mock.patch.multiple(sys, **streams),
        mock.patch.dict(os.environ, environment(env), clear=True),
    ):
        status = main([str(argument) for argument in arguments])
    stdout, stderr = (_decoded(streams[name].buffer.getvalue()) for name in ("stdout", "stderr"))
    return Outcome(status, stdout, stderr)


def tf_fix_process(folder, *arguments, stdin="", env=None, **options):
    """Run it in `folder`, as a process of its own. `options` are for subprocess.run."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=folder,
        env=environment(env),
        input=_encoded(stdin),
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
    )
    return Outcome(done.returncode, _decoded(done.stdout or b""), _decoded(done.stderr or b""))


def _encoded(text):
    return text if isinstance(text, bytes) else text.encode()


def _decoded(data):
    return data.decode("utf-8", "surrogateescape")
