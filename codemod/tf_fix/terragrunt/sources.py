"""Where a `source` leads."""

from __future__ import annotations

import os
import re
from pathlib import Path

from tf_fix.terragrunt.files import Files, joined
from tf_fix.terragrunt.patterns import pattern_of, patterns_of, text_of
from tf_fix.values.model import Value
from tf_fix.workspace.sources import real_path

_REMOTE = re.compile(
    r"\w+::|[\w+*-]{2,}://|[\w.-]+@[^/]+:"
    r"|(?:github\.com|gitlab\.com|bitbucket\.org|[^/]*\.(?:amazonaws|googleapis)\.com)/"
)


def local_path(source: str) -> str | None:
    """Unlike Terraform, Terragrunt takes for a path whatever it cannot download."""
    path = source.partition("?")[0].removeprefix("file://")
    return None if _REMOTE.match(path) else path


def folder_of(files: Files, start: Path, source: Value) -> Path | None:
    """The folder that it names, or that the `sources` setting maps it to."""
    text = pattern_of(source)
    # Which version is asked for makes no difference to either.
    if text_of(source) is None and "*" in text.partition("?")[0]:
        return None
    if (path := local_path(text)) is None:
        return files.workspace.local_target(start, text)
    return real_path(files.original(joined(start, path)))


def checkout_path(source: str) -> str | None:
    """The path in a source such as `git::../..//modules/app?ref=v1`, which clones a local folder."""
    return local_path(source.removeprefix("git::")) if source.startswith("git::") else None


def source_pattern(start: Path, source: Value | None) -> str:
    """With `*` for what is not known, and as an absolute path if it is local."""
    if source is None:
        return "*"
    patterns = sorted({_absolute(start, pattern) for pattern in patterns_of(source)})
    if len(patterns) == 1:
        return patterns[0]
    return os.path.commonprefix(patterns).rstrip("*") + "*"  # noqa: RUF071


def _absolute(start: Path, pattern: str) -> str:
    path = checkout_path(pattern) or local_path(pattern)
    if path is None:
        return pattern
    known, star, rest = re.sub(r"/+", "/", re.sub(r"\*+", "*", path)).partition("*")
    if not star:
        return real_path(joined(start, known)).as_posix()
    rest = re.sub(r"/\.(?=/|$)", "", rest).rstrip("/")
    if ".." in rest or not known:
        # It may start anywhere, or climb out of where it starts.
        return "*" + rest.rpartition("..")[2]
    folder, slash, name = known.rpartition("/")
    return (real_path(joined(start, folder + slash)) / f"{name}*{rest}").as_posix()
