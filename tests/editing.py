"""An EditSet with the one file that it edits."""

from functools import partial
from pathlib import Path

from hcl_cst import blocks
from tf_fix.fixes.edit_set import EditSet
from tf_fix.workspace.sources import SourceFile


class Editing(EditSet):
    def __init__(self, text, name="main.tf"):
        super().__init__()
        self.file = SourceFile(Path(name), text)
        self.blocks = self.file.tree.body.blocks

    def add_block(self, block):
        self.change(self.file.tree, partial(blocks.with_block, block=block))

    def set_nested(self, block, type, name, value):
        change = partial(blocks.with_argument, name=name, value=value)
        self.change(block, partial(blocks.with_nested, type=type, change=change))

    def rename(self, attribute, name):
        self.change(attribute, lambda found: found.with_changes(name=name))

    def apply(self):
        return self.text(self.file)
