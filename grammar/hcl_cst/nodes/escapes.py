"""Escape sequences in the text of templates."""

from __future__ import annotations

import re

from hcl_cst.nodes.tokens import PLAIN_TEXT, QUOTED_TEXT, Token

_SHORT = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}
_QUOTED = re.compile(r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[nrt\"\\])|\$\$\{|%%\{")


def decode(token: Token) -> str:
    """What a text token stands for."""
    text = token.text
    if token.kind == QUOTED_TEXT and "\\" in text:
        return _QUOTED.sub(_character, text)
    if token.kind == PLAIN_TEXT or "{" not in text:
        return text
    return text.replace("$${", "${").replace("%%{", "%{")


def _character(escape: re.Match[str]) -> str:
    text = escape[0]
    if text[0] != "\\":
        return text[1:]
    return _SHORT.get(text[1]) or chr(int(text[2:], 16))


def json_content(written: str) -> str:
    """What a valid JSON string, given with its quotes, stands for."""
    if "\\" not in written:
        return written[1:-1]
    import json

    content: str = json.loads(written)
    return content
