"""Relative paths in code that moves one folder down.

A path that is only opened is made to lead to the same file. One that reaches an argument keeps
its value, since another value would update or replace the resource.
"""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Set
from pathlib import Path
from typing import Literal, NamedTuple

from hcl_cst import build, nodes
from tf_fix.analysis.paths.file_settings import FileSetting, Form, file_settings
from tf_fix.analysis.paths.origins import ABSOLUTE, RELATIVE, heads_in, opens, start_of
from tf_fix.fixes.candidates import FixRejected
from tf_fix.workspace.modules import Module, literal_of
from tf_fix.workspace.references import Reference, address_of, references

FOLDERS = frozenset({"path.module", "path.root"})

_NAMES_A_PATH = re.compile(r"(^|_)(filename|files?|paths?|dir|directory|program|pattern)$")
# Arguments that are a path whatever they are given, by the type of their block.
_ALWAYS_PATHS = {
    "local_file": ("filename",),
    "local_sensitive_file": ("filename",),
    "archive_file": ("source_dir", "source_file"),
    "external": ("working_dir",),
    "local-exec": ("working_dir",),
    "remote-exec": ("script",),
    "file": ("source",),
}


class PathUse(NamedTuple):
    node: nodes.Expression
    use: Literal["opened", "stored"]
    form: Form = Form.PATH


def from_below(kinds: Set[str], node: nodes.Expression) -> nodes.Expression:
    """The same path as seen from a subfolder, given what it `starts` with."""
    if kinds <= {ABSOLUTE}:
        return node
    if address_of(node) in FOLDERS:
        return build.template_of([node, "/.."])
    if isinstance(node, nodes.Template) and not node.is_heredoc:
        if node.literal is not None:
            # A slash at the end stays, since a name may be put right after it.
            above_text = posixpath.join("..", node.literal.removeprefix("./"))
            return build.literal(above_text if node.literal else "..")
        head = node.parts[0]
        if isinstance(head, nodes.Interpolation) and address_of(head.expression) in FOLDERS:
            return build.substitute(node, {head.expression: from_below(kinds, head.expression)})
    above = build.template_of(["../", node])
    if kinds <= {RELATIVE}:
        return above
    template = 'can(regex("^[^/~]([^:]|$)", path)) ? above : path'
    return build.expression(template, path=node, above=above)


def setting_from_below(form: Form, kinds: Set[str], node: nodes.Expression) -> nodes.Expression:
    """As `from_below`, for a setting that may be a list or a file's contents."""
    if form is Form.PATH or kinds <= {ABSOLUTE}:
        return from_below(kinds, node)
    if form is Form.LIST:
        each = from_below(kinds, build.expression("file"))
        template = "paths == null ? null : [for file in paths : each]"
        return build.expression(template, paths=node, each=each)
    # The provider tells the two apart in the same way.
    template = "try(fileexists(above), false) ? above : given"
    return build.expression(template, above=build.template_of(["../", node]), given=node)


