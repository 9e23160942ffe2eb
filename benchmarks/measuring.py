"""What the benchmarks share: running a command once, and a table of ratios."""

from __future__ import annotations

import compileall
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple

import hcl_cst
import tf_fix

TF_FIX = str(Path(sysconfig.get_path("scripts"), "tf-fix"))


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of its largest process."""


def compile_packages() -> None:
    """As an installation does, and as lark's did."""
    for package in (hcl_cst, tf_fix):
        compileall.compile_dir(package.__path__[0], quiet=1)


def cost_of(
    command: Sequence[str], folder: Path, statuses: Container[int] = (0,), stdin: Path | None = None
) -> Cost:
    """Stops the benchmark at any other exit status, or at a bug in tf-fix."""
    environment = {**os.environ, "CHECKPOINT_DISABLE": "1", "TF_FIX_DEBUG": "1"}
    with open(stdin or os.devnull, "rb") as source, tempfile.TemporaryFile() as errors:
        streams = {"stdin": source, "stdout": subprocess.DEVNULL, "stderr": errors}
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, **streams)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said = errors.read().decode(errors="replace")
    if process.returncode not in statuses or "Traceback" in said:
        sys.exit(f"{' '.join(command)} failed: {said}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def print_heading(*columns: str) -> None:
    print()
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def verdict(value: float, most: float | None) -> str:
    return f"{most}: {'met' if value <= most else 'missed'}" if most else "none"


def print_ratios(seconds: dict[str, float], pairs: Sequence[tuple[str, str, float | None]]) -> None:
    """Each pair names our work, the work beside it, and the highest ratio that is wanted."""
    print_heading("Work", "Median", "Beside", "Median", "Ratio", "Target")
    for ours, theirs, most in pairs:
        if theirs not in seconds:
            print_row(ours, duration(seconds[ours]), f"{theirs} is not on PATH", "", "", "")
            continue
        ratio = seconds[ours] / seconds[theirs]
        times = duration(seconds[ours]), theirs, duration(seconds[theirs])
        print_row(ours, *times, f"{ratio:.2f}", verdict(ratio, most))
