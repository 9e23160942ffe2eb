"""The units and nested stacks that a `terragrunt.stack.hcl` generates."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from hcl_cst import nodes
from tf_fix.terragrunt import STACK_FILE_NAME
from tf_fix.terragrunt.configuration import Configuration, Reader, why_unknown
from tf_fix.terragrunt.files import CannotFollow, Files, Generated, joined
from tf_fix.terragrunt.patterns import text_of
from tf_fix.terragrunt.sources import folder_of
from tf_fix.terragrunt.units import UnfollowedUnit
from tf_fix.values.model import Value, is_null

STACK_FOLDER = ".terragrunt-stack"
MOST_COMPONENTS = 2_000


class Stack:
    """One stack file, followed through every stack that it nests."""

    def __init__(self, files: Files, folder: Path) -> None:
        self.files, self.folder = files, folder
        self.units: list[Path] = []
        self.unfollowed: list[UnfollowedUnit] = []
        self.generated: dict[Path, Generated] = {}
        """The folders of its units and of its nested stacks."""
        self.with_autoinclude: set[Path] = set()
        self._components = 0
        self._expand(folder, [folder])

    def _expand(self, folder: Path, templates: Sequence[Path]) -> None:
        """`templates` are those of the stacks that lead here, so that a cycle ends."""
        try:
            stack = Reader(self.files, folder).configuration(folder / STACK_FILE_NAME)
            if self.files.exists(folder / "terragrunt.autoinclude.stack.hcl"):
                raise CannotFollow("terragrunt.autoinclude.stack.hcl is not supported")
            blocks = list(self._blocks(stack))
        except CannotFollow as error:
            self.unfollowed.append(UnfollowedUnit(folder, str(error)))
            return
        for block in blocks:
            self._components += 1
            if self._components > MOST_COMPONENTS:
                reason = f"it generates more than {MOST_COMPONENTS:,} units and stacks"
                if (too_many := UnfollowedUnit(self.folder, reason)) not in self.unfollowed:
                    self.unfollowed.append(too_many)
                return
            target = folder
            try:
                target = self._target(stack, block)
                self._generate(stack, block, target, templates)
            except CannotFollow as error:
                name = f'{block.type} "{"".join(block.labels)}"'
                self.unfollowed.append(UnfollowedUnit(target, f"{name}: {error}"))

    def _blocks(self, stack: Configuration) -> Iterator[nodes.Block]:
        included = (self.files.body(path) for path in stack.included_paths().values())
        for body in (stack.body, *included):
            yield from (block for block in body.blocks if block.type in ("unit", "stack"))

    def _target(self, stack: Configuration, block: nodes.Block) -> Path:
        given = stack.evaluator.argument(block.body, "path")
        if (path := text_of(given)) is None:
            raise CannotFollow(why_unknown("its path", given))
        flag = stack.evaluator.argument(block.body, "no_dot_terragrunt_stack")
        if flag is not None and text_of(flag) is None and not is_null(flag):
            raise CannotFollow(why_unknown("no_dot_terragrunt_stack", flag))
        base = stack.folder if text_of(flag) == "true" else stack.folder / STACK_FOLDER
        if not (target := joined(base, path)).is_relative_to(base):
            raise CannotFollow("its path leads out of the stack's folder")
        return target

    def _generate(
        self, stack: Configuration, block: nodes.Block, target: Path, templates: Sequence[Path]
    ) -> None:
        if target in self.generated:
            raise CannotFollow("another unit or stack has the same path")
        source = stack.evaluator.argument(block.body, "source")
        values = stack.evaluator.argument(block.body, "values")
        template = self._template(stack.folder, source)
        if template:
            generated = Generated(template, values)
        elif os.path.isdir(target):
            generated = Generated(target, values, text_of(source))
        else:
            raise CannotFollow(
                f"its source {text_of(source)} is remote:"
                " run `terragrunt stack generate`, or list it in the `sources` setting"
            )
        if block.type == "stack" and generated.template in templates:
            raise CannotFollow("its source leads back to a stack that holds it")
        self.generated[target] = generated
        self.files.generate(target, generated)
        if block.body.blocks_of("autoinclude"):
            self.with_autoinclude.add(target)
        if block.type == "unit":
            self.units.append(target)
        elif target in self.with_autoinclude:
            raise CannotFollow("`autoinclude` is not supported")
        else:
            self._expand(target, [*templates, generated.template])

    def _template(self, folder: Path, source: Value | None) -> Path | None:
        """None for a remote source."""
        template = None if source is None else folder_of(self.files, folder, source)
        if template is None:
            if text_of(source) is None:
                raise CannotFollow(why_unknown("its source", source))
            return None
        if not os.path.isdir(self.files.locate(template)):
            raise CannotFollow(f"its source {self.files.shown(template)} is not a folder")
        return template
