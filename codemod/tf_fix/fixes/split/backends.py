"""Where a new root keeps its state, which is never where the first one does."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hcl_cst import build, nodes
from tf_fix.fixes.proposal import Withheld
from tf_fix.fixes.split.edits import Edits
from tf_fix.fixes.split.paths import from_below, starts
from tf_fix.fixes.split.stages import Stage
from tf_fix.workspace.local_state import WORKSPACES_FOLDER
from tf_fix.workspace.modules import Module, literal_of

MARK = "FILL_IN"
"""No backend has a setting of this name, so `init` and `plan` stop at it."""

_REQUIRED = {
    "local": (),
    "s3": ("bucket", "key"),
    "gcs": ("bucket",),
    "azurerm": ("storage_account_name", "container_name", "key"),
    "remote": ("organization", "workspaces"),
    "cloud": ("organization", "workspaces"),
}
_FILE_SETTINGS = frozenset(
    {"credentials", "shared_credentials_file", "client_certificate_path", "custom_ca_bundle"}
)
_LOCAL_DEFAULTS = {"path": "terraform.tfstate", "workspace_dir": WORKSPACES_FOLDER}

Settings = Mapping[str, nodes.Expression]
Changed = dict[nodes.Expression | str, nodes.Expression]
"""New settings, by the value that each replaces or the name that it adds."""


class Backend(NamedTuple):
    kind: str
    block: nodes.Block | None
    module: Module

    @classmethod
    def of(cls, module: Module) -> Backend:
        if module.settings("encryption"):
            raise Withheld("the state is encrypted, and a new root needs keys of its own")
        # An override file comes last, and replaces the whole block.
        return [cls("local", None, module), *cls.all_of(module)][-1]

    @classmethod
    def all_of(cls, module: Module) -> Iterator[Backend]:
        """Those that are overridden too, since an override file is seldom committed."""
        for settings in module.of_kind("terraform"):
            for block in (*settings.blocks_of("backend", 1), *settings.blocks_of("cloud")):
                yield cls(block.labels[0] if block.labels else block.type, block, module)

    @property
    def _settings(self) -> Settings:
        return _settings_of(self.block) if self.block else {}

    @property
    def _selection(self) -> nodes.Block | None:
        return next(iter(self.block.body.blocks_of("workspaces")), None) if self.block else None

    @property
    def _selector(self) -> tuple[str, nodes.Expression] | None:
        """How HCP Terraform is told the workspace."""
        given = _settings_of(self._selection) if self._selection else {}
        return next(((k, given[k]) for k in ("name", "prefix", "tags") if k in given), None)

    @property
    def is_derived(self) -> bool:
        """Whether the source tells enough to work out a place for another state."""
        required = _REQUIRED.get(self.kind)
        if required is None or not self._settings.keys() >= set(required):
            return False
        return "workspaces" not in required or self._selector is not None

    @property
    def has_workspaces(self) -> bool:
        return self.kind != "http" and not (self._selector and self._selector[0] == "name")

    def workspace_suffix(self, stage: Stage) -> str:
        """An organization has one set of workspace names for all of its roots."""
        is_named = self.kind == "cloud" or (self._selector and self._selector[0] == "name")
        return f"-{stage.name}" if is_named and stage.number else ""

    def _own(self, stage: Stage) -> Changed:
        given = self._settings
        if self.kind in ("s3", "azurerm"):
            return {given["key"]: _suffixed(given["key"], stage, before_extension=True)}
        if self.kind == "gcs":
            if (prefix := given.get("prefix")) is None:
                return {"prefix": build.literal(stage.name)}
            joint = "" if str(literal_of(prefix)).endswith("/") or literal_of(prefix) == "" else "/"
            return {prefix: build.template_of([prefix, joint + stage.name])}
        if self._selector:
            name, value = self._selector
            if name == "prefix":
                return {value: build.template_of([f"{stage.name}-", value])}
            return {value: _retagged(value, stage) if name == "tags" else _suffixed(value, stage)}
        own: Changed = {}
        for name in _LOCAL_DEFAULTS.keys() & given.keys():
            # A path inside the root's folder is now one inside the new folder.
            text = literal_of(given[name])
            if not isinstance(text, str) or posixpath.normpath(text).startswith(("/", "..")):
                own[given[name]] = self._from_below(_suffixed(given[name], stage, True))
        return own

    def _from_below(self, path: nodes.Expression) -> nodes.Expression:
        return from_below(set(starts(path, self.module)), path)

    def _files(self) -> Changed:
        named = (value for name, value in self._settings.items() if name in _FILE_SETTINGS)
        plain = (value for value in named if str(literal_of(value))[:1] not in ("", "{"))
        return {value: self._from_below(value) for value in plain}

    def separate(self, stage: Stage, edits: Edits) -> None:
        """Point the copy of the backend block at a state of the stage's own."""
        if self.block is None:
            return
        if not self.is_derived:
            hint = f"Replace this line with a state of {stage.name}'s own. Never the first root's."
            edits.replace_block(self.block, _marked_block(self.block, hint))
            return
        for old, new in {**self._files(), **self._own(stage)}.items():
            if isinstance(old, str):
                edits.add(self.block, old, new)
            else:
                edits.put(old, new)

    def remote_state(self, name: str, source: Stage, reader: Stage) -> nodes.Block:
        """The data source by which one root reads the outputs of an earlier one."""
        lines = ["backend = kind"]
        if self.has_workspaces and self.kind != "cloud":
            lines.append("workspace = terraform.workspace")
        body = "".join(f"  {line}\n" for line in (*lines, "", "config = settings"))
        return build.block(
            f'data "terraform_remote_state" "name" {{\n{body}}}',
            name=name,
            kind=build.literal("remote" if self.kind == "cloud" else self.kind),
            settings=build.object_of(self._reading(source, reader).items(), multiline=True),
        )

    def _reading(self, source: Stage, reader: Stage) -> Settings:
        if not self.is_derived:
            owner = source.name if source.number else "the first root"
            hint = build.literal(f"Replace this line with the rest of the settings of {owner}.")
            return {**({} if source.number else self._settings), MARK: hint}
        changed = {**self._files(), **(self._own(source) if source.number else {})}
        settings = {name: changed.get(value, value) for name, value in self._settings.items()}
        settings |= {name: value for name, value in changed.items() if isinstance(name, str)}
        if self.kind == "local":
            for name, default in _LOCAL_DEFAULTS.items():
                path = settings.get(name) or build.literal(default)
                if not source.number:
                    settings[name] = self._from_below(path)
                elif self._settings.get(name) not in changed:
                    settings[name] = build.template_of([f"../{source.name}/", path])
        elif self._selector:
            name, value = self._selector
            value = changed.get(value, value)
            if name == "tags":
                own = build.literal(self.workspace_suffix(reader))
                first = build.expression("trimsuffix(terraform.workspace, own)", own=own)
                suffix = self.workspace_suffix(source)
                name, value = "name", build.template_of([first, suffix]) if suffix else first
            settings["workspaces"] = build.object_of([(name, value)])
        return settings


