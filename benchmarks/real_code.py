"""Breaks real modules, fixes them, and has Terraform plan both with mocked providers.

    python benchmarks/real_code.py [--diffs FOLDER] CHECKOUT...

Each case is a generated caller that passes a new resource's id to one input. It needs `terraform`
on PATH, and the providers where `terraform init` finds them. No credentials are used.
"""

from __future__ import annotations

import argparse
import difflib
import os
import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from generated_callers import RESOURCE, Generator, call_of, with_known_id, written_strings
from real_modules import RealModule, export, modules_in

import tf_fix
from tf_fix.providers.facts import Facts
from tf_fix.terraform_cli.mock_planning import MockedRoot
from tf_fix.terraform_cli.planning import Unplannable
from tf_fix.terraform_cli.program import find_program
from tf_fix.terraform_cli.scratch import scratch_copy
from tf_fix.workspace.deployments import Deployment
from tf_fix.workspace.sources import SourceError
from tf_fix.workspace.workspace import Workspace

_FAILURES = ("Invalid count argument", "Invalid for_each argument")
_PROVIDER_VERSION = re.compile(r'(?m)^ {6}version\s*=\s*"[^"]*"')


class Outcome(NamedTuple):
    name: str
    errors_before: list[str]
    diff: str = ""
    why_not: str = ""
    errors: Sequence[str] = ()
    """Those of the plan after the fix."""
    errors_if_known: Sequence[str] = ()
    """Those of the plan without the fix, with a known id: no fault of the fix's."""

    @property
    def is_confirmed(self) -> bool:
        return any(error in _FAILURES for error in self.errors_before)

    @property
    def new_errors(self) -> list[str]:
        others = {*self.errors_before, *self.errors_if_known} - {*_FAILURES}
        return sorted({*self.errors} - others)

    @property
    def verdict(self) -> str:
        if not self.is_confirmed:
            return f"not confirmed: {'; '.join(self.errors_before) or 'Terraform gives no error'}"
        if self.why_not or self.new_errors:
            return self.why_not or f"does not plan: {'; '.join(self.new_errors)}"
        return (
            f"plans as far as without the fix: {'; '.join(self.errors)}" if self.errors else "plans"
        )


def _plan_errors(root: Path, caller: Path) -> dict[str, list[str]]:
    """For each folder in `root`. They are planned together, which is much faster."""
    # Releases of any age are planned with the one version of a provider that is installed.
    for path in root.glob("**/*.tf"):
        if "required_providers" in (text := path.read_text()):
            path.write_text(_PROVIDER_VERSION.sub("", text))
    errors: dict[str, list[str]] = {folder.name: [] for folder in root.iterdir()}
    # One folder's error can stop the plan early, so the others are planned again without it.
    while names := [name for name, found in errors.items() if not found]:
        calls = (f'module "{n}" {{ source = "./{n}/{caller.as_posix()}" }}\n' for n in names)
        (root / "main.tf").write_text("".join(calls))
        found = _plan_once(root, names)
        if not any(found.values()):
            break
        errors |= found
    return {name: sorted({*found}) for name, found in errors.items()}


def _plan_once(root: Path, names: list[str]) -> dict[str, list[str]]:
    program = find_program(Deployment(root, root))
    try:
        with scratch_copy([root]) as scratch:
            mocked = MockedRoot(scratch, program, Workspace(), root, root, lambda _: Facts())
            failures = mocked.plan("default", {}, None).failures
    except (Unplannable, SourceError) as error:
        return {name: [str(error)] for name in names}
    errors: dict[str, list[str]] = {name: [] for name in names}
    for failure in failures:
        home = failure.place.partition(os.sep)[0]
        for name in [home] if home in errors else names:
            # A mock makes up other strings in each plan.
            errors[name].append(re.sub(r'"[^"]*"', '"..."', failure.summary))
    return errors


def _diff(result: tf_fix.Result, top: Path) -> str:
    return "".join(
        line
        for change in result.changes
        for name in [str(change.path.relative_to(top))]
        for line in difflib.unified_diff(
            (change.before or "").splitlines(True), change.after.splitlines(True), name, name
        )
    )


