"""No data source or file is read sooner than it was."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from hcl_cst import nodes
from tf_fix.analysis.analyzer import Analyzer
from tf_fix.evaluate.expressions import try_evaluate
from tf_fix.evaluate.plan import Plan
from tf_fix.evaluate.planned import AnyInputs, deferral_for
from tf_fix.evaluate.resources import Resource
from tf_fix.fixes.candidates import FixRejected
from tf_fix.fixes.checks.candidate import AppliedCandidate
from tf_fix.values.model import Known
from tf_fix.workspace.dependencies import reached_from

_READS_FILE = re.compile(r"\b(file\w*|templatefile)\s*\(")


def check_reads(step: AppliedCandidate) -> None:
    """Raises FixRejected."""
    for root in step.roots:
        old, new = (_plans(analyzer, root) for analyzer in (step.before, step.after))
        for before, after in zip(old, new, strict=False):
            _check_data_sources(before, after, keeps_keys=not step.candidate.renamings)
        for name in sorted(_missing_files(new) - _missing_files(old)):
            raise FixRejected(f"a rewrite would read {name} while planning, before it exists")


def _plans(analyzer: Analyzer, root: Path) -> list[Plan]:
    """Today's, and one in which any variable may turn a read on."""
    plans = analyzer.analysis(root).plans
    return [*plans, *(analyzer.plan(plan.deployment, AnyInputs()) for plan in plans[:1])]


def _data_sources(plan: Plan) -> Iterator[Resource]:
    for instance in plan.instances():
        for block in instance.module.of_kind("data"):
            yield from instance.resources(block)


def _waited(data: Resource, keeps_keys: bool) -> bool:
    """Whether it was read only during apply, or took an unknown from a `for_each` that failed."""
    instance, block = data.instance, data.declaration
    own = instance.expansion(block)
    if own.failure and own.kind == "for_each":
        return True
    outer = (i.parent.expansion(i.call) for i in instance.ancestry() if i.parent and i.call)
    if keeps_keys and any(found.failure and found.kind == "for_each" for found in outer):
        return any(a.startswith("var.") for a in reached_from(instance.module, block.address))
    deferral = deferral_for(data)
    return deferral is not None and not deferral.guards


def _check_data_sources(old: Plan, new: Plan, keeps_keys: bool) -> None:
    waited: dict[str, bool] = {}
    for data in _data_sources(old):
        waited[data.name] = waited.get(data.name) or _waited(data, keeps_keys)
    waits: dict[str, bool] = {}
    for data in _data_sources(new):
        if waited.get(data.name):
            waits[data.name] = waits.get(data.name) or _waited(data, keeps_keys)
    for name in (name for name, still in waits.items() if not still):
        raise FixRejected(f"a rewrite would read {name} before what it depends on exists")


def _missing_files(plans: list[Plan]) -> set[str]:
    """The paths that a plan would give a file function, and that are not there."""
    missing = set()
    for plan in plans:
        for instance in plan.instances():
            for block in instance.module.of_kind("resource", "data", "module", "output", "locals"):
                paths = [path for layer in block.layers for path in _paths_read(layer)]
                repeats = instance.expansion(block).repeats if paths else ()
                scopes = (instance.scope.bind(repeat.names) for repeat in repeats)
                for value in (try_evaluate(path, scope) for scope in scopes for path in paths):
                    is_path = isinstance(value, Known) and value.kind == "string"
                    name = value.data if is_path and isinstance(value, Known) else None
                    if name and not os.path.exists(plan.deployment.root / name):
                        missing.add("a file" if value.marks else name)
    return missing


def _paths_read(block: nodes.Block) -> Iterator[nodes.Expression]:
    for node in block.walk() if _READS_FILE.search(block.text) else ():
        if isinstance(node, nodes.Call) and _READS_FILE.fullmatch(f"{node.name}("):
            yield from node.arguments[:1]
