"""The stored vectors of the spaces last searched. Being most of a memory's bytes, they have a cache of their own."""

import asyncio
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from .caching import ByteCache
from .embedders import Vectors
from .index import Index
from .store.database import Database
from .store.scope import among_where
from .store.tables import memories

CACHE_BYTES = 8 * 2**20
BLOCK = 512  # rows
READERS = 2


class Block(NamedTuple):
    vectors: NDArray[np.int8]
    norms: Vectors


# In the order of the index, under the bytes of their rows' ids. A row's vector never changes, so none goes stale.
Blocks = dict[bytes, Block]


def cosines_of(blocks: Blocks, unit: Vectors) -> Vectors:
    """The cosine of each stored vector with one of length 1."""
    return np.concatenate([np.vecdot(vectors.astype(np.float32), unit) / norms for vectors, norms in blocks.values()])


def size_of(blocks: Blocks) -> int:
    return sum(1000 + len(ids) + vectors.nbytes + norms.nbytes for ids, (vectors, norms) in blocks.items())


class VectorCache:
    """Holds blocks within a limit of bytes."""

    def __init__(self, db: Database, limit: int = CACHE_BYTES) -> None:
        self._db = db
        self._reading = asyncio.Semaphore(READERS)
        self.cache: ByteCache[tuple[str, int], Blocks] = ByteCache(limit, size_of)

    async def blocks(self, index: Index, dimensions: int) -> Blocks:
        """Get the vectors of an index's embedded rows, reading the blocks that are not held.

        Use them before waiting for anything else, or a hundred searches at once would hold a hundred spaces.
        """
        ids = index.rows["id"][index.rows["embedded"]]
        space = (index.grant.column, index.grant.value)
        wanted = [ids[start : start + BLOCK].tobytes() for start in range(0, len(ids), BLOCK)]
        if list(self.cache.get(space, ())) != wanted:
            async with self._reading:
                held = self.cache.pop(space, {})
                held = {key: held[key] for key in wanted if key in held}  # The rest is freed before more is read.
                blocks = {}
                for key in wanted:
                    if key in held:
                        blocks[key] = held[key]
                    else:
                        blocks[key] = await self._read(index, key, dimensions)
                self.cache[space] = blocks
        return self.cache.get(space, {})

    async def _read(self, index: Index, key: bytes, dimensions: int) -> Block:
        ids = np.frombuffer(key, np.int64).tolist()
        granted = among_where(memories, ids, index.grant.condition(memories))
        query = select(*memories.c["id", "embedder", "vector"]).where(granted)
        rows = await self._db.rows(query)
        stored = {row_id: vector for row_id, embedder, vector in rows if embedder == index.embedder}
        zeros = bytes(dimensions)  # For a row that has gone meanwhile.
        joined = b"".join([stored.get(row_id) or zeros for row_id in ids])
        vectors = np.frombuffer(joined, np.int8).reshape(len(ids), -1)
        squares = np.einsum("ij,ij->i", vectors, vectors, dtype="i4")
        return Block(vectors, np.sqrt(np.maximum(squares, 1), dtype=np.float32))
