import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from results import FIX, TOP, finding, result
from tf_fix.findings import Change
from tf_fix.report.diff import diff_to_look_at, notes_on_applying, unified_diff
from tf_fix.report.terminal import Terminal

LONG = "".join(f"line {number}\n" for number in range(40))


def git_apply(folder, changes, *options):
    for change in changes:
        if change.before is not None:
            change.path.parent.mkdir(parents=True, exist_ok=True)
            change.path.write_bytes(change.before.encode())
    diff = unified_diff(changes, folder).encode("utf-8", "surrogateescape")
    command = ["git", "-c", "core.autocrlf=false", "apply", *options]
    done = subprocess.run(command, cwd=folder, input=diff, capture_output=True)
    assert done.returncode == 0, done.stderr
    return [change.path.read_bytes().decode() for change in changes]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a\r\nb\r\nc\r\n", "a\r\nB\r\nc\r\n"),
        ("a\r\nb\nc\rd\n", "a\r\nB\nc\rd\n"),
        ("\ufeffa\nb\n", "\ufeffA\nb\n"),
        ("a\nb", "a\nB"),
        ("a\nb", "A\nb"),
        ("a\nb", "a\nb\nc\n"),
        ("a\nb\n", "a\nb"),
        ("a\x0cb\nc\u2028d\x85e\x0b\nf\n", "a\x0cb\nc\u2028D\x85e\x0b\nf\n"),
        ("-- a\n++ b\n\\ c\n", "++ a\n-- b\n\\ C\n"),
        ("", "a\n"),
        ("a\n", ""),
        (None, "new\r\nfile"),
        (None, ""),
        (LONG, LONG.replace("line 2\n", "a\nb\n").replace("line 30\n", "") + "end\n"),
    ],
)
def test_git_applies_it(tmp_path, before, after):
    assert git_apply(tmp_path, [Change(tmp_path / "main.tf", before, after)]) == [after]


@pytest.mark.parametrize(
    "name",
    ["my modules/a b.tf", "réseau/é 網.tf", 'a"b\\c.tf', "a\tb\nc.tf", "a/b/c.tf ", "\udce9.tf"],
)
@pytest.mark.parametrize("before", [None, "old\n"])
def test_git_finds_any_name(tmp_path, name, before):
    assert git_apply(tmp_path, [Change(tmp_path / name, before, "new\n")]) == ["new\n"]


def test_a_new_script_is_executable(tmp_path):
    script, plain = tmp_path / "stage/hand-over.sh", tmp_path / "stage/main.tf"
    git_apply(tmp_path, [Change(script, None, "#!/bin/sh\n", True), Change(plain, None, "\n")])
    assert os.access(script, os.X_OK)
    assert not os.access(plain, os.X_OK)


texts = st.lists(st.sampled_from(["a\n", "}\n", "\n", "b\r\n", "c", "\x0c"]), max_size=40).map(
    "".join
)


@settings(max_examples=60)
@given(texts, texts)
def test_git_applies_any_change(before, after):
    with tempfile.TemporaryDirectory() as name:
        change = Change(Path(name, "main.tf"), before, after)
        assert git_apply(Path(name), [change], "--allow-empty") == [after]


def test_it_has_three_lines_of_context():
    change = Change(TOP / "a/main.tf", LONG, LONG.replace("line 20\n", "new\nlines\n"))
    assert unified_diff([change], TOP) == """\
diff --git a/a/main.tf b/a/main.tf
--- a/a/main.tf
+++ b/a/main.tf
@@ -18,7 +18,8 @@
 line 17
 line 18
 line 19
-line 20
+new
+lines
 line 21
 line 22
 line 23
"""


def test_a_note_says_where_to_apply_it():
    changed = result(changes=(Change(TOP / "a.tf", "", "x"),))
    assert list(notes_on_applying(changed, TOP)) == []
    assert list(notes_on_applying(result(), TOP / "envs/prod")) == []
    (note,) = notes_on_applying(changed, TOP / "envs/prod")
    assert "relative to ../..," in note


def test_a_note_warns_of_new_addresses_without_moves():
    assert list(notes_on_applying(result(finding(fix=FIX)), TOP)) == []
    (note,) = notes_on_applying(result(finding(fix=FIX._replace(needs="pass --state"))), TOP)
    assert "could destroy" in note


def test_the_note_about_files_outside_is_true(tmp_path):
    top = tmp_path / "repository"
    top.mkdir()
    change = Change(tmp_path / "shared/main.tf", "old\n", "new\n")
    (note,) = notes_on_applying(result(top=top, changes=(change,)), top)
    assert git_apply(top, [change], note.split()[-1]) == ["new\n"]


def test_on_a_terminal_it_has_colour_and_no_controls():
    diff = unified_diff([Change(TOP / "a.tf", "a\x1b[2J\r\n", "b\r\n")], TOP)
    shown = diff_to_look_at(diff, Terminal(colour=True))
    assert shown.endswith("\x1b[31m-a\\x1b[2J\x1b[0m\n\x1b[32m+b\x1b[0m\n")
