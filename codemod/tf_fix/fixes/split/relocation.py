"""Keeping code the same in a new root, whose folder and workspace are not the old ones."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from functools import partial

from hcl_cst import build, nodes
from tf_fix.fixes.proposal import Withheld
from tf_fix.fixes.split.edits import Edits
from tf_fix.fixes.split.graph import Item, Piece
from tf_fix.fixes.split.paths import FOLDERS, RELATIVE, PathFinder, from_below, starts
from tf_fix.fixes.split.stages import Layout, Stage
from tf_fix.workspace.deployments import CallPath
from tf_fix.workspace.modules import literal_of
from tf_fix.workspace.references import references
from tf_fix.workspace.workspace import is_local

WORKSPACE = ("terraform.workspace", "tofu.workspace")


class Relocation:
    def __init__(self, layout: Layout, stage: Stage, workspace_suffix: str) -> None:
        """`workspace_suffix` is what the new root's workspaces have after the first one's names."""
        self._layout = layout
        self._graph = layout.graph
        self._stage = stage
        self._suffix = workspace_suffix
        self._finder = PathFinder(self._graph.module, layout.first.folder, FOLDERS)
        self.kept: list[str] = []
        """The places where a path keeps its value, and so leads somewhere else."""
        self.altered: dict[str, str] = {}
        """For each module call, a place inside it where an argument cannot keep its value."""

    def adjust(self, edits: Edits) -> None:
        for item in self._layout.items_of(self._stage):
            inputs = self._opened_inputs(item) if item.kind == "module" else set()
            self._keep_built_ins(item, edits)
            for piece in item.pieces:
                self._keep_paths(piece, inputs, edits)
                self._keep_folders(piece, edits)

    def _keep_built_ins(self, item: Item, edits: Edits) -> None:
        for reference in item.references:
            if reference.address == "path.cwd":
                edits.put(reference.node, build.expression('abspath("${path.root}/..")'))
            elif reference.address in WORKSPACE and self._suffix:
                suffix = build.literal(self._suffix)
                edits.put(reference.node, build.call("trimsuffix", reference.node, suffix))

    def _keep_paths(self, piece: Piece, inputs: set[str], edits: Edits) -> None:
        for site in dict.fromkeys(self._finder.sites_in(piece.node, inputs)):
            if site.use == "opened":
                kinds = set(starts(site.node, self._graph.module))
                edits.change(site.node, partial(from_below, kinds))
            else:
                self.kept.append(piece.place(site.node))

    def _keep_folders(self, piece: Piece, edits: Edits) -> None:
        block = piece.block
        if block.type == "module" and (source := block.body.attributes.get("source")):
            if isinstance(text := literal_of(source.value), str) and is_local(text):
                above = posixpath.normpath("../" + text.replace("\\", "/"))
                edits.put(source.value, build.literal(above + "/" * (above == "..")))
            elif text is None:
                raise Withheld(f"the source at {piece.place(source)} is not a plain string")
        for inner in block.body.blocks_of("provisioner", 1):
            if inner.labels == ("local-exec",) and "working_dir" not in inner.body.attributes:
                edits.add(inner, "working_dir", build.expression('"${path.module}/.."'))

    def _opened_inputs(self, call: Item) -> set[str]:
        paths = self._graph.modules_under(call.address)
        return self._inputs_of(paths[0], paths) if paths else set()

    def _inputs_of(self, path: CallPath, tree: list[CallPath]) -> set[str]:
        """The inputs that a module opens. Raises Withheld if it cannot work from elsewhere."""
        module, call = path.module, path.calls[0].address
        below = {
            inner.calls[-1].block: self._inputs_of(inner, tree)
            for inner in tree
            if inner.calls[:-1] == path.calls
        }

        def sites(carriers: set[str], use: str) -> Iterator[tuple[str, nodes.Expression]]:
            finder = PathFinder(module, self._layout.first.folder, carriers)
            for file in module.files:
                for block in file.tree.body.blocks:
                    for site in finder.sites_in(block, below.get(block, set())):
                        if site.use == use:
                            yield f"{file.path.name}:{file.position(site.node.start)[0]}", site.node

        inputs = set()
        for place, node in sites(set(), "opened"):
            kinds = set(starts(node, module))
            if kinds & {RELATIVE, "path.root"}:
                raise Withheld(f"{call} opens a path relative to the root, in its {place}")
            inputs |= {kind.removeprefix("var.") for kind in kinds if kind.startswith("var.")}
        for name in inputs - path.calls[-1].attributes.keys():
            variable = module.declarations.get(f"var.{name}")
            default = variable and variable.argument("default")
            if default and RELATIVE in starts(default, module):
                raise Withheld(f"{call} opens the default of its {name}, relative to the root")
        changing = {"path.cwd", *(WORKSPACE if self._suffix else ())}
        for file in module.files:
            if used := changing.intersection(found.address for found in references(file.tree)):
                raise Withheld(f"{call} reads {min(used)}, which would change")
        # An installed module lies at the same relative path under every root.
        carriers = {f"var.{name}" for name in inputs} | (
            {"path.module"} if path.editable else set()
        )
        for place, node in sites(carriers, "stored"):
            if literal_of(node) is None:
                self.altered.setdefault(call, place)
        return inputs
