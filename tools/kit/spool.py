"""Keeping large contents out of the process's own memory."""

import io
import mmap
import os
import shutil
from tempfile import SpooledTemporaryFile
from typing import TypeAlias

from memory.scratch_folder import scratch_folder

Content: TypeAlias = bytes | memoryview
MOST_IN_MEMORY = 256 << 10
LEAST_FREE_BYTES = 200 << 20


class Spool(SpooledTemporaryFile[bytes]):
    """Bytes gathered in memory while they are few, and then in a file with no name, of which a kill leaves nothing."""

    def __init__(self) -> None:
        super().__init__(MOST_IN_MEMORY, dir=scratch_folder())
        self._is_on_disk = False

    def rollover(self) -> None:
        """Move to the disk, unless that is nearly full: a photo or an export has to work even then."""
        if shutil.disk_usage(scratch_folder()).free >= LEAST_FREE_BYTES:
            super().rollover()
            self._is_on_disk = True

    def content(self) -> Content:
        """All that was written, which outlasts the spool. If large, it is a view of the file, paged in as needed."""
        self.flush()
        if self._is_on_disk:
            return memoryview(mmap.mmap(self.fileno(), 0, access=mmap.ACCESS_READ))
        self.seek(0)
        return self.read()


class ContentReader(io.RawIOBase):
    """A content as a file to read. A BytesIO would copy it."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self._position = 0

    def read(self, size: int = -1) -> bytes:
        end = len(self._content) if size < 0 else self._position + size
        piece = bytes(self._content[self._position : end])
        self._position += len(piece)
        return piece

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: len(self._content)}
        self._position = origins[whence] + offset
        return self._position


def spooled(content: Content) -> Content:
    """The same bytes, on the disk if they are many."""
    if len(content) <= MOST_IN_MEMORY:
        return content
    with Spool() as spool:
        spool.rollover()  # Or they would first be copied.
        spool.write(content)
        return spool.content()
