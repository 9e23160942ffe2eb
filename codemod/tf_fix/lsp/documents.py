"""The client's files at one moment: open buffers first, then the disk."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from tf_fix.lsp.positions import ClientText
from tf_fix.workspace.sources import read_text


class Document(NamedTuple):
    uri: str
    version: int
    text: str


def path_of(uri: str) -> Path | None:
    """As the analysis names it: a linked file belongs to the folder that it is linked into."""
    if not uri.startswith("file:") or not (name := to_fs_path(uri)):
        return None
    return Path(os.path.realpath(os.path.dirname(name)), os.path.basename(name))


class Documents(NamedTuple):
    open: Mapping[Path, Document]
    codec: PositionCodec

    @property
    def buffers(self) -> dict[Path, str]:
        return {path: document.text for path, document in self.open.items()}

    def find(self, path: Path) -> Document | None:
        if path in self.open:
            return self.open[path]
        linked = (
            d for name, d in self.open.items() if name.is_symlink() and name.resolve() == path
        )
        return next(linked, None)

    def uri(self, path: Path) -> str:
        document = self.find(path)
        return document.uri if document else path.as_uri()

    def text(self, path: Path, content: str | None = None) -> ClientText:
        """Raises SourceError. `content` is what the file is taken to hold."""
        document = self.find(path)
        if content is None:
            content = document.text if document else read_text(path)
        # An editor drops the byte order mark of a file that it opens.
        return ClientText(content if document else content.removeprefix("\ufeff"), self.codec)
