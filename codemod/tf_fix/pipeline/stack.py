"""Room to recurse: a chain of thousands of locals is evaluated one inside the other."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from typing import TypeVar

_STACK_BYTES = 512 * 1024 * 1024
_FRAMES = 100_000

_Result = TypeVar("_Result")


def with_deep_stack(work: Callable[[], _Result]) -> _Result:
    results: list[_Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    sys.setrecursionlimit(max(_FRAMES, sys.getrecursionlimit()))
    usual = threading.stack_size(_STACK_BYTES)
    # A daemon, so that Ctrl-C ends the process while it works.
    thread = threading.Thread(target=run, daemon=True)
    try:
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    if errors:
        raise errors[0]
    return results[0]
