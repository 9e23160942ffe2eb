"""The file format of the schema index: JSON records, of which one can be read without the rest.

A file is a table of offsets and then the buckets that they point to. A record's name decides its
bucket, which is a zlib stream of lines: the name, a tab, and the JSON.
"""

from __future__ import annotations

import json
import struct
import zlib
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

_BUCKETS = 128
_OFFSET_SIZE = 4


def _bucket_of(name: bytes) -> int:
    return zlib.crc32(name) % _BUCKETS


def compact(record: Any) -> str:
    return json.dumps(record, separators=(",", ":"), sort_keys=True)


def pack(records: Mapping[str, Any]) -> bytes:
    texts = [b""] * _BUCKETS
    for name in sorted(records):
        texts[_bucket_of(name.encode())] += f"\n{name}\t{compact(records[name])}".encode()
    buckets = [text and zlib.compress(text + b"\n", 9) for text in texts]
    offsets = accumulate(map(len, buckets), initial=(_BUCKETS + 1) * _OFFSET_SIZE)
    return struct.pack(f"<{_BUCKETS + 1}I", *offsets) + b"".join(buckets)


def read_record(path: str, name: str) -> Any:
    """None if the file has no record of that name."""
    wanted = name.encode("unicode_escape")
    with open(path, "rb") as file:
        file.seek(_bucket_of(wanted) * _OFFSET_SIZE)
        start, stop = struct.unpack("<2I", file.read(2 * _OFFSET_SIZE))
        file.seek(start)
        bucket = file.read(stop - start)
    _, found, rest = (bucket and zlib.decompress(bucket)).partition(b"\n%b\t" % wanted)
    return json.loads(rest[: rest.index(b"\n")]) if found else None
