"""After a rewrite: drop the locals that it left unused, and keep the order that it had."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from hcl_cst import build, nodes, parse_expression
from hcl_cst.editor import Editor, text_with_comments
from tf_fix.analysis.analyzer import Analyzer
from tf_fix.fixes.draft import editor_for, holder_of_argument
from tf_fix.fixes.edited import Edited
from tf_fix.workspace.dependencies import reached_from
from tf_fix.workspace.deployments import Deployment, module_tree
from tf_fix.workspace.engine import Feature
from tf_fix.workspace.modules import Declaration, Module
from tf_fix.workspace.sources import SourceFile

_TESTS = ("*.t*test.*", "*/*.t*test.*")
_MENTION = re.compile(r"\blocal\s*\.\s*([\w-]+)")


class _Editors(dict[SourceFile, Editor]):
    def __missing__(self, file: SourceFile) -> Editor:
        return self.setdefault(file, editor_for(file))

    def changes(self) -> dict[Path, str]:
        return {file.path: editor.apply() for file, editor in self.items()}


def tidied(
    analyzer: Analyzer, changes: Mapping[Path, str], deployment: Deployment
) -> dict[Path, str]:
    result = dict(changes)
    for folder in {path.parent for path in changes}:
        before = analyzer.workspace.module(folder, deployment.tofu)
        kept = _mentioned_elsewhere(analyzer, folder)
        while True:
            after = analyzer.workspace.with_changes(result).module(folder, deployment.tofu)
            if not (dropped := _without_unused_locals(before, after, kept)):
                break
            result |= dropped
        result |= _with_order_kept(analyzer, Edited(before, after), deployment)
    return result


def _mentioned_locals(module: Module) -> set[str]:
    return {name for file in module.files for name in _MENTION.findall(file.text)}


def _mentioned_elsewhere(analyzer: Analyzer, folder: Path) -> set[str]:
    """Tests read a module's locals, and so do the files that a Terragrunt unit puts beside it."""
    units = analyzer.project.repository.units.get(folder, ())
    paths = [path for pattern in _TESTS for path in folder.glob(pattern)]
    paths += (p for unit in units if unit.folder != folder for p in unit.folder.iterdir())
    texts = (path.read_text(errors="replace") for path in paths if path.is_file())
    return {name for text in texts for name in _MENTION.findall(text)}


def _without_unused_locals(before: Module, after: Module, kept: set[str]) -> dict[Path, str]:
    were_used = _mentioned_locals(before) | (after.locals.keys() - before.locals.keys())
    names, editors = were_used - _mentioned_locals(after) - kept, _Editors()
    for block in after.of_kind("locals"):
        file, locals_ = block.file, list(block.attributes.values())
        unused = [a for a in locals_ if a.name in names and not _has_comments(file, a)]
        is_emptied = bool(unused) and unused == locals_ and not block.block.body.comments()
        for item in [block.block] if is_emptied else unused:
            editors[file].remove(item)
    return editors.changes()


def _has_comments(file: SourceFile, local: nodes.Attribute) -> bool:
    around = text_with_comments(file.tree, local).strip() != local.text.strip()
    return around or bool(local.comments())


def _with_order_kept(analyzer: Analyzer, edited: Edited, deployment: Deployment) -> dict[Path, str]:
    editors = _Editors()
    for address in edited.affected:
        block = edited.after.declarations[address]
        lost = list(_lost_dependencies(edited, address))
        if not (lost and _may_wait(analyzer, edited.after, block, deployment)):
            continue
        listed, added = block.argument("depends_on"), list(map(parse_expression, lost))
        file, layer = holder_of_argument(edited.after, block, "depends_on")
        if isinstance(listed, nodes.Tuple):
            editors[file].replace(listed, build.with_items(listed, [*listed.items, *added]))
        else:
            editors[file].set_attribute(layer, "depends_on", build.tuple_of(added))
    return editors.changes()


def _may_wait(
    analyzer: Analyzer, module: Module, block: Declaration, deployment: Deployment
) -> bool:
    """Whether `depends_on` does nothing there but keep the order."""
    if block.kind == "output":
        return module.folder != deployment.root
    if block.kind != "module":
        return block.kind != "action"
    folder = analyzer.workspace.local_target(module.folder, str(block.literal("source")))
    if folder is None or not deployment.engine.always_has(Feature.MODULE_REPETITION):
        return False
    # Terraform rejects it where a provider is configured, and puts off every read.
    tree = module_tree(analyzer.workspace, deployment.of_module([block], folder))
    return not any(path.module.of_kind("provider", "data") for path in tree)


def _lost_dependencies(edited: Edited, address: str) -> Iterator[str]:
    """Only where the loss begins, and only the nearest of those lost."""
    lost = _lost(edited, address)
    upstream = (a for a in edited.reached(address) if lost and _is_block(edited.after, a))
    lost = lost.difference(*(_lost(edited, found) for found in upstream))
    for found in sorted(lost):
        if not any(found in edited.reached(other) for other in lost - {found}):
            yield found


def _lost(edited: Edited, address: str) -> set[str]:
    gone = reached_from(edited.before, address) - edited.reached(address)
    return {a for a in gone if _is_block(edited.after, a) and not a.startswith("data.")}


def _is_block(module: Module, address: str) -> bool:
    return address in module.declarations and not address.startswith("var.")
