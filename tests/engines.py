"""Runs the real terraform or tofu that is on PATH."""

import json
import os
import shutil
import subprocess

import pytest

ENGINE = shutil.which("terraform") or shutil.which("tofu")

# CI sets this, so that a missing engine fails the tests that need one and cannot skip them.
REQUIRED = bool(os.environ.get("TF_FIX_REQUIRE_ENGINE"))
needs_engine = pytest.mark.skipif(
    not ENGINE and not REQUIRED, reason="neither terraform nor tofu is on PATH"
)


def run_engine(folder, *arguments, check=True, program=None, stdin=None):
    environment = {**os.environ, "CHECKPOINT_DISABLE": "1", "TF_CLI_ARGS": "-no-color"}
    done = subprocess.run(
        [program or ENGINE, *arguments],
        cwd=folder,
        env=environment,
        input=stdin or "",
        capture_output=True,
        encoding="utf-8",
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def engine_name(program=None):
    """As --engine takes it."""
    program = program or ENGINE
    version = json.loads(run_engine(".", "version", "-json", program=program).stdout)
    return f"{os.path.basename(program)}@{version['terraform_version']}"
