"""The tests' engines stay on this machine, whatever the user has set."""

import json
import os

from command import tf_fix
from configurations import write
from engines import ENGINE, isolate, needs_engine, run_engine
from rewrites import KEYED, SOURCES


def test_the_users_settings_are_dropped_and_ours_are_kept(tmp_path):
    kept = {"PATH": "/bin", "TF_FIX_SEED": "1"}
    names = "TF_CLI_CONFIG_FILE", "TF_WORKSPACE", "TF_VAR_on", "OTEL_TRACES_EXPORTER"
    environment = {**kept, **dict.fromkeys(names, "theirs"), "CHECKPOINT_DISABLE": ""}
    isolate(environment, tmp_path)
    ours = {"TF_CLI_CONFIG_FILE": str(tmp_path / "offline.tfrc"), "CHECKPOINT_DISABLE": "1"}
    assert environment == kept | ours


@needs_engine
def test_a_provider_is_sought_only_in_the_empty_mirror(tmp_path):
    # Were the mirror ignored, this host would still be on this machine.
    required = {"absent": {"source": "localhost/acme/absent"}}
    write(tmp_path, {"main.tf.json": json.dumps({"terraform": {"required_providers": required}})})
    said = " ".join(run_engine(tmp_path, "init", check=False).stderr.split())
    assert "not found in any of the search locations" in said


@needs_engine
def test_the_engine_that_verifies_is_isolated_too(tmp_path):
    seen, name = tmp_path / "seen", os.path.basename(ENGINE)
    script = f'echo "$CHECKPOINT_DISABLE $TF_CLI_CONFIG_FILE" >>"{seen}"\nexec "{ENGINE}" "$@"'
    write(tmp_path / "bin", {name: f"#!/bin/sh\n{script}\n"}).joinpath(name).chmod(0o755)
    path = os.pathsep.join([str(tmp_path / "bin"), os.environ["PATH"]])
    root = write(tmp_path / "root", SOURCES + KEYED)
    assert tf_fix(root, "--write", "--no-state", "--verify", env={"PATH": path}).status == 0
    [line] = set(seen.read_text().splitlines())
    assert line.startswith("1 ") and line.endswith("offline.tfrc")
