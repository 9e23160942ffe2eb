"""Tidying up after Ctrl-C, which ends the main thread only, while the engine runs from another."""

from __future__ import annotations

import atexit
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from subprocess import Popen

_SECONDS_OF_GRACE = 10

_is_exiting = threading.Event()
_unfinished: dict[threading.Event, Popen[str] | None] = {}


def stop_if_exiting() -> None:
    if _is_exiting.is_set():
        raise SystemExit


@contextmanager
def awaited_at_exit(process: Popen[str] | None = None) -> Iterator[None]:
    """The exit stops `process`, and waits for the block to unwind."""
    finished = threading.Event()
    _unfinished[finished] = process
    try:
        stop_if_exiting()
        yield
    finally:
        del _unfinished[finished]
        finished.set()


@atexit.register
def _wind_up() -> None:
    _is_exiting.set()
    for finished, process in reversed(dict(_unfinished).items()):
        if process:
            # Unlike a kill, this lets the engine stop its providers.
            process.terminate()
        if not finished.wait(_SECONDS_OF_GRACE) and process:
            process.kill()
