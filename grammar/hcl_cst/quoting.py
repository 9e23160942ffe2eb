"""Writes text so that HCL reads it as that text and as nothing more."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from hcl_cst.lexer import is_identifier
from hcl_cst.nodes import Node, Template, TemplateFor, TemplateIf
from hcl_cst.nodes.expressions import CONSTANTS, is_token
from hcl_cst.nodes.templates import Interpolation, Text
from hcl_cst.nodes.tokens import CLOSE_QUOTE, OPEN_QUOTE, PLAIN_TEXT, QUOTED_TEXT, Token

_SHORT = {"\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\"}
_UNPRINTABLE = re.compile(r'["\\\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff]')


def raw_text(value: str) -> str:
    """For a heredoc, or for a JSON string before JSON's own escapes."""
    return value.replace("${", "$${").replace("%{", "%%{")


def quoted_text(value: str) -> str:
    return _UNPRINTABLE.sub(lambda c: _SHORT.get(c[0]) or f"\\u{ord(c[0]):04x}", raw_text(value))


def quoted(value: str) -> str:
    return f'"{quoted_text(value)}"'


def object_key(value: str) -> str:
    is_bare = is_identifier(value) and value != "for" and value not in CONSTANTS
    return value if is_bare else quoted(value)


def identifier(name: str) -> str:
    if not is_identifier(name):
        raise ValueError(f"{name!r} is not an identifier")
    return name


def text_node(value: str, kind: str) -> Text:
    """`kind` is QUOTED_TEXT or RAW_TEXT."""
    return Text([Token(kind, quoted_text(value) if kind == QUOTED_TEXT else raw_text(value))])


def template(parts: Iterable[Node]) -> Template:
    """A quoted string, from the parts of any kind of template."""
    return Template(
        [Token(OPEN_QUOTE, '"'), *respelled(parts, QUOTED_TEXT), Token(CLOSE_QUOTE, '"')]
    )


def json_string(value: str) -> Template:
    import json

    elements = Token(OPEN_QUOTE, '"'), Text([Token(PLAIN_TEXT, value)]), Token(CLOSE_QUOTE, '"')
    return Template(elements, json.dumps(value, ensure_ascii=False))


def respelled(parts: Iterable[Any], kind: str, keep: bool = False) -> list[Any]:
    """The parts, with their text written as this kind. With `keep`, text of that kind stays as it is.

    A `$` or `%` at the end of a text is kept from running into the `{` that follows.
    """
    result: list[Any] = []
    for part in parts:
        if isinstance(part, TemplateIf | TemplateFor):
            part = part.with_elements(respelled(part.elements, kind, keep))
        elif isinstance(part, Text) and not (keep and is_token(part.first_token, kind)):
            part = text_node(part.value, kind)
        previous = result[-1] if result else None
        if isinstance(previous, Text) and previous.value.endswith(("$", "%")):
            if isinstance(part, Text):
                part = text_node(result.pop().value + part.value, kind)
            elif part.text.startswith(previous.text[-1] + "{"):
                head = previous.value.rstrip("$%")
                tail = template([text_node(previous.value[len(head) :], QUOTED_TEXT)])
                sign = Interpolation([Token("${", "${"), tail, Token("}", "}")])
                result[-1:] = text_node(head, kind), sign
        result.append(part)
    return result
