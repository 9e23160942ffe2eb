import fcntl
import os
import pty
import struct
import termios

import pytest

from batch.fleet import (
    NEEDS_SPLIT,
    batch,
    contents,
    git,
    records,
    report,
    repository,
    statuses,
    write_list,
)
from command import tf_fix, tf_fix_process
from configurations import write
from samples import BROKEN, CLEAN, COUNT, COUNTED, KEYS, UNCHECKED, WARNING


def test_by_default_nothing_changes(tmp_path):
    write_list(tmp_path, [repository(tmp_path / "a", COUNT).as_uri(), "b"])
    repository(tmp_path / "b", COUNT)
    before = contents(tmp_path)
    outcome = tf_fix(tmp_path, "--batch", "list")
    assert (outcome.status, outcome.stderr) == (1, "")
    assert "2 repositories: 2 fixed.\nNo repository was changed" in outcome.stdout
    assert contents(tmp_path) == before


def test_each_outcome_is_reported_with_its_reason(tmp_path):
    texts = {"a": COUNT, "b": KEYS, "c": NEEDS_SPLIT, "d": CLEAN, "e": None, "f": BROKEN}
    urls = [repository(tmp_path / name, text).as_uri() for name, text in texts.items()]
    outcome = batch(tmp_path, [*urls, (tmp_path / "gone").as_uri(), "gone"])
    expected = [
        ("fixed", "fixes for 1 finding"),
        ("needs-state", "pass --state or --no-state"),
        ("needs-split", "--split would move it"),
        ("clean", "nothing to report"),
        ("clean", "it has no commits"),
        ("failed", "expected an expression"),
        ("failed", "does not appear to be a git repository"),
        ("failed", "there is no such folder"),
    ]
    assert outcome.status == 2
    assert (report(tmp_path)["version"], report(tmp_path)["complete"]) == (1, True)
    summary = (tmp_path / "out/summary.md").read_text()
    for record, (status, why) in zip(records(tmp_path), expected, strict=True):
        assert record["status"] == status
        assert all(why in text for text in (record["why"], summary, outcome.stdout))
    headings = [line[3:] for line in summary.splitlines() if line.startswith("## ")]
    assert headings == ["Fixed", "Needs state", "Needs a split", "Clean", "Failed"]


def test_a_patch_applies_and_holds_only_what_may_be_written(tmp_path):
    folder = repository(tmp_path / "a", {"env/main.tf": KEYS + COUNTED})
    batch(tmp_path, ["a"])
    [record] = records(tmp_path)
    assert "could destroy" in (tmp_path / "out" / record["preview"]).read_text()
    assert not any(finding["fix"]["applied"] for finding in record["findings"])
    git(folder, "apply", tmp_path / "out" / record["patch"])
    left = tf_fix(folder, "--format", "json").json["findings"]
    assert [finding["address"] for finding in left] == ["terraform_data.keyed"]


def test_repositories_of_one_name_get_a_patch_each(tmp_path):
    batch(tmp_path, [repository(tmp_path / top / "x/infra", COUNT) for top in "ab"])
    assert len(list((tmp_path / "out/patches").iterdir())) == 2


def test_a_later_run_removes_a_patch_that_is_no_longer_needed(tmp_path):
    write(tmp_path / "plain", COUNT)
    batch(tmp_path, ["plain"])
    assert list((tmp_path / "out/patches").iterdir())
    write(tmp_path / "plain", CLEAN)
    assert batch(tmp_path, ["plain"]).status == 0
    assert not list((tmp_path / "out/patches").iterdir())


@pytest.mark.parametrize(
    ("text", "flags", "status"),
    [
        (COUNT, "--exit-zero", 0),
        (COUNT, "--write", 0),
        (KEYS, "--write", 1),
        (BROKEN, "--exit-zero", 2),
        (WARNING, "", 0),
        (WARNING, "--fail-on warning", 1),
        (UNCHECKED, "--fail-on unchecked", 1),
    ],
)
def test_exit_status(tmp_path, text, flags, status):
    assert batch(tmp_path, [repository(tmp_path / "a", text)], *flags.split()).status == status


def test_clean_never_hides_what_was_not_checked(tmp_path):
    assert "1 unchecked block" in batch(tmp_path, [repository(tmp_path / "a", UNCHECKED)]).stdout


def test_each_repository_has_its_own_settings(tmp_path):
    ignoring = 'ignore = ["unknown-count"]\n'
    write(tmp_path, {".tf-fix.toml": ignoring})
    repository(tmp_path / "a", {"main.tf": COUNT, ".tf-fix.toml": ignoring})
    repository(tmp_path / "b", COUNT)
    batch(tmp_path, ["a", "b"])
    assert statuses(tmp_path) == ["clean", "fixed"]


def test_json_goes_alone_to_stdout(tmp_path):
    outcome = batch(tmp_path, [repository(tmp_path / "a", COUNT)], "--format", "json")
    assert outcome.json == report(tmp_path)


def test_names_stay_text(tmp_path):
    name = "`x` <img src=y> [a](b) @all \x1b[2J"
    repository(tmp_path / name, {f"{name}\n# heading/main.tf": COUNT})
    repository(tmp_path / "broken", {"<b>@all*x*\x1b/main.tf": BROKEN})
    outcome = batch(tmp_path, [name, "broken"], "--write")
    summary = (tmp_path / "out/summary.md").read_text()
    message = git(tmp_path / name, "log", "-1", "--format=%B", "tf-fix")
    shown = name.replace("\x1b", "\\x1b")
    assert f"- `` {shown} ``: " in summary
    assert "`<b>@all*x*\\x1b/main.tf:2:11`" in summary
    assert f"in the root `` {shown}\\n# heading ``" in message
    assert "\x1b" not in outcome.stdout + summary + message
    assert records(tmp_path)[0]["repository"] == name


def test_a_terminal_gets_a_progress_bar(tmp_path):
    write_list(tmp_path, [repository(tmp_path / name, CLEAN) for name in "ab"])
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    outcome = tf_fix_process(tmp_path, "--batch", "list", stderr=theirs)
    os.write(theirs, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert outcome.status == 0
    assert all(step in shown for step in (b"0/2", b"1/2", b"2/2"))


def test_an_error_without_a_fix_needs_attention(tmp_path):
    # A provider that the cause uses cannot follow the block into a second root.
    looped = NEEDS_SPLIT + 'provider "terraform" {\n  x = terraform_data.shard[0].id\n}\n'
    assert batch(tmp_path, [repository(tmp_path / "a", looped)]).status == 1
    assert statuses(tmp_path) == ["needs-attention"]
    assert "a split cannot work" in records(tmp_path)[0]["why"]
