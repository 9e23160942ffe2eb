"""Several processes give what one gives."""

import os

import pytest

from command import tf_fix
from configurations import write
from reports import contents
from samples import BROKEN, CLEAN, COUNT, KEYS, UNCHECKED, WARNING
from tf_fix.pipeline import processes
from tf_fix.pipeline.processes import shared_map

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
ROOTS = {
    f"{n}/main.tf": t for n, t in enumerate([BROKEN, CLEAN, COUNT, KEYS, UNCHECKED, WARNING] * 2)
}


@pytest.fixture(autouse=True)
def share_at_once(monkeypatch):
    monkeypatch.setattr(processes, "SECONDS_ALONE", 0)


@pytest.fixture
def meet():
    """The parent's work waits until another process has begun some."""
    parent, (reader, writer) = os.getpid(), os.pipe()

    def in_a_helper():
        if os.getpid() == parent:
            os.read(reader, 1)
        os.write(writer, b".")
        return os.getpid() != parent

    yield in_a_helper
    os.close(reader)
    os.close(writer)


@pytest.mark.parametrize("words", ["--format json", "--diff", "--write --no-state"])
def test_the_outcome_is_the_same(tmp_path, words):
    def outcome(jobs):
        folder = write(tmp_path, ROOTS)
        return tf_fix(folder, "--jobs", jobs, *words.split()), contents(folder)

    assert outcome(3) == outcome(1)


def test_the_work_is_shared_and_keeps_its_order(meet):
    results = shared_map(lambda item: (item, meet()), range(5000), 2)
    assert [item for item, _ in results] == list(range(5000))
    assert any(in_a_helper for _, in_a_helper in results)


def test_what_a_helper_dies_of_is_done_again(meet):
    assert shared_map(lambda item: os._exit(1) if meet() else item, range(9), 3) == list(range(9))


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        shared_map(lambda item: 1 / item, [1, 2, 0, 3], 3)


def test_a_system_that_refuses_to_fork(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert shared_map(str, range(3), 3) == ["0", "1", "2"]
