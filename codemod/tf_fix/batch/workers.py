"""A process for each repository, so that no crash, hang or memory outlasts it."""

from __future__ import annotations

import importlib
import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Iterable
from contextlib import suppress
from multiprocessing.connection import wait

import hcl_cst
from tf_fix.batch.git import unattended
from tf_fix.batch.job import Job, JobResult, failed
from tf_fix.batch.migration import migrate

STOPPING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

_OUTCOME = "outcome"
_SECONDS_OF_GRACE = 0.5
_LONGEST_WAIT = 3600


def run_jobs(
    jobs: Iterable[Job], at_once: int, timeout: float
) -> Generator[tuple[Job, JobResult | None], None, None]:
    """In the order in which they end. Closing it stops those that are under way."""
    _warm_up()
    waiting, running = iter(jobs), list[_Worker]()
    try:
        while True:
            while len(running) < at_once and (job := next(waiting, None)):
                running.append(_Worker(job, timeout))
                running[-1].start()
            if not running:
                return
            patience = min(worker.deadline for worker in running) - time.monotonic()
            wait([worker.process.sentinel for worker in running], min(patience, _LONGEST_WAIT))
            for worker in [worker for worker in running if worker.is_over()]:
                outcome = worker.outcome()
                running.remove(worker)
                worker.close()
                yield worker.job, outcome
    finally:
        for worker in running:
            worker.close()


def _warm_up() -> None:
    """Load once what every worker would."""
    hcl_cst.parse("a = 1\n")
    for name in ("fixing", "splitting"):
        importlib.import_module(f"tf_fix.pipeline.{name}")


class _Worker:
    def __init__(self, job: Job, timeout: float) -> None:
        self.job = job
        self.deadline = time.monotonic() + timeout
        self.process = multiprocessing.get_context("fork").Process(target=_work, args=(job,))
        self._timeout = timeout

    def start(self) -> None:
        self.job.scratch.mkdir()
        # Until it has its own session, the child would take our signals with our handlers.
        usual = signal.pthread_sigmask(signal.SIG_BLOCK, STOPPING_SIGNALS)
        try:
            self.process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, usual)

    def is_over(self) -> bool:
        return not self.process.is_alive() or time.monotonic() >= self.deadline

    def outcome(self) -> JobResult | None:
        code = self.process.exitcode
        if code == 0:
            outcome: JobResult | None = pickle.loads((self.job.scratch / _OUTCOME).read_bytes())
            return outcome
        if code is None:
            return failed(self.job.entry, f"it took more than {self._timeout:g} s (--timeout)")
        ending = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
        return failed(self.job.entry, f"its process {ending}")

    def close(self) -> None:
        if self.process.pid:
            if self.process.exitcode != 0:
                self._stop(self.process.pid)
            self.process.join()
        self.process.close()
        shutil.rmtree(self.job.scratch, ignore_errors=True)

    def _stop(self, group: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            # Asked first, git removes its lock files.
            os.killpg(group, signal.SIGTERM)
            end = time.monotonic() + _SECONDS_OF_GRACE
            while time.monotonic() < end:
                time.sleep(0.01)
                self.process.join(0)
                os.killpg(group, 0)
            os.killpg(group, signal.SIGKILL)
        self.process.kill()


def _work(job: Job) -> None:
    # With no terminal nothing can ask for a password, and one signal reaches all that it starts.
    os.setsid()
    for number in STOPPING_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPPING_SIGNALS)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    environment = unattended(os.environ)
    os.environ.clear()
    os.environ.update(environment, GIT_CEILING_DIRECTORIES=str(job.scratch.parent))
    os.environ["TMPDIR"] = tempfile.tempdir = str(job.scratch)
    # Or an import could find a file of the repository.
    sys.path[:] = map(os.path.abspath, sys.path)
    (job.scratch / _OUTCOME).write_bytes(pickle.dumps(migrate(job)))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.killpg(0, signal.SIGTERM)
