import pytest

from batch.fleet import batch, records, repository, statuses, write_list
from command import tf_fix
from configurations import write
from samples import CLEAN, COUNT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_as_people_save_it(tmp_path, encoding):
    names = ["first", "my répo", "c#", "quoted one"]
    for name in names:
        write(tmp_path / "lists" / name, CLEAN)
    text = 'first\r\n# all\r\n\r\n  my répo \t\r\nc#  # why\r\n./first/\r\n"quoted one"'
    (tmp_path / "lists/all.txt").write_bytes(text.encode(encoding))
    outcome = tf_fix(tmp_path, "--batch", "lists/all.txt", "--out", "out")
    assert outcome.status == 0
    assert [record["repository"] for record in records(tmp_path)] == names


def test_a_list_on_standard_input(tmp_path):
    repository(tmp_path / "a", COUNT)
    assert "fixed: a:" in tf_fix(tmp_path, "--batch", "-", stdin="a\n").stdout


def test_a_bad_line_fails_alone(tmp_path):
    write(tmp_path / "a", CLEAN)
    batch(tmp_path, ["b --no-state", "x\0y", "list", "a"])
    assert statuses(tmp_path) == ["failed", "failed", "failed", "clean"]
    assert "line 1: only --state" in records(tmp_path)[0]["why"]


def test_shards_cover_the_list_once_in_any_order(tmp_path):
    names = [write(tmp_path / name, CLEAN).name for name in "abcde"]
    parts = []
    for index in (1, 2, 3):
        names.reverse()
        batch(tmp_path, names, "--shard", f"{index}/3")
        parts.append([record["repository"] for record in records(tmp_path)])
    assert sorted(name for part in parts for name in part) == list("abcde")
    assert list(map(len, parts)) == [2, 2, 1]
    assert batch(tmp_path, names, "--shard", "9/9").status == 0
    assert records(tmp_path) == []


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("absent", "No such file"),
        ("empty", "it lists no repository"),
        ("list --push", "--push needs --write"),
        ("list --branch x", "--branch needs --write"),
        ("list --write", "--write needs --push or --out for a URL"),
        ("list --write --branch a..b", "the name of a branch"),
        ("list --write --branch=--force", "the name of a branch"),
        ("list --out list", "it is not a folder"),
        ("list --diff", "--batch cannot be used with --diff"),
        ("list --format sarif", "cannot be used with --format sarif"),
    ],
)
def test_bad_usage(tmp_path, words, complaint):
    write_list(tmp_path, [(tmp_path / "a").as_uri()])
    (tmp_path / "empty").write_text("# nothing\n")
    outcome = tf_fix(tmp_path, "--batch", *words.split())
    assert (outcome.status, outcome.stdout) == (2, "")
    assert complaint in outcome.stderr
