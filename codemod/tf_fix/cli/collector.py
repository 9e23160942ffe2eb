"""Python's garbage collector, in a process that is about to end."""

from __future__ import annotations

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


class RareCollections:
    """Nearly all that a run makes lives until its end, so searching it for garbage is wasted."""

    def __enter__(self) -> None:
        self._usual = gc.get_threshold()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)

    def __exit__(self, *_: object) -> None:
        # Or it would all be searched, and taken apart, as the process exits.
        gc.freeze()
        gc.set_threshold(*self._usual)
