"""Room to recurse: a chain of thousands of locals is evaluated one inside the other."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

_STACK_BYTES = 512 * 1024 * 1024
_FRAMES = 100_000
_SECONDS_ASLEEP = 0.1

_Result = TypeVar("_Result")

_lock = threading.Lock()
_earlier_limits: list[int] = []


@contextmanager
def _raised_limit() -> Iterator[None]:
    """The limit is shared with threads whose stacks it would overflow, so the last user lowers it."""
    with _lock:
        _earlier_limits.append(sys.getrecursionlimit())
        sys.setrecursionlimit(max(_FRAMES, _earlier_limits[-1]))
    try:
        yield
    finally:
        with _lock:
            sys.setrecursionlimit(_earlier_limits.pop())


def with_deep_stack(work: Callable[[], _Result], deadline: float | None = None) -> _Result:
    """At the deadline, which is by `time.monotonic`, it raises TimeoutError and the work goes on."""
    results: list[_Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            with _raised_limit():
                results.append(work())
        except BaseException as error:
            errors.append(error)

    # A daemon, so that Ctrl-C ends the process while it works.
    thread = threading.Thread(target=run, daemon=True)
    with _lock:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            thread.start()
        finally:
            threading.stack_size(usual)
    # A Ctrl-C that reaches the other thread is raised only once this one wakes.
    while thread.is_alive():
        if deadline and time.monotonic() > deadline:
            raise TimeoutError
        thread.join(_SECONDS_ASLEEP)
    if errors:
        raise errors[0]
    return results[0]
