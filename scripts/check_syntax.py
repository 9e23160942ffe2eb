"""Check the parser against real configurations, and against HCL's own specification suite.

Usage: python scripts/check_syntax.py [--specsuite HCL_CHECKOUT/specsuite] [FOLDER...]

Every HCL file in a FOLDER must print back byte for byte, with the same tree and offsets whether
it is parsed at once or on demand.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from hcl_cst import ParseError, nodes, parse

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from syntax_checks import check_json, check_native

NATIVE = (".tf", ".tfvars", ".hcl", ".tofu")
SUFFIXES = (*NATIVE, *(suffix + ".json" for suffix in NATIVE))


def texts(folder: Path, suffixes: tuple[str, ...]) -> Iterator[tuple[Path, str]]:
    for path in sorted(folder.rglob("*")):
        if path.name.endswith(suffixes) and path.is_file():
            data = path.read_bytes()
            try:
                if b"\0" not in data:
                    yield path, data.decode("utf-8")
            except UnicodeDecodeError:
                print(f"{path}: skipped, not UTF-8")


def check_file(path: Path, text: str) -> str | None:
    try:
        if (check_json if path.suffix == ".json" else check_native)(text):
            return None
    except AssertionError:
        return "the tree does not match the text"
    return "refused"


def check_specification(path: Path, text: str) -> str | None:
    """A case's .t file lists the errors, from the syntax or from applying the case's schema."""
    expectations = path.with_name(path.name.partition(".")[0] + ".t")
    body = parse(expectations.read_text(encoding="utf-8")).body
    errors = [error for listed in body.blocks_of("diagnostics") for error in listed.body.blocks]
    if not errors:
        return check_file(path, text)
    expected = [int(e.body.blocks_of("from")[0].body.attributes["byte"].value.text) for e in errors]
    try:
        file = parse(text)
    except ParseError as error:
        offset = len(text[: error.offset].encode())
        return (
            None if offset == expected[0] else f"expected an error at byte {expected[0]}: {error}"
        )
    schema = parse(expectations.with_suffix(".hcldec").read_text(encoding="utf-8"))
    declared = {label for n in schema.walk() if isinstance(n, nodes.Block) for label in n.labels}
    undeclared = [a.start for name, a in file.body.attributes.items() if name not in declared]
    return None if undeclared == expected else "accepted"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--specsuite", type=Path)
    arguments = parser.parse_args()
    jobs = [(folder, SUFFIXES, check_file) for folder in arguments.folders]
    if arguments.specsuite:
        jobs.append((arguments.specsuite, (".hcl", ".hcl.json"), check_specification))
    if not jobs:
        parser.error("give a folder or --specsuite")
    failed = False
    for folder, suffixes, check in jobs:
        results = [(path, check(path, text)) for path, text in texts(folder, suffixes)]
        failures = [f"{path}: {problem}" for path, problem in results if problem]
        print(
            *failures, f"{folder}: {len(results) - len(failures)} of {len(results)} pass", sep="\n"
        )
        failed |= bool(failures) or not results
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
