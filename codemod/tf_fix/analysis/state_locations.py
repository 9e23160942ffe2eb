"""Whether the state that a data source reads may be that of a given root."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.analysis.flow import Frame, Part
from tf_fix.analysis.paths.spellings import ANYTHING, Spellings, absolute, may_be_equal
from tf_fix.workspace.backends import backend_kind, backend_of, missing_arguments
from tf_fix.workspace.local_state import DEFAULT_STATE, WORKSPACES_FOLDER
from tf_fix.workspace.modules import Declaration, Module, literal_of

_KINDS = ("local", "s3", "gcs", "azurerm", "remote")
_ALIASES = {"cloud": "remote", "azure": "azurerm", "_local": "local"}

Setting = Callable[[str], set[str]]
"""The spellings of a backend's setting, by its name. None at all if it is not given."""


class StateLocation(NamedTuple):
    kind: str
    names: tuple[str, ...] = ()
    """What picks one state, from the outside in. With none, it may be any of this kind."""

    def may_be(self, other: StateLocation) -> bool:
        return all(map(may_be_equal, (self.kind, *self.names), (other.kind, *other.names)))

    @property
    def is_exact(self) -> bool:
        return bool(self.names) and not any(ANYTHING in name for name in self.names)


_OTHER = StateLocation("another kind")


def places_of_root(module: Module, is_overridden: bool) -> set[StateLocation]:
    """Of all its workspaces."""
    backend, root = backend_of(module), module.folder
    if backend is None and not any((root / n).exists() for n in (DEFAULT_STATE, WORKSPACES_FOLDER)):
        # A pipeline may add a backend, and HCP Terraform needs none.
        elsewhere = (StateLocation(kind) for kind in _KINDS if kind != "local")
        return {*_places("local", lambda _: set(), {"default", ANYTHING}, root), *elsewhere, _OTHER}
    missing = missing_arguments(backend) if backend else []
    blocks = [backend, *backend.body.blocks_of("workspaces")] if backend else []
    given = {name: found.value for b in blocks for name, found in b.body.attributes.items()}

    def setting(name: str) -> set[str]:
        if is_overridden:
            return {ANYTHING}
        if name not in given:
            return {ANYTHING} if missing else set()
        text = literal_of(given[name])
        return {text if isinstance(text, str) and name not in missing else ANYTHING}

    return set(_places(backend_kind(backend), setting, {"default", ANYTHING}, root))


def places_read(data: Declaration, frame: Frame, root: Path) -> set[StateLocation]:
    """By a `terraform_remote_state` or a `tfe_outputs`, for any values of the variables."""
    spellings = Spellings(root)

    def spelled(node: nodes.Expression | None, *steps: str) -> set[str]:
        return spellings.of(Part(node, frame, steps)) if node else set()

    def argument(name: str) -> set[str]:
        return spelled(data.argument("workspace" if name == "name" else name))

    if data.block.labels[0] == "tfe_outputs":
        return set(_places("remote", argument, {"default"}, root))
    workspaces = {name or "default" for name in argument("workspace")} or {"default"}
    places: set[StateLocation] = set()
    for kind in argument("backend") or {ANYTHING}:

        def setting(name: str, kind: str = kind) -> set[str]:
            is_nested = kind in ("remote", "cloud") and name in ("name", "prefix")
            steps = ("workspaces", name) if is_nested else (name,)
            return spelled(data.argument("config"), *steps)

        places.update(_places(kind, setting, workspaces, root))
    return places


def _places(
    kind: str, setting: Setting, workspaces: set[str], root: Path
) -> Iterator[StateLocation]:
    def given(name: str, default: str = ANYTHING) -> set[str]:
        return {text or default for text in setting(name)} or {default}

    def joined(*pieces: set[str] | str) -> set[str]:
        return set(map("".join, product(*({p} if isinstance(p, str) else p for p in pieces))))

    def by_workspace(default: set[str], named: set[str]) -> set[str]:
        may_be_default = any(may_be_equal(name, "default") for name in workspaces)
        return default | named if may_be_default else named

    kind, others = _ALIASES.get(kind, kind), workspaces - {"default"}
    if kind == "local":
        named = joined(given("workspace_dir", WORKSPACES_FOLDER), "/", others, "/", DEFAULT_STATE)
        names = [{absolute(p, root) for p in by_workspace(given("path", DEFAULT_STATE), named)}]
    elif kind == "s3":
        named = joined(given("workspace_key_prefix", "env:"), "/", others, "/", given("key"))
        names = [given("bucket"), by_workspace(given("key"), named)]
    elif kind == "azurerm":
        keys = by_workspace(given("key"), joined(given("key"), "env:", others))
        names = [given("storage_account_name"), given("container_name"), keys]
    elif kind == "gcs":
        names = [given("bucket"), {prefix.strip("/") for prefix in given("prefix", "")}]
    elif kind == "remote":
        named = setting("name") - {""} | joined(setting("prefix") - {""}, ANYTHING)
        names = [given("organization"), named or {ANYTHING}]
        names = [{name.lower() for name in choices} for choices in names]
    else:
        # One address or connection string can be spelled in many ways.
        yield StateLocation(ANYTHING) if ANYTHING in kind else _OTHER
        return
    yield from (StateLocation(kind, found) for found in product(*names))
