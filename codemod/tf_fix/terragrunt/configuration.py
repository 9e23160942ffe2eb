"""One Terragrunt file, with what it includes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.terragrunt import STACK_FILE_NAME, VALUES_FILE_NAME
from tf_fix.terragrunt.evaluator import Budget, Evaluator
from tf_fix.terragrunt.files import CannotFollow, Files, joined
from tf_fix.terragrunt.functions import Caller, function_for
from tf_fix.terragrunt.inputs import KnownEntries, entries_of, merged
from tf_fix.terragrunt.patterns import text_of
from tf_fix.values.choices import options_of
from tf_fix.values.model import NULL, Known, Opaque, Value, is_null, string

_FILE_STEPS = 50
_NOT_WORKED_OUT = (
    "catalog",
    "dependencies",
    "dependency",
    "download_dir",
    "engine",
    "errors",
    "exclude",
    "feature",
    "iam_assume_role_duration",
    "iam_assume_role_session_name",
    "iam_role",
    "iam_web_identity_token",
    "prevent_destroy",
    "terragrunt_version_constraint",
)
"""What `read_terragrunt_config` and an exposed include also give."""


def why_unknown(what: str, value: Value | None) -> str:
    if value is None or isinstance(value, Known):
        return f"{what} is {'missing' if value is None else 'not a string'}"
    reasons = (option.unsupported for _, option in options_of(value) if isinstance(option, Opaque))
    if reason := next(filter(None, reasons), None):
        return f"{what} could not be evaluated: {reason}"
    return f"{what} depends on what is known only when Terragrunt runs, such as get_env()"


class Reader:
    """The files that one unit or stack reads. What they give may depend on which unit asks."""

    def __init__(self, files: Files, unit: Path) -> None:
        self.files, self.unit = files, unit
        self.budget = Budget()
        self._configurations: dict[Path, Configuration] = {}
        self._variables: dict[Path, Value] = {}

    def configuration(self, path: Path) -> Configuration:
        """Raises CannotFollow."""
        if path not in self._configurations:
            self.budget.require(_FILE_STEPS)
            self._configurations[path] = Configuration(self, path)
        return self._configurations[path]

    def evaluator(
        self, path: Path, folder: Path, includes: Callable[[], Mapping[str, Path]] = dict
    ) -> Evaluator:
        caller = Caller(self.files, folder, self.unit, includes, self._read, self.variables)
        return Evaluator(self.files, path, self.budget, partial(function_for, caller))

    def _read(self, path: Path) -> Value:
        if path.name == STACK_FILE_NAME:
            return Opaque()
        if path.name == VALUES_FILE_NAME:
            return self.values(path.parent) or Opaque()
        return self.configuration(path).as_value

    def variables(self, path: Path) -> Value:
        """The arguments of a file that has nothing else."""
        if path not in self._variables:
            body = self.files.body(path)
            self._variables[path] = self.evaluator(path, path.parent).arguments(body)
        return self._variables[path]

    def values(self, folder: Path) -> Value | None:
        generated = self.files.generated.get(folder)
        if generated and generated.values is not None and not is_null(generated.values):
            return generated.values
        path = folder / VALUES_FILE_NAME
        return self.variables(path) if self.files.exists(path) else None


class Include(NamedTuple):
    configuration: Configuration
    merge_strategy: str


class Configuration:
    def __init__(self, reader: Reader, path: Path, child: Configuration | None = None) -> None:
        """`child` is the file that includes this one. Raises CannotFollow."""
        self.reader, self.path = reader, path
        self.folder: Path = child.folder if child else path.parent
        self._is_included = child is not None
        self.body = reader.files.body(path)
        self.evaluator = reader.evaluator(path, self.folder, self.included_paths)
        self.locals = self.evaluator.arguments(*(b.body for b in self.body.blocks_of("locals")))
        # Mock outputs and the defaults of flags are not what gets deployed.
        names = self.evaluator.names
        names.update(local=self.locals, dependency=Opaque(), feature=Opaque())
        names["include"] = self._exposed()
        if (values := reader.values(path.parent)) is not None:
            names["values"] = values
        elif not child and path.parent not in reader.files.generated:
            # A stack in another repository may give it some.
            names["values"] = Opaque()

    @cached_property
    def _include_blocks(self) -> dict[str, nodes.Body]:
        """By label, which is empty for a bare `include`."""
        blocks = self.body.blocks_of("include")
        if self.body.is_json and not any("path" in block.body.attributes for block in blocks):
            blocks = self.body.blocks_of("include", 1)
        return {"".join(block.labels): block.body for block in blocks}

    def included_paths(self) -> dict[str, Path]:
        if self._is_included:
            return {"": self.path}
        return {label: self._included_path(label) for label in self._include_blocks}

    def _included_path(self, label: str) -> Path:
        given = self.evaluator.argument(self._include_blocks[label], "path")
        if (text := text_of(given)) is None:
            raise CannotFollow(why_unknown("the path of an include", given))
        return joined(self.folder, text)

    @cached_property
    def includes(self) -> dict[str, Include]:
        """Raises CannotFollow."""
        if self._is_included and self._include_blocks:
            raise CannotFollow(f"{self.path.name} is included, so it cannot include another file")
        return {label: self._include(label) for label in self._include_blocks}

    def _include(self, label: str) -> Include:
        given = self.evaluator.argument(self._include_blocks[label], "merge_strategy")
        strategy = "shallow" if given is None or is_null(given) else text_of(given)
        if strategy not in ("shallow", "deep", "no_merge"):
            raise CannotFollow("a merge_strategy is not shallow, deep or no_merge")
        return Include(Configuration(self.reader, self._included_path(label), self), strategy)

    def _exposed(self) -> Value:
        def included(label: str) -> Value:
            return self.includes[label].configuration.as_value

        def part(name: str) -> Value:
            found: Value = self.includes[""].configuration.as_value.data.get(name, NULL)
            return found

        if list(self._include_blocks) == [""]:
            names = (*self._parts, "terraform", "remote_state")
            return self.evaluator.record({name: partial(part, name) for name in names})
        labels = self._include_blocks
        return self.evaluator.record({label: partial(included, label) for label in labels})

    @cached_property
    def layers(self) -> Sequence[Configuration]:
        """The files that are merged, each winning over those before it."""
        parents = (
            i.configuration for i in self.includes.values() if i.merge_strategy != "no_merge"
        )
        return [*(layer for parent in parents for layer in parent.layers), self]

    def _last(self, find: Callable[[Configuration], Value | None]) -> Value | None:
        found = map(find, reversed(self.layers))
        return next((value for value in found if value is not None and not is_null(value)), None)

    def setting(self, name: str) -> Value | None:
        return self._last(lambda layer: layer.evaluator.argument(layer.body, name))

    def own_source(self) -> Value | None:
        for block in self.body.blocks_of("terraform"):
            return self.evaluator.argument(block.body, "source")
        return None

    def source(self) -> Value | None:
        return self._last(Configuration.own_source)

    @cached_property
    def inputs(self) -> KnownEntries:
        entries = entries_of(self.evaluator.argument(self.body, "inputs"))
        for parent, strategy in reversed(self.includes.values()):
            if strategy != "no_merge":
                entries = merged(parent.inputs, entries, deep=strategy == "deep")
        return entries

    def extra_arguments(self) -> dict[str, Known]:
        return {
            "".join(block.labels): layer.evaluator.arguments(block.body)
            for layer in self.layers
            for terraform in layer.body.blocks_of("terraform")
            for block in terraform.body.blocks_of("extra_arguments", 1)
        }

    def generate(self) -> KnownEntries:
        """By label. Like `remote_state`, it may be written as an argument."""
        entries = KnownEntries()
        for layer in self.layers:
            own = entries_of(layer.evaluator.argument(layer.body, "generate"))
            if "generate" not in layer.body.attributes:
                blocks = layer.body.blocks_of("generate")
                own = KnownEntries(
                    {"".join(b.labels): layer.evaluator.arguments(b.body) for b in blocks}
                )
            entries = merged(entries, own, deep=False)
        return entries

    def _own_remote_state(self) -> Value | None:
        for block in self.body.blocks_of("remote_state"):
            return self.evaluator.arguments(block.body)
        return self.evaluator.argument(self.body, "remote_state")

    def remote_state(self) -> Value | None:
        return self._last(Configuration._own_remote_state)

    @property
    def _parts(self) -> dict[str, Callable[[], Value]]:
        def setting(name: str) -> Value:
            return self.setting(name) or string("")

        def inputs() -> Value:
            is_set = any("inputs" in layer.body.attributes for layer in self.layers)
            return self.inputs.as_value() if is_set else NULL

        return {
            **dict.fromkeys(_NOT_WORKED_OUT, Opaque),
            "locals": lambda: self.locals if self.locals.data else NULL,
            "inputs": inputs,
            "generate": lambda: self.generate().as_value(),
            "terraform_binary": partial(setting, "terraform_binary"),
            "terraform_version_constraint": partial(setting, "terraform_version_constraint"),
        }

    @cached_property
    def as_value(self) -> Known:
        """What `read_terragrunt_config` and an exposed include give."""
        parts = self._parts
        if any(layer.body.blocks_of("terraform") for layer in self.layers):
            parts["terraform"] = lambda: KnownEntries(
                {"source": self.source() or NULL}, False
            ).as_value()
        if any(layer.has("remote_state") for layer in self.layers):
            parts["remote_state"] = lambda: self.remote_state() or NULL
        return self.evaluator.record(parts)

    def has(self, name: str) -> bool:
        return name in self.body.attributes or bool(self.body.blocks_of(name))
