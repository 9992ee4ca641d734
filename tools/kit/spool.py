"""Keeping large contents out of the process's own memory."""

import mmap
from tempfile import SpooledTemporaryFile
from typing import TypeAlias

Content: TypeAlias = bytes | memoryview
MOST_IN_MEMORY = 256 << 10


class Spool(SpooledTemporaryFile[bytes]):
    """Bytes gathered in memory while they are few, and then in a file with no name, of which a kill leaves nothing."""

    def __init__(self) -> None:
        super().__init__(MOST_IN_MEMORY)

    def content(self) -> Content:
        """All that was written, which outlasts the spool. If large, it is a view of the file, paged in as needed."""
        size = self.seek(0, 2)
        self.seek(0)
        if size <= MOST_IN_MEMORY:
            return self.read()
        self.flush()
        return memoryview(mmap.mmap(self.fileno(), size, access=mmap.ACCESS_READ))
