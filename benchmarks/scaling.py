"""How the time and memory of a report grow with ten times the blocks, modules or instances.

    python benchmarks/scaling.py

The cost of a report on an empty module is taken off both sizes, or starting up would hide the
growth. Time is the least of the rounds. Memory is the peak that tracemalloc sees: the size of the
process is too coarse to subtract, since a small run fits in what starting up has freed.
"""

from __future__ import annotations

import argparse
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


SHAPES: dict[Callable[[int], Files], int] = {blocks: 1000, modules: 500, instances: 1000}


def peak_megabytes(folder: Path) -> float:
    command = [sys.executable, "-X", "tracemalloc", "-c", TRACED, *OPTIONS]
    done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return int(done.stdout.split()[-1]) / 2**20


def costs_of(configurations: list[Files], rounds: int) -> list[Cost]:
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(number)) for number in range(len(configurations))]
        for folder, files in zip(folders, configurations, strict=True):
            for name, text in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text)
        times = [[cost_of([TF_FIX, *OPTIONS], f).seconds for f in folders] for _ in range(rounds)]
        least = map(min, zip(*times, strict=True))
        return list(map(Cost, least, map(peak_megabytes, folders)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    compile_packages()
    print_heading("Growth", "Time", "Ratio", "Memory", "Ratio", "Target")
    for shape, size in SHAPES.items():
        sizes = [{"main.tf": SOURCE}, shape(size), shape(10 * size)]
        empty, small, large = costs_of(sizes, arguments.rounds)
        time, memory = ((c - a) / (b - a) for a, b, c in zip(empty, small, large, strict=True))
        print_row(
            f"{size:,} to {10 * size:,} {shape.__name__}",
            f"{duration(small.seconds)} to {duration(large.seconds)}",
            f"{time:.1f}",
            f"{small.megabytes:.0f} to {large.megabytes:.0f} MB",
            f"{memory:.1f}",
            verdict(max(time, memory), MOST_GROWTH),
        )


if __name__ == "__main__":
    main()
