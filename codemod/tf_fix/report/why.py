"""The answer to `--why`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from tf_fix.explain.why import Account
from tf_fix.report.snippet import Snippet
from tf_fix.report.terminal import Terminal
from tf_fix.report.wording import relative

_STYLES = {"error": "error", "warning": "warning", "ok": "fixed"}


def why_report(accounts: Sequence[Account], folder: Path, terminal: Terminal) -> str:
    texts = ("".join(f"{line}\n" for line in _lines(a, folder, terminal)) for a in accounts)
    return "\n".join(texts)


def _lines(account: Account, folder: Path, terminal: Terminal) -> Iterator[str]:
    style = _STYLES.get(account.verdict, "strong")
    where = f" in {relative(account.root, folder)}" if account.root != folder else ""
    snippet = Snippet(account.location, folder, terminal)
    title = terminal.paint("strong", f": {account.address}{where}")
    yield terminal.paint(style, account.verdict) + title
    yield snippet.pointer()
    if account.excerpt:
        yield from snippet.source(account.excerpt, "", style)
    for statement in account.statements:
        yield from snippet.remark(statement)
    for step in account.steps:
        yield from snippet.step(*step)
