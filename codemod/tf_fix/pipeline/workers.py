"""Sharing work among forked processes, which start with all that has been parsed so far.

A pool from `concurrent.futures` takes longer to import and start than most runs would gain, and
its workers outlive a parent that is killed.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NoReturn, TypeVar

SECONDS_ALONE = 0.1
"""Work that is done by then would gain nothing from more processes."""
_TICKET_BYTES = 2
_MOST_TICKETS = 2048  # All of them fit in a pipe at once.

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def shared_map(
    work: Callable[[_Item], _Result], items: Sequence[_Item], jobs: int
) -> list[_Result]:
    """As `map`. No other thread may be at work, and results must be fit to pickle."""
    done: dict[int, _Result] = {}
    deadline = time.monotonic() + SECONDS_ALONE
    while len(done) < len(items) and time.monotonic() < deadline:
        done[len(done)] = work(items[len(done)])
    waiting = range(len(done), len(items))
    if (others := min(jobs, len(waiting)) - 1) > 0 and hasattr(os, "fork"):
        done |= _in_processes(lambda index: work(items[index]), waiting, others)
    # What another process failed at is done again here, where an error can be raised.
    return [done[index] if index in done else work(item) for index, item in enumerate(items)]


def _in_processes(
    work: Callable[[int], _Result], indexes: range, others: int
) -> dict[int, _Result]:
    import pickle

    tickets = min(len(indexes), _MOST_TICKETS)
    queue, filler = os.pipe()
    os.write(filler, b"".join(ticket.to_bytes(_TICKET_BYTES) for ticket in range(tickets)))
    os.close(filler)

    def drawn() -> Iterator[int]:
        while ticket := os.read(queue, _TICKET_BYTES):
            yield from indexes[int.from_bytes(ticket) :: tickets]

    parent = os.getpid()

    def share() -> bytes:
        return pickle.dumps({index: work(index) for index in drawn() if os.getppid() == parent})

    children: list[tuple[int, int]] = []
    # A system that refuses more processes leaves the work to those that there are.
    with suppress(OSError):
        for _ in range(others):
            children.append(_start(share))
    try:
        done = {index: work(index) for index in drawn()}
        for _, pipe in children:
            with open(pipe, "rb", closefd=False) as answer, suppress(EOFError, pickle.PickleError):
                done |= pickle.load(answer)
        return done
    finally:
        os.close(queue)
        for child, pipe in children:
            os.close(pipe)
            _end(child)


def _start(work: Callable[[], bytes]) -> tuple[int, int]:
    """The process, and the pipe that its answer comes through."""
    reader, writer = os.pipe()
    try:
        if child := os.fork():
            return child, reader
        os.close(reader)
        _answer(work, writer)
    finally:
        os.close(writer)


def _answer(work: Callable[[], bytes], writer: int) -> NoReturn:
    try:
        with open(writer, "wb") as pipe:
            pipe.write(work())
    finally:
        # The parent's buffers and exit handlers are not this process's to flush or run.
        os._exit(0)


def _end(child: int) -> None:
    import signal

    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
