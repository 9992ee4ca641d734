"""The stored vectors of the spaces last searched. Being most of a memory's bytes, they have a cache of their own."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from .block_file import BlockFile
from .caching import ByteCache
from .embedders import Vectors
from .index import Index
from .store.batches import among_where, batches
from .store.database import Database, Record
from .store.tables import memories

CACHE_BYTES = 128 * 2**20
BLOCK = 256  # rows
BLOCKS_IN_MEMORY = 10  # 2 MB at most. The others are in a file.
BLOCKS_A_READ = 4
READERS = 2
WEIGHT_WITHOUT_FILE = 16  # So that on a full disk the cache takes 8 MB of memory.


class Block:
    """The vectors of some rows, a byte for each dimension."""

    def __init__(self, content: bytes, count: int) -> None:
        self._content = content
        self._length = len(content)
        self._count = count
        self._in_file: tuple[BlockFile, int] | None = None
        self.weight = 1
        floats = self.vectors().astype(np.float32)
        self.norms: Vectors = np.sqrt(np.maximum(np.vecdot(floats, floats), 1))

    @property
    def size(self) -> int:
        return self.weight * (1000 + self._length + self.norms.nbytes)

    def vectors(self) -> NDArray[np.int8]:
        content = self._content
        if self._in_file:
            file, place = self._in_file
            content = file.read(place, self._length)
        return np.frombuffer(content, np.int8).reshape(self._count, -1)

    def move_to(self, file: BlockFile) -> None:
        self._in_file = (file, file.keep(self._content, owner=self))
        self._content = b""


# In the order of the index, under the bytes of their rows' ids. A row's vector never changes, so none goes stale.
Blocks = dict[bytes, Block]


def cosines_of(blocks: Blocks, unit: Vectors) -> Vectors:
    """The cosine of each stored vector with one of length 1."""
    products = [np.vecdot(block.vectors().astype(np.float32), unit) / block.norms for block in blocks.values()]
    return np.concatenate(products)


def size_of(blocks: Blocks) -> int:
    return sum(len(ids) + block.size for ids, block in blocks.items())


class VectorCache:
    """Holds blocks within a limit of bytes, the first few in memory and the rest in a temporary file."""

    def __init__(self, db: Database, limit: int = CACHE_BYTES) -> None:
        self._db = db
        self._reading = asyncio.Semaphore(READERS)
        self._in_memory: WeakSet[Block] = WeakSet()
        self._file: BlockFile | None = None
        self.cache: ByteCache[tuple[str, int], Blocks] = ByteCache(limit, size_of)
        db.listen(memories, self._on_change)

    async def blocks(self, index: Index, dimensions: int) -> Blocks:
        """Get the vectors of an index's embedded rows, reading the blocks that are not held."""
        ids = index.rows["id"][index.rows["embedded"]]
        space = (index.grant.column, index.grant.value)
        wanted = [ids[start : start + BLOCK].tobytes() for start in range(0, len(ids), BLOCK)]
        held = self.cache.get(space, {})
        if list(held) == wanted:
            return held
        async with self._reading:
            held = {key: held[key] for key in wanted if key in held}
            self.cache.pop(space, None)  # The rest is freed before more is read.
            for keys in batches([key for key in wanted if key not in held], BLOCKS_A_READ):
                held |= await self._read(index, keys, dimensions)
        blocks = {key: held[key] for key in wanted}
        self.cache[space] = blocks
        return blocks

    async def _read(self, index: Index, keys: Sequence[bytes], dimensions: int) -> Blocks:
        all_ids = np.frombuffer(b"".join(keys), np.int64).tolist()
        granted = among_where(memories, all_ids, index.grant.condition(memories))
        rows = await self._db.rows(select(*memories.c["id", "embedder", "vector"]).where(granted))
        stored = {row_id: vector for row_id, embedder, vector in rows if embedder == index.embedder}
        zeros = bytes(dimensions)  # For a row that has gone meanwhile.
        blocks = {}
        for key in keys:
            ids = np.frombuffer(key, np.int64).tolist()
            block = Block(b"".join([stored.get(row_id) or zeros for row_id in ids]), len(ids))
            self._place(block, dimensions)
            blocks[key] = block
        return blocks

    def _place(self, block: Block, dimensions: int) -> None:
        """Leave a new block in memory, or move it to the file."""
        if len(self._in_memory) < BLOCKS_IN_MEMORY:
            self._in_memory.add(block)
            return
        with suppress(OSError):
            self._file = self._file or BlockFile(BLOCK * dimensions)
            block.move_to(self._file)
            return
        block.weight = WEIGHT_WITHOUT_FILE

    def _on_change(self, before: Record | None, after: Record | None) -> None:
        """Drop everything when any row may have gone, so that the file keeps nothing of what was forgotten."""
        if before or after:
            return
        self.cache.clear()
        if self._file:
            self._file.wipe_released()
