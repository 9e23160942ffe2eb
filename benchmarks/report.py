"""The time and memory of a report on a whole repository, beside tflint and terraform fmt.

    python benchmarks/report.py [--diff] FOLDER...

Every round times each command once, so that a busy machine slows them all alike.
"""

from __future__ import annotations

import argparse
import shutil
import statistics
from pathlib import Path

from measuring import TF_FIX, Cost, compile_packages, cost_of, print_ratios, verdict

TFLINT, FMT = "tflint --recursive", "terraform fmt -check -recursive"
MOST_MEGABYTES = 400


def measure(folder: Path, rounds: int, diff: bool) -> None:
    ours = f"{'--diff' if diff else 'report'} on {folder.name.rpartition('+')[2]}"
    alone = f"{ours}, --jobs 1"
    program = [TF_FIX, "--diff"] if diff else [TF_FIX]
    commands = {ours: program, alone: [*program, "--jobs", "1"]}
    commands |= {line: line.split() for line in (TFLINT, FMT) if shutil.which(line.split()[0])}
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            # All of them tell by their status what they have found.
            costs[name].append(cost_of(command, folder, range(4)))
    medians = {name: statistics.median(c.seconds for c in found) for name, found in costs.items()}
    print_ratios(
        medians, [(ours, TFLINT, 1 if diff else 0.25), (ours, FMT, None), (alone, TFLINT, None)]
    )
    peak = max(cost.megabytes for cost in (*costs[ours], *costs[alone]))
    print(f"\nPeak memory of a process: {peak:.0f} MB (target {verdict(peak, MOST_MEGABYTES)})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--diff", action="store_true", help="for a repository with findings")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    for folder in arguments.folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    compile_packages()
    for folder in arguments.folders:
        measure(folder.resolve(), arguments.rounds, arguments.diff)


if __name__ == "__main__":
    main()