class Subject:
    """A copy of a module in which a generated caller is the only one."""

    def __init__(self, module: RealModule, top: Path) -> None:
        self.module, self.top = module, top
        # A module that only an example calls counts as published.
        self._home = Path("live" if module.is_private else "examples", "generated")
        self.caller = top / self._home / "main.tf"
        export(module.checkout, module.folders, {self._home / "main.tf": ""}, top)
        subprocess.run(["git", "init", "-q", top], check=True)

    def failing_calls(self) -> dict[str, str]:
        """Those in which tf-fix finds an error: one for each input and set of blocks that fail."""
        checkout, folder = self.module.checkout, self.module.checkout / self.module.inside
        source = Path(os.path.relpath(folder, checkout / self._home)).as_posix()
        strings = written_strings(checkout) | written_strings(folder)
        cases = list(Generator(folder, strings).cases())
        calls = (call_of(f"case_{n}", source, case.arguments) for n, case in enumerate(cases))
        self.caller.write_text(RESOURCE + "".join(calls))
        blocks = defaultdict[int, set[str]](set)
        for finding in tf_fix.check(self.caller.parent).findings:
            if finding.severity == "error":
                _, call, block = finding.address.split(".", 2)
                blocks[int(call.removeprefix("case_"))].add(block)
        firsts = {cases[n].name: n for n in sorted(blocks, reverse=True)}.values()
        kinds = {(cases[n].input, *sorted(blocks[n])): cases[n] for n in sorted(firsts)}
        return {
            case.name: _formatted(RESOURCE + call_of("it", source, case.arguments))
            for case in kinds.values()
        }

    def fix(self, call: str) -> tf_fix.Result:
        self.caller.write_text(call)
        return tf_fix.fix(self.caller.parent, no_state=True)

    def plan(self, versions: Mapping[str, Mapping[Path, str]]) -> dict[str, list[str]]:
        """The errors of each version, which is given as the files that it changes."""
        names = list(versions)
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch).resolve()
            for number, texts in enumerate(versions.values()):
                inside = {path.relative_to(self.top): text for path, text in texts.items()}
                export(self.top, self.module.folders, inside, root / f"case_{number}")
            errors = _plan_errors(root, self._home) if names else {}
        return {name: errors[f"case_{number}"] for number, name in enumerate(names)}

    def outcomes(self) -> list[Outcome]:
        calls = self.failing_calls()
        broken = self.plan({case: {self.caller: call} for case, call in calls.items()})
        outcomes = {case: Outcome(f"{self.module.name}:{case}", broken[case]) for case in calls}
        fixed = {}
        for case in [case for case in calls if outcomes[case].is_confirmed]:
            result = self.fix(calls[case])
            why_not = next((f.unfixable or "unsafe" for f in result.findings if _is_left(f)), "")
            outcomes[case] = outcomes[case]._replace(diff=_diff(result, self.top), why_not=why_not)
            if not why_not:
                fixed[case] = {self.caller: calls[case]} | {c.path: c.after for c in result.changes}
        after = self.plan(fixed)
        known = self.plan({c: {self.caller: with_known_id(calls[c], c)} for c in fixed if after[c]})
        return [
            one._replace(errors=after.get(case, []), errors_if_known=known.get(case, []))
            for case, one in outcomes.items()
        ]


def _formatted(text: str) -> str:
    return subprocess.check_output(["terraform", "fmt", "-"], input=text, text=True)


def try_module(module: RealModule) -> list[Outcome]:
    with tempfile.TemporaryDirectory() as scratch:
        return Subject(module, Path(scratch).resolve()).outcomes()


def _is_left(finding: tf_fix.Finding) -> bool:
    return finding.severity == "error" and not (finding.fix and finding.fix.safe)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", nargs="+", type=Path)
    parser.add_argument("--diffs", type=Path, help="a folder to keep each diff in")
    options = parser.parse_args()
    modules = [module for top in options.checkouts for module in modules_in(top.resolve())]
    outcomes = []
    with ProcessPoolExecutor() as pool:
        for found in pool.map(try_module, modules):
            outcomes += found
            for one in found:
                print(one.name, one.verdict, sep="\t", flush=True)
                if options.diffs and one.diff:
                    options.diffs.mkdir(parents=True, exist_ok=True)
                    (options.diffs / f"{one.name.replace('/', '_')}.diff").write_text(one.diff)
    confirmed = [one for one in outcomes if one.is_confirmed]
    fixed = [one for one in confirmed if not one.why_not]
    lines = [len(re.findall(r"(?m)^\+(?!\+\+)", one.diff)) for one in fixed] or [0]
    print(
        f"{len(outcomes)} reported, {len(confirmed)} confirmed, {len(fixed)} fixed,"
        f" {sum(not one.new_errors for one in fixed)} plan"
        f" ({sum(not one.errors for one in fixed)} with no error at all);"
        f" lines added: median {statistics.median(lines):g}, most {max(lines)}"
    )


if __name__ == "__main__":
    main()
