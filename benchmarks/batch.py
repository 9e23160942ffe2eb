"""The time and memory that --batch takes as its list grows.

    python benchmarks/batch.py [SIZE...]

Each list has file:// URLs of bare repositories: an empty one, a missing one, one with a syntax
error, and others that are generated. Every run is checked, and then repeated, which must make no
commit. Memory is read from /proc, so this needs Linux.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

PAIR = """\
resource "terraform_data" "a" {{
  input = "a{number}"
}}

resource "terraform_data" "b" {{
  input = "b{number}"
}}

resource "terraform_data" "user" {{
  {repetition}
}}
"""
KINDS = (
    (
        "fixed",
        "for_each = toset([terraform_data.a.id, terraform_data.b.id])\n  input    = each.key",
    ),
    ("fixed", 'count = terraform_data.a.id != "" ? 1 : 0'),
    ("clean", "for_each = { a = terraform_data.a.id }"),
    ("needs-split", 'count = length(split("-", terraform_data.a.id)) - 3'),
)
ROOTS = ("development", "staging", "production")


def git(folder: Path, *arguments: str, stdin: str = "") -> str:
    done = subprocess.run(
        ["git", *arguments], cwd=folder, input=stdin, capture_output=True, text=True, check=True
    )
    return done.stdout


def make_repository(folder: Path, text: str | None) -> None:
    folder.mkdir()
    git(folder, "init", "--bare", "--initial-branch=main", "--template=")
    if text:
        head = "commit refs/heads/main\ncommitter test <test@example.com> 0 +0000\ndata 5\nStart\n"
        files = (f"M 644 inline {root}/main.tf\ndata {len(text)}\n{text}\n" for root in ROOTS)
        git(folder, "fast-import", stdin=head + "".join(files))


def make_fleet(folder: Path, size: int) -> dict[Path, str]:
    """The status that each repository must get."""
    make_repository(folder / "empty", None)
    make_repository(folder / "broken", 'resource "terraform_data" "a" {\n  count =\n')
    fleet = {folder / "empty": "clean", folder / "missing": "failed", folder / "broken": "failed"}
    for number in range(size - len(fleet)):
        status, repetition = KINDS[number % len(KINDS)]
        make_repository(folder / str(number), PAIR.format(number=number, repetition=repetition))
        fleet[folder / str(number)] = status
    (folder / "list").write_text("".join(f"{path.as_uri()}\n" for path in fleet))
    return fleet


def megabytes(pid: int, file: str, field: str) -> float:
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/{file}").read_text().splitlines():
            if line.startswith(field):
                return int(line.split()[1]) * 1024 / 1e6
    return 0


def family(pid: int) -> list[int]:
    with suppress(OSError):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return [pid, *(member for child in children for member in family(int(child)))]
    return [pid]


def migrate(folder: Path, jobs: int) -> tuple[float, float, float]:
    """Seconds, and the peak memory of the main process and of all processes together."""
    flags = f"--batch list --out out --write --push --no-state --jobs {jobs}".split()
    command = [sys.executable, "-m", "tf_fix", *flags]
    start, main_peak, total_peak = time.perf_counter(), 0.0, 0.0
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            main_peak = max(main_peak, megabytes(process.pid, "status", "VmHWM:"))
            shares = (megabytes(pid, "smaps_rollup", "Pss:") for pid in family(process.pid))
            total_peak = max(total_peak, sum(shares))
            time.sleep(0.05)
    if process.returncode != 2:
        sys.exit(f"tf-fix exited with {process.returncode}, though two repositories must fail")
    return time.perf_counter() - start, main_peak, total_peak


def checked_commits(folder: Path, fleet: dict[Path, str]) -> list[str]:
    records = json.loads((folder / "out/report.json").read_text())["repositories"]
    commits = []
    for (path, status), record in zip(fleet.items(), records, strict=True):
        if record["status"] != status:
            sys.exit(f"{path.name} is {record['status']}, not {status}: {record['why']}")
        if status == "fixed":
            commits += git(path, "rev-list", "main..tf-fix").split()
            if commits[-1:] != [record["commit"]]:
                sys.exit(f"{path.name} does not have exactly the reported commit")
    return commits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sizes", nargs="*", type=int, default=[20, 200], metavar="SIZE")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    print("| Repositories | Outcomes | Time | Second run | Main process | All processes |")
    print("|---|---|---|---|---|---|")
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            fleet = make_fleet(folder, size)
            seconds, main_peak, total_peak = migrate(folder, arguments.jobs)
            commits = checked_commits(folder, fleet)
            again, _, _ = migrate(folder, arguments.jobs)
            if checked_commits(folder, fleet) != commits:
                sys.exit("the second run made a commit")
        outcomes = ", ".join(f"{n} {status}" for status, n in Counter(fleet.values()).most_common())
        times = f"{seconds:.1f} s | {again:.1f} s"
        print(f"| {len(fleet)} | {outcomes} | {times} | {main_peak:.1f} MB | {total_peak:.1f} MB |")


if __name__ == "__main__":
    main()
