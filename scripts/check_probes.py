"""Compare tf-fix's verdicts with those that real engines gave for a table of expressions.

The folder holds `prelude.tf`, and `probes.tsv` with a column of outcomes for each engine.
No `ok` row may be reported, and every `unknown` row must be an error.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from tf_fix.pipeline import run
from tf_fix.pipeline.options import Options
from tf_fix.workspace.engine import Engine


def verdicts(prelude: str, probes: list[list[str]], engine: Engine) -> list[str]:
    """For each probe: error, warning, unchecked or clean."""
    blocks = (
        f'resource "terraform_data" "probe_{row}" {{\n  {argument} = {expression}\n}}\n'
        for row, (argument, expression, *_) in enumerate(probes)
    )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "prelude.tf").write_text(prelude, encoding="utf-8")
        Path(folder, "probes.tf").write_text("".join(blocks), encoding="utf-8")
        result = run(Options((Path(folder),), "find", {"engine": engine}))
    for problem in result.problems:
        sys.exit(f"{problem.path.name}:{problem.line}: {problem.message}")
    found = {block.address: "unchecked" for block in result.unchecked}
    found |= {finding.address: finding.severity for finding in result.findings}
    return [found.get(f"terraform_data.probe_{row}", "clean") for row in range(len(probes))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    try:
        prelude = (folder / "prelude.tf").read_text(encoding="utf-8")
        table = (folder / "probes.tsv").read_text(encoding="utf-8")
    except OSError as error:
        parser.error(str(error))
    header, *probes = (line.split("\t") for line in table.splitlines())
    status = 0
    for column, name in enumerate(header[2:], 2):
        found = verdicts(prelude, probes, Engine.parse(name.replace("-", "@", 1)))
        expected = {"ok": "clean", "unknown": "error"}
        judged = [(p, v) for p, v in zip(probes, found, strict=True) if p[column] in expected]
        wrong = [(p, verdict) for p, verdict in judged if verdict != expected[p[column]]]
        print(f"{name}: {len(judged) - len(wrong)} of {len(judged)} rows agree")
        for probe, verdict in wrong:
            print(f"  {probe[0]} = {probe[1]}: {probe[column]} there, {verdict} here")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
