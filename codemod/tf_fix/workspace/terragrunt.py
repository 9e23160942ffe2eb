"""Terragrunt units, as far as they can be read without running Terragrunt."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.workspace.references import references
from tf_fix.workspace.workspace import Workspace, is_configuration

FILE_NAME = "terragrunt.hcl"


class Unit(NamedTuple):
    folder: Path
    source: Path
    inputs: Mapping[str, nodes.Expression]
    """Only the literal ones."""


def read_unit(workspace: Workspace, folder: Path, top: Path) -> Unit | None:
    """None when it deploys nothing that is here. Raises SourceError."""
    file = workspace.file(folder / FILE_NAME)
    file.parse_fully()
    body = file.tree.body
    sources = [block.body.attributes.get("source") for block in body.blocks_of("terraform")]
    given = next(filter(None, sources), None)
    if given is None:
        has_own = any(map(is_configuration, workspace.names_in(folder)))
        source = folder if has_own else None
    else:
        source = _source_folder(workspace, given.value, folder, top)
    if source is None or not source.is_dir():
        return None
    inputs = body.attributes.get("inputs")
    items = inputs.value.items if inputs and isinstance(inputs.value, nodes.Object) else ()
    literal = {i.literal_key: i.value for i in items if i.literal_key and _is_literal(i.value)}
    return Unit(folder, source, literal)


def _is_literal(node: nodes.Expression) -> bool:
    return not references(node) and not any(isinstance(n, nodes.Call) for n in node.walk())


def _source_folder(
    workspace: Workspace, node: nodes.Expression, folder: Path, top: Path
) -> Path | None:
    text = _path_text(node, folder, top)
    if text is None:
        return None
    if mapped := workspace.local_target(folder, text):
        return mapped
    return None if ":" in text else Path(os.path.realpath(folder / text))


def _path_text(node: nodes.Node, folder: Path, top: Path) -> str | None:
    match node:
        case nodes.Text(value=text):
            return text
        case nodes.Interpolation(expression=inner):
            return _path_text(inner, folder, top)
        case nodes.Template(parts=parts):
            texts = [_path_text(part, folder, top) for part in parts]
            return None if None in texts else "".join(filter(None, texts))
        case nodes.Call(name="get_repo_root" | "get_path_to_repo_root"):
            return str(top)
        case nodes.Call(name="get_terragrunt_dir" | "get_original_terragrunt_dir"):
            return str(folder)
        case nodes.Call(name="dirname", arguments=[inner]):
            path = _path_text(inner, folder, top)
            return path and os.path.dirname(path)
        case nodes.Call(name="find_in_parent_folders", arguments=arguments):
            name = _path_text(arguments[0], folder, top) if arguments else FILE_NAME
            found = (
                parent / (name or "") for parent in folder.parents if parent.is_relative_to(top)
            )
            return next((str(path) for path in found if path.exists()), None)
        case nodes.Call(name="get_parent_terragrunt_dir"):
            above = (parent for parent in folder.parents if parent.is_relative_to(top))
            holders = (p for p in above if (p / FILE_NAME).exists() or (p / "root.hcl").exists())
            return next(map(str, holders), None)
    return None
