"""Time hcl_cst against python-hcl2 on the .tf files in a folder.

Usage: python benchmarks/parse.py FOLDER [--every N]

Times are processor time after a warm-up. Only files that both parsers accept are counted.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import hcl2
from lark.exceptions import LarkError

from hcl_cst import ParseError, parse
from hcl_cst.lazy.outline import parse_lazily

BASELINE = "python-hcl2, to lark's tree"
READERS: dict[str, Callable[[str], object]] = {
    BASELINE: hcl2.parses_to_tree,
    "hcl_cst.parse": parse,
    "hcl_cst.lazy.outline.parse_lazily": parse_lazily,
}


def seconds(read: Callable[[str], object], text: str) -> float:
    start = time.process_time()
    read(text)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    arguments = parser.parse_args()
    paths = sorted(path for path in arguments.folder.rglob("*.tf") if path.is_file())

    for read in READERS.values():
        read("a = 1\n")
    totals = dict.fromkeys(READERS, 0.0)
    sizes, refused = [], 0
    for path in paths[:: arguments.every]:
        try:
            text = path.read_text(encoding="utf-8")
            times = {name: seconds(read, text) for name, read in READERS.items()}
        except (UnicodeDecodeError, LarkError, ParseError):
            refused += 1
            continue
        sizes.append(len(text))
        for name, taken in times.items():
            totals[name] += taken
    if not sizes:
        parser.error(f"{arguments.folder} holds no .tf file that both parsers accept")

    megabytes = sum(sizes) / 1e6
    print(f"\n{len(sizes)} files, {megabytes:.1f} MB; {refused} more were refused by a parser")
    for name, total in totals.items():
        speed, ratio = megabytes / total, totals[BASELINE] / total
        print(f"{name:30} {total:7.2f} s {speed:7.2f} MB/s {ratio:7.1f}x")


if __name__ == "__main__":
    main()
