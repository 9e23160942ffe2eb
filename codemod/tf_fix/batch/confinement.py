"""Keeping the analysis inside the checkout.

A repository can name a path in many ways: settings, links, module sources, a local backend, a
Terragrunt unit, a module manifest. Checking where files are opened covers them all, and the next.
"""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hcl_cst
import tf_fix

OUTSIDE = "it is outside the repository, so --batch does not read it"

_EVENTS = frozenset({"open", "os.listdir", "os.scandir"})
_OWN_DATA = (*tf_fix.__path__, *hcl_cst.__path__, os.devnull)


@contextmanager
def confined_to(paths: Iterable[Path]) -> Iterator[None]:
    """Meanwhile, to open or list anything that is not at or below one raises PermissionError."""
    allowed = [Path(os.path.realpath(path)) for path in (*map(str, paths), *_OWN_DATA)]
    is_active = True

    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if is_active and event in _EVENTS and not isinstance(arguments[0], int):
            path = Path(os.path.realpath(os.fsdecode(arguments[0] or ".")))
            if not any(map(path.is_relative_to, allowed)) and not _is_importing():
                raise PermissionError(errno.EACCES, OUTSIDE)

    # A hook cannot be removed, which is one reason why a worker serves only one repository.
    sys.addaudithook(check)
    try:
        yield
    finally:
        is_active = False


def _is_importing() -> bool:
    frame = sys._getframe().f_back
    while frame and not frame.f_code.co_filename.startswith(("<frozen importlib", "<frozen zip")):
        frame = frame.f_back
    return frame is not None
