"""Finding the copy of a remote source that Terragrunt has downloaded."""

from __future__ import annotations

import os
import re
from base64 import urlsafe_b64encode
from hashlib import sha1
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from tf_fix.terragrunt.files import Files, joined
from tf_fix.workspace.sources import SourceError, read_text

_SUBFOLDER = re.compile(r"(.*?[^:/])//(.*)", re.DOTALL)
_SCP_LIKE = re.compile(r"(?:git::)?(git@[^:/]+):/?(.*)")
_HOSTED = re.compile(r"(?:https?://)?((?:github\.com|gitlab\.com|bitbucket\.org)/[^/]+/[^/]+)(.*)")


def _hashed(text: str) -> str:
    digest = sha1(os.fsencode(text), usedforsecurity=False).digest()
    return urlsafe_b64encode(digest).decode().rstrip("=")


def _package_and_subfolder(address: str) -> tuple[str, str]:
    """The package's address is in the long form that Terragrunt gives to a shorthand."""
    split = _SUBFOLDER.fullmatch(address)
    package, subfolder = (split[1], split[2]) if split else (address, "")
    if scp := _SCP_LIKE.fullmatch(package):
        return f"git::ssh://{scp[1]}/{scp[2]}", subfolder
    if hosted := _HOSTED.fullmatch(package):
        return f"git::https://{hosted[1].removesuffix('.git')}.git", f"{hosted[2]}/{subfolder}"
    return package, subfolder


def cached_module(files: Files, cache: Path, unit: Path, source: str) -> Path | None:
    """None unless it was downloaded from this address, and with this `ref` or `version`."""
    address, _, query = source.partition("?")
    package, subfolder = _package_and_subfolder(address)
    parameters = sorted(parse_qsl(query, keep_blank_values=True), key=lambda pair: pair[0])
    version = _hashed(urlencode(parameters))
    try:
        names = os.listdir(cache) if files.is_inside(cache) else []
    except OSError:
        return None
    # The first level is named after the unit's path, which differs if it ran in a container.
    own = _hashed(unit.as_posix())
    for name in sorted(names, key=lambda name: (name != own, name)):
        download = cache / name / _hashed(package)
        module = joined(download, subfolder.lstrip("/"))
        version_file = download / ".terragrunt-source-version"
        if files.is_inside(version_file) and files.is_inside(module):
            try:
                if read_text(version_file) == version and files.has_terraform_files(module):
                    return module
            except SourceError:
                continue
    return None
