"""Cutting a copy of a root module off from its backend."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hcl_cst import nodes
from hcl_cst.json.syntax import JsonBlock
from tf_fix.workspace.sources import SourceFile

_STATE_BLOCKS = {"backend": 1, "cloud": 0, "state_store": 1, "encryption": 0}


def without_backends(file: SourceFile) -> str:
    """Every line stays where it was, so that the engine's errors lead to the right block."""
    blanked = file.text
    for block in sorted(_state_blocks(file), key=lambda found: -found.start):
        if isinstance(block, JsonBlock):
            # Terraform takes a member of this name for a comment.
            key = block.members[0].key
            width = key.end - key.start
            blanked = blanked[: key.start] + '"//"'.ljust(width) + blanked[key.end :]
        else:
            spaces = re.sub(r"[^\r\n]", " ", blanked[block.start : block.end])
            blanked = blanked[: block.start] + spaces + blanked[block.end :]
    return blanked


def _state_blocks(file: SourceFile) -> Iterator[nodes.Block]:
    for settings in file.tree.body.blocks_of("terraform"):
        for name, labels in _STATE_BLOCKS.items():
            yield from settings.body.blocks_of(name, labels)
