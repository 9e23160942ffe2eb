"""A progress bar on a terminal, for a run that turns out to be long."""

from __future__ import annotations

import os
import sys
import time
from typing import Any

SECONDS_UNSHOWN = 2.0
_UNITS = {"checking": "root", "fixing": "block", "splitting": "root"}


class Progress:
    def __init__(self) -> None:
        self._start = time.monotonic()
        self._process = os.getpid() if sys.stderr and sys.stderr.isatty() else None
        self._bar: Any = None
        self._stage = ""

    def __call__(self, stage: str, done: int, total: int) -> None:
        # Forked workers call it too.
        if self._process != os.getpid() or time.monotonic() - self._start < SECONDS_UNSHOWN:
            return
        if stage != self._stage:
            from tf_fix.cli.bar import Bar

            self.close()
            self._stage = stage
            self._bar = Bar(
                desc=stage, total=total, initial=done, unit=_UNITS[stage], leave=False, miniters=0
            )
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
