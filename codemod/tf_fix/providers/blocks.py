"""Which nested blocks a provider fills in where none is written. Schemas do not say."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from tf_fix.providers.facts import FOLDER
from tf_fix.providers.schema import BlockSchema
from tf_fix.values.versions import Version

SUFFIX = ".blocks"
_EXAMINED_MAJOR = {"aws": 6, "azurerm": 4, "google": 7}


class Filling(NamedTuple):
    is_possible: bool
    is_sure: bool = False


@cache
def examined_blocks(provider: str) -> Mapping[str, list[str]]:
    """By resource, the names of its computed blocks, and after `-`, of some that are not."""
    if provider not in _EXAMINED_MAJOR:
        return {}
    with open(os.path.join(FOLDER, provider + SUFFIX), encoding="utf-8") as file:
        rows = (line.split() for line in file if not line.startswith("#"))
        return {type_: names for type_, *names in rows}


def filling_of(type_: str, schema: BlockSchema, name: str, version: Version) -> Filling:
    """For a block directly in a managed resource."""
    provider = type_.partition("_")[0]
    examined = examined_blocks(provider).get(type_, ())
    if name in examined:
        return Filling(True, version[0] >= _EXAMINED_MAJOR[provider])
    # The plugin framework has no computed blocks.
    if f"-{name}" in examined or not schema.is_from_older_sdk:
        return Filling(False)
    inner = schema.blocks[name].schema.attributes.values()
    return Filling(any(attribute.computed for attribute in inner))
