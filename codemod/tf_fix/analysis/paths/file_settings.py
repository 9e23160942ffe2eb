"""The settings of backends and providers that name a file, relative to the working directory."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from hcl_cst import nodes
from tf_fix.workspace.modules import literal_of


class Form(Enum):
    PATH = "a path"
    LIST = "a list of paths"
    PATH_OR_CONTENTS = "a path, or what the file would hold"


class FileSetting(NamedTuple):
    value: nodes.Expression
    form: Form


# A bare `path` is left out: for Vault and Consul it names no file.
_FORMS = {
    Form.PATH: re.compile(
        r"(?!load_|use_|skip_)\w+_(file|filename|file_path)|custom_ca_bundle|ca_cert_dir"
        r"|(\w+_)?(config|cert|certificate|private_key|plugins)_path|repository_cache"
    ),
    Form.LIST: re.compile(r"\w+_files|config_paths"),
    Form.PATH_OR_CONTENTS: re.compile("credentials"),
}
_GIVE_CONTENTS = frozenset({"file", "templatefile", "jsonencode", "base64decode"})


def file_settings(name: str, value: nodes.Expression) -> Iterator[FileSetting]:
    """Those in one argument, which may be an object of further settings."""
    form = next((form for form, names in _FORMS.items() if names.fullmatch(name)), None)
    text = literal_of(value)
    if isinstance(value, nodes.Object):
        for item in value.items:
            yield from file_settings(str(item.literal_key), item.value)
    elif isinstance(value, nodes.Tuple):
        for element in value.items:
            for found in file_settings(name, element):
                is_element = found == (element, Form.LIST)
                yield FileSetting(element, Form.PATH) if is_element else found
    elif form is None or isinstance(value, nodes.Literal) or text == "":
        return
    elif form is not Form.PATH_OR_CONTENTS:
        yield FileSetting(value, form)
    elif isinstance(text, str):
        if not text.lstrip().startswith("{"):
            yield FileSetting(value, Form.PATH)
    elif not (isinstance(value, nodes.Call) and value.name in _GIVE_CONTENTS):
        yield FileSetting(value, form)


def file_settings_in(block: nodes.Block) -> Iterator[FileSetting]:
    for name, attribute in block.body.attributes.items():
        yield from file_settings(name, attribute.value)
    for inner in block.body.blocks:
        yield from file_settings_in(inner)
