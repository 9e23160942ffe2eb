"""What `~` markers and `<<-` take away from the text of a template.

Both work on lines, as in Terraform: a marker strips no further than the line next to it, and
indentation is measured after stripping.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from hcl_cst.nodes.escapes import decode
from hcl_cst.nodes.templates import Interpolation, Text
from hcl_cst.nodes.tokens import QUOTED_TEXT, Token

# Unicode's White_Space. Python's own idea of it has four more control characters.
_SPACES = (
    " \t\n\v\f\r\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
# Terraform's scanner makes a line end a piece of its own after a `$` or `%` and one space.
_LINES = re.compile(r"[^\n]*?(?:[$%][^\S\n](?=\r?\n)|\n)|[^\n]+").findall


def text_values(elements: Sequence[Any]) -> dict[Text, str]:
    """The value of each Text in a template, those within its directives included."""
    flat = list(_flatten(elements))
    lines: dict[Text, list[str]] = {}
    for at, text in enumerate(flat):
        if text.__class__ is Text:
            token = next(text.tokens())
            value = decode(token)
            own = lines[text] = [value] if token.kind == QUOTED_TEXT else _LINES(value) or [""]
            if _is_marker(flat[at - 1], "~}"):
                own[0] = own[0].lstrip(_SPACES)
            if _is_marker(flat[at + 1], "${~", "%{~"):
                own[-1] = own[-1].rstrip(_SPACES)
    if flat[0].text.startswith("<<-"):
        _dedent(flat[1:-1], lines)
    return {text: "".join(own) for text, own in lines.items()}


def _is_marker(element: Any, *markers: str) -> bool:
    return element.__class__ is Token and element.text in markers


def _flatten(elements: Sequence[Any]) -> Iterator[Any]:
    """Texts, and between them the tokens that belong to this template itself."""
    pending = list(elements[::-1])
    while pending:
        element = pending.pop()
        if element.__class__ is Token or element.__class__ is Text:
            yield element
        elif element.__class__ is Interpolation:
            yield from element.elements[::2]
        elif element.elements and _is_marker(element.elements[0], "%{", "%{~"):
            pending += element.elements[::-1]


def _dedent(flat: Sequence[Any], lines: dict[Text, list[str]]) -> None:
    indented: list[tuple[list[str], int]] = []
    widths = []
    starts_line = True
    for element in flat:
        if element.__class__ is Token:
            if starts_line:
                return
            continue
        own = lines[element]
        for at, line in enumerate(own):
            rest = line.lstrip(_SPACES)
            if starts_line and (rest or not line.endswith("\n")):
                widths.append(len(line) - len(rest))
                indented.append((own, at))
            starts_line = line.endswith("\n")
    width = min(widths, default=0)
    for own, at in indented:
        own[at] = own[at][width:]
