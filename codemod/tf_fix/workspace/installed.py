"""The modules that `terraform get` has put under a root's `.terraform`."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from tf_fix.workspace.sources import SourceError, read_text, real_path


class Installed:
    def __init__(self, root: Path) -> None:
        self._root = root
        try:
            text = read_text(root / ".terraform" / "modules" / "modules.json")
            entries = json.loads(text.removeprefix("\ufeff"))["Modules"]
            self._entries = {e["Key"]: (str(e["Dir"]), e.get("Source")) for e in entries}
        except (SourceError, ValueError, KeyError, TypeError, RecursionError):
            # The calls are then listed as not installed, which `terraform get` resolves.
            self._entries = {}

    def folder(self, key: str, source: object) -> Path | None:
        """`key` is the names of the calls that lead to the module, joined by dots."""
        if key not in self._entries:
            return None
        name, recorded = self._entries[key]
        if isinstance(source, str) and isinstance(recorded, str) and _differs(source, recorded):
            return None
        folder = real_path(self._root / name)
        return folder if os.path.isdir(folder) else None


def _differs(written: str, recorded: str) -> bool:
    """Terraform records a source in full, with a host and a scheme, but drops none of its words."""
    from urllib.parse import unquote

    ours, theirs = (set(re.findall(r"[\w-]+", unquote(s).lower())) for s in (written, recorded))
    return not ours <= theirs
