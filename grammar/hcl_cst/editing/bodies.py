"""Adding and removing the attributes and blocks of a body, with their comments and blank lines."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TypeVar

from hcl_cst import nodes
from hcl_cst.editing.sequences import indent_in, line_end_of
from hcl_cst.nodes.tokens import COMMENT, NEWLINE, Token

N = TypeVar("N", bound=nodes.Node)

_LINE_END = re.compile(rf"{COMMENT.pattern}|\n", re.DOTALL)
_BLANK_LINES = re.compile(r"\A(?:[ \t]*\r?\n)+")


def split_trivia(trivia: str) -> tuple[str, str]:
    """Up to the last blank line, and the rest: the comments that are about the item, and its indent."""
    cut = start = 0
    for found in _LINE_END.finditer(trivia):
        if found[0] == "\n":
            if not trivia[start : found.end()].strip():
                cut = found.end()
            start = found.end()
    return trivia[:cut], trivia[cut:]


def regroup_body(body: nodes.Body, groups: Sequence[Sequence[nodes.Node]]) -> nodes.Body:
    """Each item gives way to a group. Comments that a blank line sets apart stay where they are."""
    items: list[nodes.Node] = []
    carried: str | None = None
    for old, group in zip(body.items or [body], groups, strict=True):
        if carried is None and len(group) == 1 and group[0] is old:
            items.append(old)
            continue
        apart, own = split_trivia(old.trivia)
        if carried is not None:
            is_spaced = carried or not items
            apart = carried + (_BLANK_LINES.sub("", apart) if is_spaced else apart)
        carried = None if group else apart
        kept = (new for new in group if new is old or new.start == old.start)
        heir = next(kept, group[0] if group else None)
        for new in group:
            trivia = new.trivia.removeprefix(split_trivia(old.trivia)[0])
            trivia = trivia or (own if new is heir else indent_in(own))
            items.append(new.with_trivia(apart + trivia))
            apart = ""
    line_end, settled = line_end_of(body), set(body.items[:-1])
    result = nodes.Body(
        [i if i in settled else terminated(i, line_end) for i in items[:-1]] + items[-1:]
    )
    if carried and carried.strip():
        result.leftover = carried.rstrip() + line_end
    return result


def terminated(item: N, line_end: str) -> N:
    """An attribute or block that ends its line."""
    *rest, last = item.elements
    if isinstance(last, Token) and last.kind == NEWLINE:
        return item if last.text else item.with_elements([*rest, last.with_text(line_end)])
    return item.with_elements([*rest, last, Token(NEWLINE, line_end)])
