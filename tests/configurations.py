"""Writes configurations to a folder, and runs the pipeline on them."""

import os
from pathlib import Path
from textwrap import dedent

from tf_fix.pipeline import run
from tf_fix.pipeline.options import Options
from tf_fix.workspace.engine import Engine

# A bug in a rule or a fix then fails the test, and is not turned into a note.
os.environ["TF_FIX_DEBUG"] = "1"


def write(folder, files):
    """`files` is the text of main.tf, or texts by relative path."""
    for name, text in ({"main.tf": files} if isinstance(files, str) else files).items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(dedent(text).removeprefix("\n").encode())
    return Path(folder)


def run_on(folder, files=None, mode="show", engine=None, settings=None, **options):
    write(folder, files or {})
    given = {**(settings or {}), **({"engine": Engine.parse(engine)} if engine else {})}
    return run(Options((Path(folder),), mode, given, **options))


def verdicts(folder, files=None, **options):
    """The severity of each address that is reported, or "unchecked"."""
    result = run_on(folder, files, mode="find", **options)
    assert not [problem for problem in result.problems if problem.is_fatal]
    unchecked = {block.address: "unchecked" for block in result.unchecked}
    return unchecked | {finding.address: finding.severity for finding in result.findings}
