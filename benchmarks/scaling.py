"""How time and memory grow with ten times the blocks, modules, instances, findings or roots.

    python benchmarks/scaling.py

Time is the least of the rounds. For a report, the cost of an empty module is taken off both sizes,
or starting up would hide the growth, and memory is the peak that tracemalloc sees: the size of the
process is too coarse to subtract. For `--diff`, both are those of the whole process.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measuring import (
    TF_FIX,
    Cost,
    compile_packages,
    cost_of,
    duration,
    print_heading,
    print_row,
    verdict,
)

MOST_GROWTH = 12
# A block that is past a budget is unchecked, and would make the larger size look cheap.
OPTIONS = ("--jobs", "1", "--fail-on", "unchecked")
FIXING = ("--diff", "--no-state")
TRACED = "import tf_fix.cli as c, tracemalloc as t; c.main(); print(t.get_traced_memory()[1])"
SOURCE = 'resource "terraform_data" "source" {}\n'

Files = dict[str, str]


def blocks(size: int) -> Files:
    """In one file, each with a local of its own."""
    block = """
locals {{
  names_{0} = {{ for name in ["a", "b"] : "${{name}}-{0}" => terraform_data.source.id }}
}}

resource "terraform_data" "block_{0}" {{
  for_each = local.names_{0}
  input    = each.value
}}
"""
    return {"main.tf": SOURCE + "".join(map(block.format, range(size)))}


CHILD = """
variable "ids" {
  type = map(string)
}

resource "terraform_data" "each" {
  for_each = { for name, id in var.ids : upper(name) => id }
}
"""


def modules(size: int) -> Files:
    """Each in a folder of its own, and called once."""
    call = 'module "m{0}" {{\n  source = "./m{0}"\n  ids = {{ a = terraform_data.source.id }}\n}}\n'
    children = {f"m{n}/main.tf": CHILD for n in range(size)}
    return {"main.tf": SOURCE + "".join(map(call.format, range(size))), **children}


def instances(size: int) -> Files:
    """Of one module, each given an instance of one resource."""
    root = f"""
resource "terraform_data" "many" {{
  count = {size}
}}

module "m" {{
  source = "./m"
  count  = length(terraform_data.many)
  ids    = {{ "n${{count.index}}" = terraform_data.many[count.index].id }}
}}
"""
    return {"main.tf": root, "m/main.tf": CHILD}


def findings(size: int) -> Files:
    """In one file. Half of them get new keys, and the others a count that is known."""
    source = 'resource "terraform_data" "source_{0}" {{\n  input = "s{0}"\n}}\n\n'
    keyed = "for_each = toset([terraform_data.source_{0}.id, terraform_data.source.id])\n  input    = each.key"
    counted = (
        'count = terraform_data.source_{0}.id != "" ? 1 : 0\n  input = terraform_data.source_{0}.id'
    )
    kinds = [
        source + f'resource "terraform_data" "user_{{0}}" {{{{\n  {text}\n}}}}\n\n'
        for text in (keyed, counted)
    ]
    return {"main.tf": "".join(kinds[n % 2].format(n) for n in range(size)) + SOURCE}


def roots(size: int) -> Files:
    """With one finding each."""
    return {f"root_{n}/main.tf": findings(1)["main.tf"] for n in range(size)}


FIXED_SHAPES: dict[Callable[[int], Files], int] = {findings: 20, roots: 100}
SHAPES: dict[Callable[[int], Files], int] = {blocks: 1000, modules: 500, instances: 1000}


def peak_megabytes(folder: Path) -> float:
    command = [sys.executable, "-X", "tracemalloc", "-c", TRACED, *OPTIONS]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return int(done.stdout.split()[-1]) / 2**20


def costs_of(configurations: list[Files], rounds: int, fixes: bool) -> list[Cost]:
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(number)) for number in range(len(configurations))]
        for folder, files in zip(folders, configurations, strict=True):
            for name, text in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text)
        if fixes:
            for folder in folders:
                check_all_are_fixed(folder)
            return [
                min(cost_of([TF_FIX, *FIXING], f, (1,)) for _ in range(rounds)) for f in folders
            ]
        times = [[cost_of([TF_FIX, *OPTIONS], f).seconds for f in folders] for _ in range(rounds)]
        least = map(min, zip(*times, strict=True))
        return list(map(Cost, least, map(peak_megabytes, folders)))


def check_all_are_fixed(folder: Path) -> None:
    done = subprocess.run(
        [TF_FIX, "--no-state", "--format", "json"], cwd=folder, capture_output=True
    )
    if not all(finding["fix"] for finding in json.loads(done.stdout)["findings"]):
        sys.exit("a finding has no fix, which would make the run look cheap")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    compile_packages()
    print_heading("Growth", "Time", "Ratio", "Memory", "Ratio", "Target")
    for shape, size in (SHAPES | FIXED_SHAPES).items():
        sizes = [shape(size), shape(10 * size)]
        if shape in FIXED_SHAPES:
            empty, (small, large) = Cost(0, 0), costs_of(sizes, min(arguments.rounds, 2), True)
        else:
            empty, small, large = costs_of([{"main.tf": SOURCE}, *sizes], arguments.rounds, False)
        time, memory = ((c - a) / (b - a) for a, b, c in zip(empty, small, large, strict=True))
        print_row(
            f"{size:,} to {10 * size:,} {shape.__name__}" + ", --diff" * (shape in FIXED_SHAPES),
            f"{duration(small.seconds)} to {duration(large.seconds)}",
            f"{time:.1f}",
            f"{small.megabytes:.0f} to {large.megabytes:.0f} MB",
            f"{memory:.1f}",
            verdict(max(time, memory), MOST_GROWTH),
        )


if __name__ == "__main__":
    main()
