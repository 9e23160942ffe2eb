"""The text of a rewritten file. What changed is laid out, and the rest stays byte for byte."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from hcl_cst.format.tidy import tidied
from hcl_cst.nodes import Attribute, File
from hcl_cst.nodes.expressions import is_token
from hcl_cst.nodes.tokens import CLOSE_HEREDOC


def printed(old: File, new: File, bare_arguments: Collection[str] = ()) -> str:
    """`new` is what a Rewriter made of `old`.

    `bare_arguments` are the arguments that JSON writes without `${}`, such as `depends_on`.
    One that is written `variable.type` is bare only in blocks of that type.
    """
    source = old.code
    if new is old:
        return source
    if old.body.is_json:
        from hcl_cst.format.json_printer import JsonPrinter

        return JsonPrinter(old, bare_arguments).printed(new)
    start, _, end = new.elements
    newline = "\r\n" if source.partition("\n")[0].endswith("\r") else "\n"
    if old.body.attributes:
        # Attributes are aligned with their neighbours, so they cannot be laid out one by one.
        text = tidied(new.body.tokens(), source, old.body.code, newline)
    else:
        text = "".join(_blocks(old, new, source, newline))
    text += end.code if new.body.items else end.code.lstrip("\r\n")
    last = new.body.items[-1] if new.body.items else None
    needs_newline = isinstance(last, Attribute) and is_token(last.value.last_token, CLOSE_HEREDOC)
    if source[len(start.text) :].strip() and not source.endswith("\n") and not needs_newline:
        text = text.removesuffix(newline)
    return start.text + text


def _blocks(old: File, new: File, source: str, newline: str) -> Iterator[str]:
    originals = {item.start: item for item in old.body.items}
    follows_new = False
    for number, item in enumerate(new.body.items):
        before = originals.get(item.start)
        if item is before and not follows_new:
            yield item.code
            continue
        above, line_end, indent = item.trivia.rpartition("\n")
        above += line_end
        if before is None:
            above = re.sub(r"\r?\n", newline, above)
        if number and (before is None or follows_new) and not _starts_apart(item.trivia):
            above = newline + above
        follows_new = before is None
        if before is not None and (item is before or item.text.rstrip() == before.text.rstrip()):
            yield above + indent + item.text
        else:
            habits = indent + before.text if before else ""
            yield above + tidied(item.with_trivia(indent).tokens(), source, habits, newline)


def _starts_apart(trivia: str) -> bool:
    return trivia.lstrip(" \t").startswith(("\n", "\r\n"))
