"""The variables that `extra_arguments` pass to a plan or an apply."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from tf_fix.terragrunt.files import Files, joined
from tf_fix.terragrunt.inputs import KnownEntries, entries_of, merged
from tf_fix.terragrunt.patterns import pattern_of, text_of
from tf_fix.values.model import Known, Opaque, Value, is_null
from tf_fix.values.types import SEQUENCES

_OPTION = re.compile(r"--?(var-file|var)(?:=(.*))?", re.DOTALL)


def _items(value: Value | None) -> Sequence[Value]:
    if value is None or is_null(value):
        return ()
    return value.data if isinstance(value, Known) and value.kind in SEQUENCES else [Opaque()]


class ExtraArguments:
    def __init__(self, files: Files, unit: Path, module: Path, blocks: Iterable[Known]) -> None:
        self._files, self._unit, self._module = files, unit, module
        self.arguments: list[Path | tuple[str, str]] = []
        self.opaque_variables: set[str] = set()
        self.has_unknown_var_file = False
        self.environment = KnownEntries()
        for block in blocks:
            commands = list(map(text_of, _items(block.data.get("commands"))))
            if "plan" in commands or "apply" in commands:
                self._add(block)
            elif None in commands:
                self._add_perhaps(block)

    def _add(self, block: Known) -> None:
        self._add_arguments(_items(block.data.get("arguments")))
        for name in _items(block.data.get("required_var_files")):
            self._add_var_file(text_of(name))
        for name in _items(block.data.get("optional_var_files")):
            text = text_of(name)
            if text is None or self._files.exists(joined(self._unit, text)):
                self._add_var_file(text)
        variables = entries_of(block.data.get("env_vars"))
        self.environment = merged(self.environment, variables, deep=False)

    def _add_perhaps(self, block: Known) -> None:
        """For a block whose commands are not known."""
        trial = ExtraArguments(self._files, self._unit, self._module, [])
        trial._add(block)
        if trial.arguments or trial.opaque_variables or trial.has_unknown_var_file:
            self._add_var_file(None)
        names, is_complete = trial.environment
        variables = KnownEntries(dict.fromkeys(names, Opaque()), is_complete)
        self.environment = merged(self.environment, variables, deep=False)

    def _add_arguments(self, arguments: Sequence[Value]) -> None:
        remaining = iter(arguments)
        for argument in remaining:
            pattern = pattern_of(argument)
            if option := _OPTION.fullmatch(pattern):
                text = option[2]
                if text is None:
                    argument = next(remaining, Opaque())
                    text = pattern_of(argument)
                is_known = text_of(argument) is not None
                if option[1] == "var":
                    self._add_variable(text, is_known)
                else:
                    self._add_var_file(text if is_known else None)
            elif text_of(argument) is None and "=" not in pattern.partition("*")[0]:
                # Not even the option's name is known.
                self._add_var_file(None)

    def _add_variable(self, assignment: str, is_known: bool) -> None:
        name, _, text = assignment.partition("=")
        if is_known:
            self.arguments.append((name, text))
            self.opaque_variables.discard(name)
        elif "*" in name:
            self._add_var_file(None)
        else:
            self.arguments = [a for a in self.arguments if isinstance(a, Path) or a[0] != name]
            self.opaque_variables.add(name)

    def _add_var_file(self, name: str | None) -> None:
        if path := name and self._find(name):
            self.arguments.append(path)
        else:
            # It may set any variable, over whatever came before it.
            self.arguments, self.has_unknown_var_file = [], True

    def _find(self, name: str) -> Path | None:
        """The engine runs in a copy of the module, with the unit's own files copied over it."""
        climbs = os.path.normpath(name).startswith("..")
        for folder in [self._module] if climbs else [self._unit, self._module]:
            path = self._files.original(joined(folder, name))
            if self._files.exists(path) and self._files.is_inside(path):
                return path
        return None
