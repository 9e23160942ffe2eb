"""After a rewrite: drop the locals that it left unused, and keep the order that it had."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path

from hcl_cst import build, nodes, parse_expression
from hcl_cst.editor import Editor, text_with_comments
from tf_fix.fixes.draft import editor_for
from tf_fix.rules.survey import Survey
from tf_fix.workspace.dependencies import reached_from, readers_of
from tf_fix.workspace.modules import Declaration, Module
from tf_fix.workspace.sources import SourceFile


def tidied(survey: Survey, changes: Mapping[Path, str], tofu: bool) -> dict[Path, str]:
    result = dict(changes)
    for folder in {path.parent for path in changes}:
        before = survey.workspace.module(folder, tofu)
        for tidy in (*[_drop_unused_locals] * 4, _keep_order):
            after = survey.workspace.with_changes(result).module(folder, tofu)
            editors = _Editors()
            tidy(before, after, editors)
            result |= {file.path: editor.apply() for file, editor in editors.items()}
    return result


class _Editors(dict[SourceFile, Editor]):
    def __missing__(self, file: SourceFile) -> Editor:
        return self.setdefault(file, editor_for(file))


def _drop_unused_locals(before: Module, after: Module, editors: _Editors) -> None:
    def is_unused(name: str) -> bool:
        was_used = name not in before.locals or readers_of(before, f"local.{name}")
        return bool(was_used) and not readers_of(after, f"local.{name}")

    for block in after.of_kind("locals"):
        file, locals_ = block.file, list(block.attributes.values())
        unused = [a for a in locals_ if is_unused(a.name) and not _has_comments(file, a)]
        is_emptied = bool(unused) and unused == locals_ and not block.block.body.comments()
        for item in [block.block] if is_emptied else unused:
            editors[file].remove(item)


def _has_comments(file: SourceFile, local: nodes.Attribute) -> bool:
    return (
        bool(local.comments()) or text_with_comments(file.tree, local).strip() != local.text.strip()
    )


def _keep_order(before: Module, after: Module, editors: _Editors) -> None:
    for block in after.of_kind("resource", "data", "module"):
        if lost := list(_lost_dependencies(before, after, block)):
            listed = block.argument("depends_on")
            added = [parse_expression(address) for address in lost]
            if isinstance(listed, nodes.Tuple):
                editors[block.file].replace(
                    listed, build.with_items(listed, [*listed.items, *added])
                )
            else:
                editors[block.file].set_attribute(block.block, "depends_on", build.tuple_of(added))


def _lost_dependencies(before: Module, after: Module, block: Declaration) -> Iterator[str]:
    """Only where the loss begins, and only the nearest of those lost."""
    lost = _lost(before, after, block.address)
    upstream = (a for a in reached_from(after, block.address) if _is_block(after, a))
    lost = (
        lost.difference(*(_lost(before, after, address) for address in upstream)) if lost else lost
    )
    for address in sorted(lost):
        if not any(address in reached_from(after, other) for other in lost - {address}):
            yield address


def _lost(before: Module, after: Module, address: str) -> set[str]:
    gone = reached_from(before, address) - reached_from(after, address)
    return {found for found in gone if _is_block(after, found) and not found.startswith("data.")}


def _is_block(module: Module, address: str) -> bool:
    return address in module.declarations and not address.startswith("var.")
