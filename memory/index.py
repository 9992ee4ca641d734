"""What one scope can recall, as arrays that are quick to scan. Texts and vectors are kept apart."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import lru_cache

import numpy as np
from cachetools import LRUCache
from sqlalchemy import ColumnElement, Text, case, cast, func, select

from .periods import TIME_WORD
from .store.batches import among, batches
from .store.database import Database, Record
from .store.scope import Viewer, visible
from .store.tables import memories
from .words import term_codes

CACHE_BYTES = 8 * 2**20  # Small, for hosts of 256 MB.
PAGE, MOST_PENDING = 1000, 200
FACT, SAID, ANSWER = range(3)
KINDS = {"fact": FACT, "said": SAID, "answer": ANSWER}
ASKS, ENDS_ASKING, PERSONAL, DATED, NAMES = 1, 2, 4, 8, 16
TRAITS = {
    ASKS: re.compile("[?？]"),
    ENDS_ASKING: re.compile(r"[?？]\W{0,9}$"),
    PERSONAL: re.compile(r"\b(?:i|my|me|we|our|ich|mein\w*|wir|yo|mis?|je|mon|ma|mes|я|мо[йяи]|меня|мне|мы)\b", re.I),
    DATED: re.compile(rf"\b(?:{TIME_WORD})\b", re.I),
    NAMES: re.compile(r"\s[a-zа-я]+ \W?[A-ZА-Я]\w"),  # a capital in the middle of a sentence
}
FIELDS = {"id": "i8", "source": "i8", "at": "f8", "speaker": "u4", "size": "i4", "length": "i4"}
FIELDS |= {"kind": "u1", "traits": "u1", "ended": "?", "embedded": "?"}
ROW = np.dtype(list(FIELDS.items()), align=True)
COLUMNS = memories.c["id", "source", "at", "speaker", "text", "kind", "ended", "profile", "embedder"]


def profile(text: str) -> bytes:
    """A byte of traits, then the terms. It is stored, so a change to either needs a migration that empties it."""
    traits = sum(trait for trait, pattern in TRAITS.items() if pattern.search(text))
    return bytes([traits]) + term_codes(text).tobytes()


def with_ids(viewer: Viewer, ids: Sequence[int]) -> ColumnElement[bool]:
    # As "IS true", the scope rule does not tempt SQLite to go through the whole scope in place of the ids.
    return among(memories, ids) & visible(memories, viewer).self_group().is_(True)


@lru_cache(1000)
def _name_code(speaker: str) -> int:
    return int(next(iter(term_codes(speaker)), 0))


class Index:
    """Rows in the order of their ids. They are added and embedded in place, and only a deletion starts it afresh."""

    def __init__(self, embedder: str) -> None:
        self.embedder, self.lock = embedder, asyncio.Lock()
        self.pending: list[Record] = []
        self.doubtful = True  # Something may have changed that `pending` does not hold.
        self.clear()

    def clear(self) -> None:
        self.rows, self.codes = np.zeros(0, ROW), np.zeros(0, np.uint32)

    @property
    def size(self) -> int:
        return self.rows.nbytes + self.codes.nbytes + 3000 * (1 + len(self.pending))

    def put(self, records: Sequence[Record]) -> bool:
        """Add or refresh rows, given in the order of their ids. False if one belongs among the older rows."""
        ids = np.array([record.id for record in records])
        known = int(np.sum(ids <= self.rows["id"][-1])) if len(self.rows) else 0
        places = np.arange(len(ids)) + len(self.rows) - known
        places[:known] = self.rows["id"].searchsorted(ids[:known])
        if (self.rows["id"][places[:known]] != ids[:known]).any():
            return False
        if known < len(ids):
            self._append(records[known:])
        self.rows["ended"][places] = [record.ended is not None for record in records]
        self.rows["embedded"][places] = [record.embedder == self.embedder for record in records]
        return True

    def _append(self, records: Sequence[Record]) -> None:
        rows, codes = [], []
        for row in records:
            stored = row.profile or profile(row.text)
            codes.append(stored[1:])
            origin = (row.id, row.source or 0, row.at, _name_code(row.speaker))
            rows.append((*origin, len(row.text), len(stored) // 4, KINDS[row.kind], stored[0], False, False))
        # Joined as plain bytes, which is many times faster than field by field.
        self.rows = np.concatenate([self.rows.view("u1"), np.array(rows, ROW).view("u1")]).view(ROW)
        self.codes = np.concatenate([self.codes, np.frombuffer(b"".join(codes), "<u4")])


class Indexes:
    """The indexes of the scopes last searched, within a limit of bytes. One that is larger than that is kept alone."""

    def __init__(self, db: Database, embedder: str, limit: int = CACHE_BYTES) -> None:
        self._db, self._embedder = db, embedder
        self.cache: LRUCache[int, Index] = LRUCache(limit, lambda index: min(index.size, limit))
        db.listen(memories, self._notice)

    @asynccontextmanager
    async def open(self, viewer: Viewer) -> AsyncIterator[Index]:
        """Up to date, and not changing until it is closed."""
        index = self.cache.setdefault(viewer.scope, Index(self._embedder))
        async with index.lock:
            latest, index.pending = {row.id: row for row in index.pending}, []
            if latest and not index.put([latest[row_id] for row_id in sorted(latest)]):
                index.doubtful = True
            if index.doubtful:
                index.doubtful = False
                try:
                    await self._catch_up(index, viewer)
                except BaseException:
                    index.doubtful = True
                    raise
            if self.cache.get(viewer.scope) is index:  # If it was dropped meanwhile, it has missed notices.
                self.cache[viewer.scope] = index
            yield index

    async def _catch_up(self, index: Index, viewer: Viewer) -> None:
        """Compare one number for each row, and read only the rows that differ."""
        state = memories.c.id * 4 + case((memories.c.ended.is_(None), 0), else_=2)
        state += case((memories.c.embedder == self._embedder, 1), else_=0)
        listing = select(func.aggregate_strings(cast(state, Text), " ")).where(visible(memories, viewer))
        stored = np.sort(np.fromstring(await self._db.value(listing) or "", np.int64, sep=" "))
        if not np.array_equal(stored[: len(index.rows)] // 4, index.rows["id"]):
            index.clear()
        held = index.rows["id"] * 4 + index.rows["ended"] * 2 + index.rows["embedded"]
        ids = (np.concatenate([stored[: len(held)][stored[: len(held)] != held], stored[len(held) :]]) // 4).tolist()
        for batch in batches(ids, PAGE):
            page = select(*COLUMNS).where(with_ids(viewer, batch)).order_by(memories.c.id)
            if records := await self._db.rows(page):
                index.put(records)

    def _notice(self, before: Record | None, after: Record | None) -> None:
        row = after or before
        for scope in {row.scope, row.scope if row.kind == "answer" else row.author} if row else list(self.cache):
            if not (index := self.cache.get(scope)):
                continue
            if after and len(index.pending) < MOST_PENDING:
                index.pending.append(after)
            else:
                index.pending, index.doubtful = [], True
            self.cache[scope] = index  # It is weighed again.
