"""A process for each repository, so that no crash, hang or memory outlasts it."""

from __future__ import annotations

import importlib
import os
import shutil
import sys
import tempfile
from collections.abc import Generator, Iterable
from contextlib import closing
from functools import partial

import hcl_cst
from tf_fix.batch.git import unattended
from tf_fix.batch.job import Job, JobResult, failed
from tf_fix.batch.migration import migrate
from tf_fix.pipeline.processes import Worker, WorkerFailed, as_ended


def run_jobs(
    jobs: Iterable[Job], at_once: int, timeout: float
) -> Generator[tuple[Job, JobResult | None], None, None]:
    """In the order in which they end. Closing it stops those that are under way."""
    _warm_up()

    def start(job: Job) -> Worker[JobResult | None]:
        job.scratch.mkdir()
        return Worker(partial(_work, job), timeout)

    with closing(as_ended(jobs, start, at_once)) as ended:
        for job, worker in ended:
            shutil.rmtree(job.scratch, ignore_errors=True)
            try:
                outcome = worker.result()
            except WorkerFailed as failure:
                outcome = failed(job.entry, str(failure))
            yield job, outcome


def _warm_up() -> None:
    """Load once what every worker would."""
    hcl_cst.parse("a = 1\n")
    for name in ("fixing", "splitting"):
        importlib.import_module(f"tf_fix.pipeline.{name}")


def _work(job: Job) -> JobResult | None:
    environment = unattended(os.environ)
    os.environ.clear()
    os.environ.update(environment, GIT_CEILING_DIRECTORIES=str(job.scratch.parent))
    os.environ["TMPDIR"] = tempfile.tempdir = str(job.scratch)
    # Or an import could find a file of the repository.
    sys.path[:] = map(os.path.abspath, sys.path)
    return migrate(job)
