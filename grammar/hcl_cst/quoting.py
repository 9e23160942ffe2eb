"""Writes text so that HCL reads it as that text and as nothing more."""

from __future__ import annotations

import re

from hcl_cst.expressions import CONSTANTS
from hcl_cst.lexer import is_identifier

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


def comment_lines(text: str) -> list[str]:
    return [f"# {line}".rstrip() for line in text.splitlines()]
