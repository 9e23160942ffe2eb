"""Reading a state file, or the output of `show -json`.

State holds secrets, so no message here quotes it, and only addresses ever leave this package.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from hcl_cst import ParseError, parse_expression
from tf_fix.workspace.addresses import Address, Step, parse_address
from tf_fix.workspace.sources import SourceError

SHORTEST_ID = 8
"""An id or a secret that is shorter turns up in keys by chance."""


class Stored(NamedTuple):
    attributes: Mapping[str, Any]
    sensitive: frozenset[str]

    def __repr__(self) -> str:
        return "Stored(...)"


class State(NamedTuple):
    instances: Mapping[Address, Stored]
    exists: bool = True
    """False for the nothing that `state pull` prints in an unused workspace."""
    text: str = ""
    """As it was given, for the engine to plan against."""
    lineage: str | None = None

    def __repr__(self) -> str:
        return "State(...)"

    @property
    def managed(self) -> list[Address]:
        return [a for a in self.instances if not a[-1].block.startswith("data.")]

    def is_snapshot_of(self, other: State) -> bool:
        """Whether both are of one deployment. A copied state keeps its lineage, but not its ids."""
        if not self.lineage or self.lineage != other.lineage:
            return self.text == other.text
        ours, theirs = self.ids, other.ids
        return not (ours and theirs) or 2 * len(ours & theirs) > min(len(ours), len(theirs))

    @property
    def ids(self) -> set[str]:
        found = (self.instances[address].attributes.get("id") for address in self.managed)
        return {text for text in found if isinstance(text, str) and len(text) >= SHORTEST_ID}

    def reveals_secret(self, address: Address) -> bool:
        """Whether a key in an address holds a string that is sensitive anywhere in the state."""
        keys = [step.key for step in address if isinstance(step.key, str)]
        values = (s.attributes.get(name) for s in self.instances.values() for name in s.sensitive)
        secrets = (v for v in values if isinstance(v, str) and len(v) >= SHORTEST_ID)
        return any(secret in key for secret in secrets for key in keys)


def read_state(path: Path) -> State:
    try:
        data = path.read_bytes()
        # As `json.loads` does with bytes. Windows PowerShell's `>` writes UTF-16.
        return parse_state(path, data.decode(json.detect_encoding(data)))
    except OSError as error:
        raise SourceError(path, f"cannot read the state: {error.strerror}") from error
    except UnicodeDecodeError:
        raise SourceError(path, "the state is binary, or neither UTF-8 nor UTF-16") from None


def parse_state(path: Path, text: str) -> State:
    """`path` is for messages."""
    if "\0" in text:
        raise SourceError(path, "the state is binary: is it encrypted?")
    if not text.strip():
        return State({}, exists=False)
    try:
        data = json.loads(text, parse_float=Decimal)
    except json.JSONDecodeError as error:
        problem = "the state is not valid JSON: is it truncated?"
        if error.msg == "Extra data":
            problem = "other text follows the state's JSON: save only what `state pull` prints"
        elif not text.lstrip().startswith("{"):
            problem = "the state is not valid JSON: save only what `state pull` prints"
        raise SourceError(path, problem, error.lineno, error.colno) from None
    except (RecursionError, ValueError):
        raise SourceError(path, "the state nests too deeply, or has too long a number") from None
    try:
        if "encrypted_data" in data:
            raise SourceError(path, "the state is encrypted: pass the output of `state pull`")
        if data.get("version") == 4:
            return State(
                dict(_from_state_file(data["resources"])), text=text, lineage=data.get("lineage")
            )
        if "format_version" in data and "planned_values" not in data:
            root = data.get("values", {}).get("root_module", {})
            return State(dict(_from_show(root)), "values" in data, text)
    except (AttributeError, KeyError, TypeError, IndexError, ParseError):
        pass
    raise SourceError(path, "it is neither a state file of version 4 nor `show -json` of one")


def _address(module: str | None, resource: Mapping[str, Any], key: str | int | None) -> Address:
    prefix = "data." if resource["mode"] == "data" else ""
    outer = parse_address(parse_expression(module)) if module else ()
    return (*outer, Step(f"{prefix}{resource['type']}.{resource['name']}", key))


def _from_state_file(resources: list[Any]) -> Iterator[tuple[Address, Stored]]:
    for resource in resources:
        for instance in resource["instances"]:
            if not instance.get("deposed"):
                paths = instance.get("sensitive_attributes") or ()
                sensitive = frozenset(path[0]["value"] for path in paths)
                attributes = {k: _untyped(v) for k, v in instance.get("attributes", {}).items()}
                address = _address(resource.get("module"), resource, instance.get("index_key"))
                yield address, Stored(attributes, sensitive)


def _untyped(data: Any) -> Any:
    """An attribute that may have any type is stored together with the one that it has."""
    return data["value"] if isinstance(data, dict) and data.keys() == {"value", "type"} else data


def _from_show(module: Mapping[str, Any]) -> Iterator[tuple[Address, Stored]]:
    for resource in module.get("resources", ()):
        if not resource.get("deposed_key"):
            marks = resource.get("sensitive_values") or {}
            sensitive = frozenset(name for name, mark in marks.items() if _any_true(mark))
            address = _address(module.get("address"), resource, resource.get("index"))
            yield address, Stored(resource.get("values") or {}, sensitive)
    for child in module.get("child_modules", ()):
        yield from _from_show(child)


def _any_true(marks: Any) -> bool:
    if isinstance(marks, dict | list):
        return any(map(_any_true, marks.values() if isinstance(marks, dict) else marks))
    return marks is True
