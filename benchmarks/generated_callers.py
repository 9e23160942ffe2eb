"""Calls of a module that each pass a new resource's id to one input, or to one part of it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import hcl_cst
from hcl_cst import nodes

# Like the ids of the cloud providers, and unlike that of terraform_data, it may be null until apply.
RESOURCE = 'resource "null_resource" "new" {}\n'
NEW_ID = "null_resource.new.id"
_NAMES_FILES = re.compile(r"factories_config|_(?:file|path)s?\b")
_MADE_BY_APPLY = re.compile(
    r"(?:^|_)(?:id|arn|name|cidr|block|policy|policie|json|key|subnet|bucket|role|group|target"
    r"|document|url|domain|user|tag|principal|identifier|value|ip|address|email|member|link"
    r"|network|subnetwork|project|account|record|secret|folder|owner|admin|reader|writer|viewer"
    r"|invoker|topic|queue|zone_id|instance|endpoint|certificate|password)(?:s|es)?$"
)
_WRITTEN_STRING = re.compile(r'(?m)^ +(\w+) += ("[\w./:@-]+")$')
_TYPICAL = {
    r"cidr|range$": '"10.0.0.0/24"',
    r"arn$": '"arn:aws:iam::123456789012:role/sample"',
    r"policy$|json$": '"{}"',
    r"member$": '"user:sample@example.com"',
}
_FORMS = {
    r"domain(?:_name)?s?$": '"${%s}.example.com"',
    r"names?$": '"sample-${%s}"',
    r"(?:member|invoker)s?$": '"serviceAccount:${%s}"',
}
_SAMPLES = {"number": "1", "bool": "true", "any": "{}", "map": "{}"}
_TURNS_ON = re.compile(r"^(?:create|enable|attach|use)_|_enabled$")
_VAGUE_WORDS = {"create", "enable", "enabled", "use", "name", "id", "ids", "arn", "arns"}


class Case(NamedTuple):
    name: str
    """The path to the string that gets the id, such as `rules.source`."""
    arguments: Mapping[str, str]

    @property
    def input(self) -> str:
        return self.name.partition(".")[0]


def _parts(type_: nodes.Node | None) -> tuple[str, nodes.Node | None]:
    if isinstance(type_, nodes.Call):
        return type_.name, type_.arguments[0]
    return type_.text.strip() if type_ else "any", None


def _type_by_default(name: str, default: str | None) -> nodes.Node | None:
    """For an input that declares none."""
    if default is None or default == "null":
        default = "[]" if name.endswith("s") else '""'
    text = {'"': "string", "[": "list(string)"}.get(default[0])
    return hcl_cst.parse_expression(text) if text else None


def _attributes(inner: nodes.Node | None) -> dict[str, nodes.Node]:
    items = inner.items if isinstance(inner, nodes.Object) else ()
    return {str(item.literal_key): item.value for item in items}


@cache
def written_strings(folder: Path) -> dict[str, str]:
    """For each name, the string that the files in a folder most often give it.

    That is likely to pass the validations of the module and of the provider.
    """
    paths = (p for p in sorted(folder.rglob("*")) if p.suffix in (".tf", ".md", ".tfvars"))
    texts = (path.read_text(errors="replace") for path in paths if path.is_file())
    counts = Counter(pair for text in texts for pair in _WRITTEN_STRING.findall(text))
    return dict(pair for pair, _ in reversed(counts.most_common()))


class Generator:
    def __init__(self, module: Path, strings: Mapping[str, str]) -> None:
        files = (hcl_cst.parse(path.read_text()) for path in sorted(module.glob("*.tf")))
        self._variables = {
            block.labels[0]: {name: a.value for name, a in block.body.attributes.items()}
            for file in files
            for block in file.body.blocks_of("variable")
        }
        self._strings = strings

    def cases(self) -> Iterator[Case]:
        """With the defaults; with the flags on that have a word of the input's name; with all on."""
        defaults = {
            n: v["default"].text.strip() for n, v in self._variables.items() if "default" in v
        }
        types = {
            name: variable.get("type") or _type_by_default(name, defaults.get(name))
            for name, variable in self._variables.items()
        }
        required = {n: self._sample(type_, n) for n, type_ in types.items() if n not in defaults}
        flags = [name for name, default in defaults.items() if default == "false"]
        all_on = {flag: "true" for flag in flags if _TURNS_ON.search(flag)}
        for name, type_ in types.items():
            words = set(name.split("_")) - _VAGUE_WORDS
            related = {flag: "true" for flag in flags if words & set(flag.split("_"))}
            for place, value in self._with_new_id(type_, name):
                others = {key: sample for key, sample in required.items() if key != name}
                for settings in {str(s): s for s in ({}, related, all_on)}.values():
                    yield Case(place, others | settings | {name: value})

    def _object(self, attributes: Mapping[str, nodes.Node], given: Mapping[str, str]) -> str:
        required = {
            n: self._sample(t, n) for n, t in attributes.items() if _parts(t)[0] != "optional"
        }
        lines = "".join(f"{name} = {value}\n" for name, value in (required | dict(given)).items())
        return f"{{\n{lines}}}" if lines else "{}"

    def _sample(self, type_: nodes.Node | None, name: str) -> str:
        kind, inner = _parts(type_)
        if kind == "object":
            return self._object(_attributes(inner), {})
        if kind == "string":
            return self._strings.get(name) or _typical(name)
        if kind in ("list", "set") and _parts(inner)[0] == "string":
            return f"[{self._sample(inner, name.removesuffix('s'))}]"
        return _SAMPLES.get(kind, "[]")

    def _with_new_id(self, type_: nodes.Node | None, path: str) -> Iterator[tuple[str, str]]:
        """A value for each string in the type whose name suggests that an apply may make it."""
        kind, inner = _parts(type_)
        if _NAMES_FILES.search(path):
            return
        if kind == "string" and _MADE_BY_APPLY.search(path.rpartition(".")[2]):
            forms = (form for pattern, form in _FORMS.items() if re.search(pattern, path))
            yield path, next(forms, "%s") % NEW_ID
        elif kind == "object":
            attributes = _attributes(inner)
            for name, attribute in attributes.items():
                for place, value in self._with_new_id(attribute, f"{path}.{name}"):
                    yield place, self._object(attributes, {name: value})
        elif inner is not None:
            wrapped = {"optional": "%s", "map": "{\nfirst = %s\n}"}.get(kind, "[%s]")
            yield from ((place, wrapped % value) for place, value in self._with_new_id(inner, path))


def _typical(name: str) -> str:
    return next(
        (text for pattern, text in _TYPICAL.items() if re.search(pattern, name)), '"sample"'
    )


def with_known_id(call: str, name: str) -> str:
    return call.replace(NEW_ID, _typical(name))


def call_of(name: str, source: str, arguments: Mapping[str, str]) -> str:
    """Not yet formatted. The last argument has a paragraph to itself."""
    *others, last = (f"{key} = {value}\n" for key, value in arguments.items())
    return f'\nmodule "{name}" {{\nsource = "{source}"\n{"".join(others)}\n{last}}}\n'
