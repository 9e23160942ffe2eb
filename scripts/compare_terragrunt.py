"""Compare each unit's source and inputs with what `terragrunt render` gives.

Usage: python scripts/compare_terragrunt.py CHECKOUT

tf-fix reads the checkout as it is. Terragrunt renders a copy in which nothing runs a command or
calls a cloud: such functions give "{}", dependencies give mocks, and there is no remote state.
Units of stacks are left out, since generating them may download.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hcl_cst import nodes, parse
from tf_fix.project.files import files_under
from tf_fix.terragrunt import FILE_NAMES
from tf_fix.terragrunt.reading import read_units
from tf_fix.terragrunt.units import UnfollowedUnit, Unit
from tf_fix.values.model import Known
from tf_fix.values.types import MAPPINGS, SEQUENCES
from tf_fix.workspace.deployments import Typed
from tf_fix.workspace.sources import SourceError
from tf_fix.workspace.workspace import Workspace

REACHES_OUT = ("run_cmd", "sops_decrypt_file", "get_aws_")


def replacements(node: nodes.Node, text: str) -> Iterator[tuple[nodes.Node, str]]:
    if isinstance(node, nodes.Call) and node.name.startswith(REACHES_OUT):
        yield node, '"{}"'
    elif (isinstance(node, nodes.Block) and node.type in ("remote_state", "generate")) or (
        isinstance(node, nodes.Attribute) and node.name.startswith("iam_")
    ):
        yield node, "\n"
    elif isinstance(node, nodes.Block) and node.type == "dependency":
        [label] = node.labels
        names = re.findall(rf"dependency\.{re.escape(label)}\.outputs\.([\w-]+)", text)
        yield node, (
            f'dependency "{label}" {{\n'
            f"  config_path  = {node.body.attributes['config_path'].value.text}\n"
            "  skip_outputs = true\n"
            f"  mock_outputs = {json.dumps(dict.fromkeys(names, 'mock'))}\n}}\n"
        )
    else:
        for child in node.children():
            yield from replacements(child, text)


def disarm(path: Path) -> None:
    text = path.read_text()
    for node, new in reversed(list(replacements(parse(text), text))):
        text = text[: node.start] + new + text[node.end :]
    path.unlink()
    path.write_text(text)


def agrees(ours: object, theirs: Any) -> bool:
    """An opaque part agrees with anything."""
    if isinstance(ours, Typed):
        if isinstance(theirs, str):
            return ours.text == theirs
        return bool(json.loads(ours.text.replace("$${", "${")) == theirs)
    if not isinstance(ours, Known):
        return True
    if ours.kind in MAPPINGS:
        return set(ours.data) == set(theirs) and all(
            agrees(ours.data[k], theirs[k]) for k in theirs
        )
    if ours.kind in SEQUENCES:
        return len(ours.data) == len(theirs) and all(map(agrees, ours.data, theirs))
    return bool(ours.data == theirs)


def compare(unit: Unit | UnfollowedUnit, top: Path, copy: Path) -> Iterator[str]:
    folder = copy / unit.folder.relative_to(top)
    command = ["terragrunt", "render", "--json", "--non-interactive"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        yield "units that Terragrunt cannot render"
        return
    rendered = json.loads(done.stdout.replace(str(copy), str(top)))
    source = (rendered.get("terraform") or {}).get("source") or "."
    path = os.path.realpath(unit.folder / source.removeprefix("git::").partition("?")[0])
    if isinstance(unit, UnfollowedUnit):
        named = "the same" if unit.source in (source, path) else "another"
        yield f"units not followed, naming {named} source"
        return
    is_same = source == unit.remote_source or path == str(unit.source)
    yield "sources that agree" if is_same else "sources that DIFFER"
    settings, inputs = unit.settings(), rendered["inputs"] or {}
    for name in {*inputs, *settings.inputs}:
        ours = settings.inputs.get(name)
        if ours is None and settings.has_unknown_inputs:
            yield "inputs whose names are not known"
        elif ours is None or name not in inputs or not agrees(ours, inputs[name]):
            yield "inputs that DIFFER"
        elif isinstance(ours, Typed) or inputs[name] is None:
            yield "inputs that agree"
        else:
            yield "inputs that are opaque, wholly or in part"


def main() -> int:
    top = Path(sys.argv[1]).resolve()
    files = sorted(path for path in files_under(top) if path.name in FILE_NAMES)
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch).resolve() / "copy"
        shutil.copytree(top, copy, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        subprocess.run(["git", "init", "-q"], cwd=copy, check=True)
        if any(copy.rglob("*.hcl.json")):
            sys.exit("Terragrunt files in JSON cannot be made safe to render.")
        for path in copy.rglob("*.hcl"):
            disarm(path)
        for unit in read_units(Workspace(), files, top):
            if isinstance(unit, SourceError):
                print(f"{unit.path}: {unit.message}")
            elif unit.folder.is_dir():
                outcomes = Counter(compare(unit, top, copy))
                counts += outcomes
                for outcome in filter(re.compile("DIFFER|cannot|another").search, outcomes):
                    print(f"{unit.folder}: {outcome}")
    for outcome, count in sorted(counts.items()):
        print(f"{count:6} {outcome}")
    return any("DIFFER" in outcome for outcome in counts)


if __name__ == "__main__":
    sys.exit(main())
