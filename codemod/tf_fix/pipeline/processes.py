"""Work in forked processes, which start with all that has been parsed so far.

A pool from `concurrent.futures` takes longer to import and start than most runs would gain, its
workers outlive a parent that is killed, and one task of it cannot be stopped.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import islice
from typing import Any, Generic, NoReturn, TypeVar

SECONDS_ALONE = 0.1
"""Work that is done by then would gain nothing from more processes."""
_TICKET_BYTES = 2
_MOST_TICKETS = 2048  # All of them fit in a pipe at once.
_SECONDS_OF_GRACE = 0.5
_SECONDS_BETWEEN_LOOKS = 0.1
_LONGEST_WAIT = 3600

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class WorkerFailed(Exception):
    """The message is a clause that says how."""


class Worker(Generic[_Result]):
    """One call in a process of its own. No other thread may be at work, and the result must pickle."""

    def __init__(self, work: Callable[[], _Result], timeout: float = float("inf")) -> None:
        import signal

        self.deadline, self._timeout = time.monotonic() + timeout, timeout
        self._answer = bytearray()
        self._status: int | None = None
        self._is_overdue = False
        self._pipe, writer = os.pipe()
        parent = os.getpid()
        # Until it has its own session, the child would take our signals with our handlers.
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, stopping_signals())
        try:
            self._pid = os.fork()
            if not self._pid:
                _serve(work, writer, parent)
        except OSError:
            os.close(self._pipe)
            raise
        finally:
            os.close(writer)
            signal.pthread_sigmask(signal.SIG_SETMASK, usual)

    def fileno(self) -> int:
        return self._pipe

    def read(self) -> bool:
        """Take in more of its answer, and tell whether that is now whole."""
        if data := os.read(self._pipe, 1 << 16):
            self._answer += data
            return False
        self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return True

    def result(self) -> _Result:
        """Raises WorkerFailed."""
        import pickle

        if self._is_overdue:
            raise WorkerFailed(f"it took more than {self._timeout:g} s (--timeout)")
        if self._status and self._status < 0:
            raise WorkerFailed(f"its process was killed by signal {-self._status}")
        if self._status:
            raise WorkerFailed(f"its process ended with status {self._status}")
        result: _Result = pickle.loads(self._answer)
        return result

    def close(self) -> None:
        """Stops it, and all that it has started."""
        import signal

        os.close(self._pipe)
        self._is_overdue = self._status is None
        if self._status == 0:
            return
        with suppress(ProcessLookupError, PermissionError):
            # Asked first, git removes its lock files.
            os.killpg(self._pid, signal.SIGTERM)
            end = time.monotonic() + _SECONDS_OF_GRACE
            while time.monotonic() < end:
                time.sleep(0.01)
                if self._status is None and os.waitpid(self._pid, os.WNOHANG)[0]:
                    self._status = -signal.SIGTERM
                os.killpg(self._pid, 0)
            os.killpg(self._pid, signal.SIGKILL)
        if self._status is None:
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)


def stopping_signals() -> tuple[int, ...]:
    import signal

    return signal.SIGINT, signal.SIGTERM, signal.SIGHUP


def _serve(work: Callable[[], object], writer: int, parent: int) -> NoReturn:
    import pickle
    import signal
    import threading

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        os.killpg(0, signal.SIGTERM)

    status = 1
    try:
        # With no terminal nothing can ask for a password, and one signal reaches all that it starts.
        os.setsid()
        for number in stopping_signals():
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, stopping_signals())
        threading.Thread(target=end_with_parent, daemon=True).start()
        with open(writer, "wb") as pipe:
            pipe.write(pickle.dumps(work()))
        status = 0
    finally:
        # The parent's buffers and exit handlers are not this process's to flush or run.
        os._exit(status)


def as_ended(
    items: Iterable[_Item], start: Callable[[_Item], Worker[_Result]], at_once: int
) -> Generator[tuple[_Item, Worker[_Result]], None, None]:
    """A worker for each item, given once it has answered or is overdue. Closing stops the rest."""
    from multiprocessing.connection import wait

    waiting, running = iter(items), dict[Any, _Item]()
    try:
        while True:
            for item in islice(waiting, at_once - len(running)):
                running[start(item)] = item
            if not running:
                return
            patience = min(worker.deadline for worker in running) - time.monotonic()
            ready = wait(list(running), min(patience, _LONGEST_WAIT))
            for worker in list(running):
                if (worker in ready and worker.read()) or time.monotonic() >= worker.deadline:
                    item = running.pop(worker)
                    worker.close()
                    yield item, worker
    finally:
        for worker in running:
            worker.close()


def shared_map(
    work: Callable[[_Item], _Result], items: Sequence[_Item], jobs: int
) -> list[_Result]:
    """As `map`, with up to `jobs` processes, this one included, drawing items from one queue."""
    done: dict[int, _Result] = {}
    deadline = time.monotonic() + SECONDS_ALONE
    while len(done) < len(items) and time.monotonic() < deadline:
        done[len(done)] = work(items[len(done)])
    waiting = range(len(done), len(items))
    if (others := min(jobs, len(waiting)) - 1) > 0 and hasattr(os, "fork"):
        done |= _shared(lambda index: work(items[index]), waiting, others)
    # What another process failed at is done again here, where an error can be raised.
    return [done[index] if index in done else work(item) for index, item in enumerate(items)]


def _shared(work: Callable[[int], _Result], indexes: range, others: int) -> dict[int, _Result]:
    tickets = min(len(indexes), _MOST_TICKETS)
    queue, filler = os.pipe()
    os.write(filler, b"".join(ticket.to_bytes(_TICKET_BYTES) for ticket in range(tickets)))
    os.close(filler)

    def drawn() -> Iterator[int]:
        while ticket := os.read(queue, _TICKET_BYTES):
            yield from indexes[int.from_bytes(ticket) :: tickets]

    def share() -> dict[int, _Result]:
        return {index: work(index) for index in drawn()}

    with ExitStack() as ending:
        ending.callback(os.close, queue)
        workers = []
        # A system that refuses more processes leaves the work to those that there are.
        with suppress(OSError):
            for _ in range(others):
                workers.append(ending.enter_context(closing(Worker(share))))
        done = share()
        for worker in workers:
            while not worker.read():
                pass
            with suppress(WorkerFailed):
                done |= worker.result()
        return done
