"""Keeping blocks of bytes out of the process's own memory, in a file that the system caches if it has room."""

import errno
import heapq
import tempfile
import threading
import weakref
from contextlib import suppress

from .scratch_folder import scratch_folder


class BlockFile:
    """Places of one size in a temporary file, which has no name and ends with the process."""

    def __init__(self, place_bytes: int) -> None:
        self._place_bytes = place_bytes
        self._file = tempfile.TemporaryFile(buffering=0, dir=scratch_folder())  # noqa: SIM115
        self._seeking = threading.Lock()  # Large searches read from threads.
        self._place_count = 0
        self._free_places: list[int] = []
        self._released: list[int] = []  # Their owners are gone, and their bytes are not.
        weakref.finalize(self, self._file.close)

    def keep(self, content: bytes, owner: object) -> int:
        """Store bytes for as long as their owner lives, and return their place. Raises OSError on a full disk."""
        self.wipe_released()
        if not self._free_places:
            self._free_places.append(self._place_count)
            self._place_count += 1
        self._write(self._free_places[0], content)
        place = heapq.heappop(self._free_places)
        weakref.finalize(owner, self._released.append, place)
        return place

    def read(self, place: int, size: int) -> bytes:
        with self._seeking:
            self._file.seek(place * self._place_bytes)
            return self._file.read(size)

    def wipe_released(self) -> None:
        """Zero the places whose owners are gone, and offer them again."""
        while self._released:
            place = self._released.pop()
            with suppress(OSError):
                self._write(place, bytes(self._place_bytes))
            heapq.heappush(self._free_places, place)

    def _write(self, place: int, content: bytes) -> None:
        with self._seeking:
            self._file.seek(place * self._place_bytes)
            if self._file.write(content) != len(content):
                raise OSError(errno.ENOSPC, "The disk is full")
