"""The diff and the report for each folder in snapshots/. `--snapshot-update` rewrites them."""

import shutil
import subprocess
from pathlib import Path

import pytest

from command import tf_fix

SNAPSHOTS = sorted(path.parent for path in Path(__file__).parents[1].glob("snapshots/*/input"))
each_snapshot = pytest.mark.parametrize("folder", SNAPSHOTS, ids=lambda folder: folder.name)


def copy_of(folder, parent):
    """Outside this repository, where no other caller or setting is found."""
    options = folder / "options.txt"
    given = options.read_text().split() if options.exists() else []
    if "--state" not in given:
        given.append("--no-state")
    return shutil.copytree(folder / "input", parent / "infra"), given


def texts(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@each_snapshot
def test_the_diff_and_the_report(folder, tmp_path, snapshot):
    copy, options = copy_of(folder, tmp_path)
    done = tf_fix(copy, "--diff", *options)
    snapshot.snapshot_dir = folder
    snapshot.assert_match(done.stderr.encode(), "report.txt")
    if done.stdout or (folder / "fix.diff").exists():
        snapshot.assert_match(done.stdout.encode(), "fix.diff")


@each_snapshot
def test_writing_equals_the_diff_and_a_second_run_changes_nothing(folder, tmp_path):
    patched, _ = copy_of(folder, tmp_path / "patched")
    if (diff := folder / "fix.diff").exists():
        subprocess.run(["git", "apply", "--whitespace=nowarn", diff], cwd=patched, check=True)
    written, options = copy_of(folder, tmp_path / "written")
    for _ in range(2):
        tf_fix(written, "--write", *options)
        assert texts(written) == texts(patched)
