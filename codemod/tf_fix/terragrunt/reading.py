"""Terragrunt units, as far as they can be read without running Terragrunt."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.terragrunt import FILE_NAME
from tf_fix.terragrunt.units import UnfollowedUnit, Unit, UnitSettings
from tf_fix.workspace.references import references
from tf_fix.workspace.sources import SourceError
from tf_fix.workspace.workspace import Workspace, is_configuration


def read_units(
    workspace: Workspace, files: Sequence[Path], top: Path
) -> Iterator[Unit | UnfollowedUnit | SourceError]:
    """`files` are all the unit and stack files below `top`."""
    for path in files:
        try:
            if path.name == FILE_NAME and (unit := read_unit(workspace, path.parent, top)):
                yield unit
        except SourceError as error:
            yield error


class _Layer(NamedTuple):
    """A unit's own file, or one that it includes. Paths in either start from the unit."""

    body: nodes.Body
    unit: Path
    top: Path
    included_from: Path | None = None
    """The folder of an included file."""

    def argument(self, block: str, name: str) -> nodes.Expression | None:
        found = (b.body.attributes.get(name) for b in self.body.blocks_of(block))
        return next((attribute.value for attribute in found if attribute), None)


def read_unit(workspace: Workspace, folder: Path, top: Path) -> Unit | None:
    """None when it deploys nothing that is here. Raises SourceError."""
    own = _Layer(_read(workspace, folder / FILE_NAME), folder, top)
    layers = [*_included(workspace, own), own]
    sources = [
        (given, layer) for layer in layers if (given := layer.argument("terraform", "source"))
    ]
    if sources:
        source = _source_folder(workspace, *sources[-1])
    else:
        source = folder if any(map(is_configuration, workspace.names_in(folder))) else None
    if source is None or not source.is_dir():
        return None
    inputs = own.body.attributes.get("inputs")
    items = inputs.value.items if inputs and isinstance(inputs.value, nodes.Object) else ()
    literal = {i.literal_key: i.value for i in items if i.literal_key and _is_literal(i.value)}
    return Unit(folder, source, lambda: UnitSettings(literal, True))


def _read(workspace: Workspace, path: Path) -> nodes.Body:
    file = workspace.file(path)
    file.parse_fully()
    return file.tree.body


def _included(workspace: Workspace, own: _Layer) -> Iterator[_Layer]:
    for block in own.body.blocks_of("include"):
        given = block.body.attributes.get("path")
        text = given and _path_text(given.value, own)
        path = Path(os.path.realpath(own.unit / text)) if text else None
        if path and path.is_relative_to(own.top) and path.is_file():
            yield own._replace(body=_read(workspace, path), included_from=path.parent)


def _is_literal(node: nodes.Expression) -> bool:
    return not references(node) and not any(isinstance(n, nodes.Call) for n in node.walk())


def _source_folder(workspace: Workspace, node: nodes.Expression, layer: _Layer) -> Path | None:
    text = _path_text(node, layer)
    if text is None:
        return None
    if mapped := workspace.local_target(layer.unit, text):
        return mapped
    return None if ":" in text else Path(os.path.realpath(layer.unit / text))


def _path_text(
    node: nodes.Node, layer: _Layer, locals_: frozenset[str] = frozenset()
) -> str | None:
    """`locals_` are those that are being read, so that a cycle ends."""
    folder, top = layer.unit, layer.top
    above = [parent for parent in folder.parents if parent.is_relative_to(top)]
    match node:
        case nodes.Text(value=text):
            return text
        case nodes.Interpolation(expression=inner):
            return _path_text(inner, layer, locals_)
        case nodes.Template(parts=parts):
            texts = [_path_text(part, layer, locals_) for part in parts]
            return None if None in texts else "".join(filter(None, texts))
        case nodes.GetAttr(source=nodes.Name(name="local"), name=local) if local not in locals_:
            value = layer.argument("locals", local)
            return _path_text(value, layer, locals_ | {local}) if value else None
        case nodes.Call(name="get_repo_root" | "get_path_to_repo_root"):
            return str(top)
        case nodes.Call(name="get_terragrunt_dir" | "get_original_terragrunt_dir"):
            return str(folder)
        case nodes.Call(name="dirname", arguments=[inner]):
            path = _path_text(inner, layer, locals_)
            return path and os.path.dirname(path)
        case nodes.Call(name="find_in_parent_folders", arguments=arguments):
            name = _path_text(arguments[0], layer, locals_) if arguments else FILE_NAME
            found = (parent / (name or "") for parent in above)
            return next((str(path) for path in found if path.exists()), None)
        case nodes.Call(name="get_parent_terragrunt_dir" | "path_relative_from_include"):
            holders = (p for p in above if (p / FILE_NAME).exists() or (p / "root.hcl").exists())
            return next(map(str, [layer.included_from] if layer.included_from else holders), None)
    return None
