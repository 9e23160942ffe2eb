"""The list of repositories. Every later release must read what this one does."""

from __future__ import annotations

import codecs
import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tf_fix.batch.locations import is_url, refusal, without_credentials
from tf_fix.project.files import git_top

_COMMENT = re.compile(r"^\s*#.*|\s#(?:\s.*)?$")
_BEFORE_OPTION = re.compile(r"\s(?=--[^\W\d])")
_STATE = re.compile(r"--state[\s=]\s*(\S.*)")
_LONGEST_SLUG = 60


class ListedState(NamedTuple):
    subject: str
    """`ROOT[@NAME]`, or nothing."""
    file: Path


class Entry(NamedTuple):
    label: str
    """As it is listed, less any credentials."""
    source: Path | str
    """A real path, or a URL with its credentials."""
    states: tuple[ListedState, ...] = ()
    fault: str | None = None
    """Why the line cannot be used."""
    branch_suffix: str = ""

    def __repr__(self) -> str:
        return f"Entry({self.label!r})"

    @property
    def name(self) -> str:
        """For its files in the output folder. No other entry has it, wherever it is listed."""
        ending = "/".join(re.split(r"[/\\:]+", self.label.rstrip("/").removesuffix(".git"))[-2:])
        return f"{_slug(ending)}-{_digest(self.label)}"


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text, flags=re.ASCII)[-_LONGEST_SLUG:].strip("-") or "repository"


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:10]


def parse_list(data: bytes, folder: Path) -> list[Entry]:
    """Paths are relative to `folder`. A repository that is listed twice is there once."""
    entries: dict[Path | str, Entry] = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", _decoded(data)), 1):
        if text := _COMMENT.sub("", line).strip():
            entry = _entry(text, number, folder)
            key = entry.source if isinstance(entry.source, Path) else entry.label
            first = entries.get(key, entry)
            states = tuple(dict.fromkeys((*first.states, *entry.states)))
            entries[key] = first._replace(states=states, fault=first.fault or entry.fault)
    return list(_with_own_branches(list(entries.values())))


def _decoded(data: bytes) -> str:
    # Windows PowerShell's `>` writes UTF-16.
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    return data.decode("utf-8-sig", "surrogateescape")


def _entry(text: str, number: int, folder: Path) -> Entry:
    location, *options = (part.strip() for part in _BEFORE_OPTION.split(text))
    location = _unquoted(location)
    fault = "it has a NUL byte: is this a list?" if "\0" in text else None
    if not fault and is_url(location):
        fault = refusal(location)
    elif not fault and "://" in location:
        fault = "a URL must stand first on its line"
    if fault:
        return Entry(f"line {number}", "", fault=fault)
    if is_url(location):
        entry = Entry(without_credentials(location), location)
    else:
        entry = Entry(location, Path(os.path.realpath(folder / os.path.expanduser(location))))
    states = [_unquoted(found[1]) for option in options if (found := _STATE.fullmatch(option))]
    if len(states) < len(options):
        return entry._replace(fault=f"line {number}: only --state [ROOT[@NAME]=]FILE may follow it")
    return entry._replace(states=tuple(parse_state_option(state, folder) for state in states))


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] and text[0] in "\"'" else text


def parse_state_option(text: str, folder: Path) -> ListedState:
    subject, equals, file = text.partition("=")
    if not equals or os.path.exists(folder / text):
        subject, file = "", text
    return ListedState(subject, folder / os.path.expanduser(file))


def _with_own_branches(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Several folders of one repository cannot all have the same new branch."""
    tops = [_top(entry.source) for entry in entries]
    sharing = Counter(filter(None, tops))
    for entry, top in zip(entries, tops, strict=True):
        if top and sharing[top] > 1 and entry.source != top:
            inside = Path(entry.source).relative_to(top).as_posix()
            is_plain = re.fullmatch(r"\w+(/\w+)*", inside, re.ASCII) and len(inside) < _LONGEST_SLUG
            suffix = _slug(inside) if is_plain else f"{_slug(inside)}-{_digest(inside)}"
            entry = entry._replace(branch_suffix=f"-{suffix}")
        yield entry


def _top(source: Path | str) -> Path | None:
    try:
        return git_top(source) if isinstance(source, Path) else None
    except OSError:
        return None


def shard_of(entries: Sequence[Entry], index: int, total: int) -> list[Entry]:
    """Parts are even, and the same whatever the order of the list."""
    chosen = set(sorted(entry.label for entry in entries)[index - 1 :: total])
    return [entry for entry in entries if entry.label in chosen]
