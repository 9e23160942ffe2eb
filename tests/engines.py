"""Runs the real terraform or tofu that is on PATH."""

import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

from tf_fix.workspace.engine import Engine

ENGINE = shutil.which("terraform") or shutil.which("tofu")

# CI sets this, so that a missing engine fails the tests that need one and cannot skip them.
REQUIRED = bool(os.environ.get("TF_FIX_REQUIRE_ENGINE"))
needs_engine = pytest.mark.skipif(
    not ENGINE and not REQUIRED, reason="neither terraform nor tofu is on PATH"
)

# Providers come from an empty mirror, and a host with no services is never asked for a module.
OFFLINE = """\
disable_checkpoint = true
provider_installation {
  filesystem_mirror { path = MIRROR }
}
host "registry.terraform.io" { services = {} }
host "registry.opentofu.org" { services = {} }
host "app.terraform.io" { services = {} }
"""


def isolate(environment, folder):
    """An engine that inherits `environment` then stays offline, without the user's settings."""
    for name in list(environment):
        if name.startswith(("TF_", "TOFU_", "OTEL_")) and not name.startswith("TF_FIX_"):
            del environment[name]
    mirror, settings = Path(folder, "mirror"), Path(folder, "offline.tfrc")
    mirror.mkdir()
    quoted = json.dumps(str(mirror), ensure_ascii=False)
    settings.write_text(OFFLINE.replace("MIRROR", quoted), encoding="utf-8")
    environment.update(TF_CLI_CONFIG_FILE=str(settings), CHECKPOINT_DISABLE="1")


def run_engine(folder, *arguments, check=True, program=None, stdin=None):
    environment = {**os.environ, "TF_CLI_ARGS": "-no-color"}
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


@cache
def engine_name(program=None):
    """As --engine takes it."""
    program = program or ENGINE
    version = json.loads(run_engine(".", "version", "-json", program=program).stdout)
    return f"{os.path.basename(program)}@{version['terraform_version']}"


def needs_feature(feature, program=None):
    """Like `needs_engine`, for one that has this `Feature`."""
    return _needs(feature.value[0], lambda engine: engine.has(feature), program)


def needs_version(what, program=None, **first):
    """For what is no `Feature`: `needs_version("use_lockfile", terraform="1.10", tofu="1.10")`.

    An engine that is not named never has it.
    """

    def has(engine):
        since = first.get(engine.name)
        return since and engine.version >= Engine.parse(f"{engine.name}@{since}").version

    return _needs(what, has, program)


def _needs(what, has, program):
    if not ENGINE:
        return needs_engine
    engine = Engine.parse(engine_name(program))
    return pytest.mark.skipif(not has(engine), reason=f"{engine} lacks {what}")
