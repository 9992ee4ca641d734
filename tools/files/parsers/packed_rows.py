"""Keeping rows that are slow to parse, so that they can be gone through several times."""

import marshal
import weakref
from collections.abc import Iterator
from itertools import pairwise

from tools.kit.spool import Spool

from .grids import Row

CELLS_A_BATCH = 2000


class PackedRows:
    """The rows lie on disk, in batches."""

    def __init__(self) -> None:
        self._spool = Spool()
        weakref.finalize(self, self._spool.close)
        self._ends = [0]  # Of each batch.
        self._batch: list[Row] = []
        self.height = 0
        self.width = 0

    def add(self, row: Row) -> None:
        self._batch.append(row)
        self.height += 1
        self.width = max(self.width, len(row))
        if len(self._batch) * (self.width + 1) >= CELLS_A_BATCH:
            self._write_batch()

    def __iter__(self) -> Iterator[Row]:
        self._write_batch()
        for start, end in pairwise(self._ends):
            self._spool.seek(start)
            yield from marshal.loads(self._spool.read(end - start))

    def _write_batch(self) -> None:
        if self._batch:
            self._spool.seek(self._ends[-1])
            self._ends.append(self._ends[-1] + self._spool.write(marshal.dumps(self._batch)))
            self._batch = []