def _settings_of(block: nodes.Block) -> dict[str, nodes.Expression]:
    settings = {name: attribute.value for name, attribute in block.body.attributes.items()}
    for inner in block.body.blocks:
        settings[inner.type] = build.object_of(_settings_of(inner).items())
    return settings


def _marked_block(block: nodes.Block, hint: str) -> nodes.Block:
    """None of the old settings is kept, since any of them may be the one that names the state."""
    header = 'backend "kind"' if block.labels else "cloud"
    kind = block.labels[0] if block.labels else ""
    return build.block(f"{header} {{\n  {MARK} = hint\n}}", kind=kind, hint=build.literal(hint))


def _suffixed(
    value: nodes.Expression, stage: Stage, before_extension: bool = False
) -> nodes.Expression:
    text = literal_of(value)
    if not isinstance(text, str):
        return build.template_of([value, f"-{stage.name}"])
    stem, extension = posixpath.splitext(text.rstrip("/")) if before_extension else (text, "")
    return build.literal(f"{stem}-{stage.name}{extension}")


def _retagged(tags: nodes.Expression, stage: Stage) -> nodes.Expression:
    """Every tag changes, or the first root would count the new workspaces among its own."""
    if isinstance(tags, nodes.Tuple):
        values = list(tags.items)
    elif isinstance(tags, nodes.Object):
        values = [item.value for item in tags.items]
    else:
        raise Withheld("the tags of the cloud block are not written out")
    return build.substitute(tags, {value: _suffixed(value, stage) for value in values})