class PathFinder:
    """Finds the paths in the blocks of one module."""

    def __init__(self, module: Module, root: Path) -> None:
        self._module = module
        self._root = root
        self._carriers = dict.fromkeys(FOLDERS, True)

    def sites_in(self, top: nodes.Node) -> Iterator[PathUse]:
        yield from (PathUse(path, "opened") for path in _function_paths(top))
        if isinstance(top, nodes.Block) and top.type not in ("variable", "terraform"):
            yield from self._in_block(top, top)

    def _in_block(self, top: nodes.Block, block: nodes.Block) -> Iterator[PathUse]:
        is_run = block.type in ("provisioner", "connection")
        label = block.labels[0] if block.labels else ""
        for name, attribute in block.body.attributes.items():
            value = attribute.value
            if block.type == "module" and name == "source":
                continue
            if (is_run or block.type == "data") and name in _ALWAYS_PATHS.get(label, ()):
                yield PathUse(value, "opened")
            elif is_run and label in ("local-exec", "remote-exec") and name != "scripts":
                # A command still runs in the first root's folder, or on another machine.
                continue
            else:
                is_setting = top.type == "provider" and not name.endswith(("tags", "labels"))
                is_file = block.type == "data" and _NAMES_A_PATH.search(name)
                is_opened = is_run or is_setting or (is_file and not self._is_read(block, name))
                files = list(self._file_settings(top, name, value))
                yield from (PathUse(found.value, "opened", found.form) for found in files)
                settled = {node for found in files for node in found.value.walk()}
                for path in (path for path in self._paths_in(value) if path not in settled):
                    yield PathUse(
                        path, "opened" if is_opened and self._is_whole(path) else "stored"
                    )
        for inner in block.body.blocks:
            if inner.type != "lifecycle":
                yield from self._in_block(top, inner)

    def _file_settings(
        self, top: nodes.Block, name: str, value: nodes.Expression
    ) -> Iterator[FileSetting]:
        is_remote_state = top.type == "data" and top.labels[0] == "terraform_remote_state"
        if top.type == "provider" and not name.endswith(("tags", "labels")):
            yield from file_settings(name, value)
        elif is_remote_state and name == "config":
            yield from file_settings(name, value)
            kind = top.body.attributes.get("backend")
            if kind and literal_of(kind.value) == "local":
                yield from _state_paths(top, value)

    def _paths_in(self, value: nodes.Expression) -> Iterator[nodes.Expression]:
        yield from (found.node for found in _unopened(value) if self.carries(found.address))
        for node in value.items if isinstance(value, nodes.Tuple) else [value]:
            if isinstance(text := literal_of(node), str) and self._is_here(text):
                yield node

    def _is_whole(self, path: nodes.Expression) -> bool:
        """Whether it is a path, and not a text or a collection with one inside."""
        return literal_of(path) is not None or all(
            h.address in FOLDERS for h in heads_in(self._module, path)
        )

    def _is_here(self, text: str) -> bool:
        if start_of(text) == ABSOLUTE or "\0" in text or not re.search(r"\w[./]\w|\./\w", text):
            return False
        return os.path.exists(self._root / text)

    def carries(self, address: str) -> bool:
        if address not in self._carriers:
            self._carriers[address] = False
            kind, _, name = address.partition(".")
            if kind == "local" and name in self._module.locals:
                inner = _unopened(self._module.locals[name].value)
                self._carriers[address] = any(self.carries(found.address) for found in inner)
        return self._carriers[address]

    def _is_read(self, data: nodes.Block, name: str) -> bool:
        """Whether another block may read this argument of a data source."""
        address = ".".join(["data", *data.labels])
        files = (file for file in self._module.files if address in file.text)
        for reference in (r for f in files for r in references(f.tree) if r.address == address):
            if reference.inside(nodes.Attribute, "depends_on"):
                continue
            steps = (a for a in reversed(reference.ancestors) if not isinstance(a, nodes.Index))
            step = next(steps)
            if isinstance(step, nodes.Splat):
                reads = (n for n in step.each.walk() if isinstance(n, nodes.GetAttr))
                step = next((n for n in reads if isinstance(n.source, nodes.SplatItem)), step)
            if not isinstance(step, nodes.GetAttr) or step.name == name:
                return True
        return False


def _state_paths(data: nodes.Block, config: nodes.Expression) -> Iterator[FileSetting]:
    """Those by which a `terraform_remote_state` reads a local state."""
    items = config.items if isinstance(config, nodes.Object) else ()
    paths = [item.value for item in items if item.literal_key in ("path", "workspace_dir")]
    if not paths:
        address = ".".join(["data", *data.labels])
        raise FixRejected(f"the config of {address} does not spell out the path of its state")
    return (FileSetting(path, Form.PATH) for path in paths)


def _function_paths(top: nodes.Node) -> list[nodes.Expression]:
    calls = (node for node in top.walk() if isinstance(node, nodes.Call) and node.arguments)
    return [call.arguments[0] for call in calls if opens(call)]


def _unopened(value: nodes.Expression) -> list[Reference]:
    opened: set[nodes.Node] = set(_function_paths(value))
    return [r for r in references(value) if opened.isdisjoint((*r.ancestors, r.node))]
