"""The memories of one space, as arrays that are quick to scan. Texts and vectors are kept apart."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Text, case, cast, func, select

from .caching import ByteCache
from .filler import Filler, filler_in
from .growing_array import GrowingArray
from .hits import FORWARD, PAGE, PASSAGE, PHOTO
from .periods import TIME_WORD
from .store.batches import among_where, batches
from .store.database import Database, Record
from .store.scope import Grant
from .store.tables import memories
from .words import term_codes

CACHE_BYTES = 18 * 2**20  # Small, for hosts of 256 MB.
ROWS_A_READ = 1000
MOST_PENDING = 200
READERS = 3  # A page of rows takes a megabyte while it is read.

FACT = 0
SAID = 1
ANSWER = 2
KINDS = {"fact": FACT, "said": SAID, "answer": ANSWER, FORWARD: 3, PAGE: 4, PHOTO: 5, PASSAGE: 6}

# The bits of a row's traits.
ASKS = 1
ENDS_ASKING = 2
PERSONAL = 4
DATED = 8
NAMES = 16
TRAITS = {
    ASKS: re.compile("[?？]"),
    ENDS_ASKING: re.compile(r"[?？]\W{0,9}$"),
    PERSONAL: re.compile(r"\b(?:i|my|me|we|our|ich|mein\w*|wir|yo|mis?|je|mon|ma|mes|я|мо[йяи]|меня|мне|мы)\b", re.I),
    DATED: re.compile(rf"\b(?:{TIME_WORD})\b", re.I),
    NAMES: re.compile(r"\s[a-zа-я]+ \W?[A-ZА-Я]\w"),  # a capital in the middle of a sentence
}
# Two more bits, which are worked out when a row is read, so that they also cover what earlier releases stored.
COURTESY = 32
ACKNOWLEDGEMENT = 64
FILLER_TRAITS = {None: 0, Filler.COURTESY: COURTESY, Filler.ACKNOWLEDGEMENT: ACKNOWLEDGEMENT}

ROW = np.dtype(
    [
        ("id", "i8"),
        ("source", "i8"),
        ("origin_id", "i8"),
        ("at", "f8"),
        ("speaker", "u4"),  # the code of the name's first term
        ("size", "i4"),  # in characters
        ("length", "i4"),  # in terms
        ("kind", "u1"),
        ("traits", "u1"),
        ("ended", "?"),
        ("embedded", "?"),
    ],
    align=True,
)
CODE: np.dtype[np.uint32] = np.dtype("<u4")
COLUMNS = memories.c["id", "source", "origin_id", "at", "speaker", "text", "kind", "ended", "profile", "embedder"]


def asks(text: str) -> bool:
    return bool(TRAITS[ASKS].search(text))


def profile(text: str) -> bytes:
    """A byte of traits, then the terms. It is stored, so a change to either needs a migration that empties it."""
    traits = sum(trait for trait, pattern in TRAITS.items() if pattern.search(text))
    return bytes([traits]) + term_codes(text).tobytes()


def codes_in(stored_profile: bytes) -> list[int]:
    """The codes of the terms in a profile."""
    codes: list[int] = np.frombuffer(stored_profile, CODE, offset=1).tolist()
    return codes


@lru_cache(1000)
def _name_code(speaker: str) -> int:
    codes = term_codes(speaker)
    return int(codes[0]) if len(codes) else 0


@dataclass(frozen=True)
class Corpus:
    """The rows of all that a viewer sees, one space after another."""

    rows: NDArray[np.void]
    codes: NDArray[np.uint32]
    starts: list[int]  # The position of each space's first row.

    @classmethod
    def join(cls, parts: Sequence["Corpus"]) -> "Corpus":
        filled = [part for part in parts if len(part.rows)]
        if len(filled) <= 1:
            return (filled or parts)[0]
        rows = np.concatenate([part.rows.view("u1") for part in filled]).view(ROW)
        codes = np.concatenate([part.codes for part in filled])
        ends = np.cumsum([len(part.rows) for part in filled]).tolist()
        return cls(rows, codes, [0, *ends[:-1]])

    def filler(self) -> NDArray[np.bool_]:
        """Whether each row is an episode that says nothing. A person's "OK" after a question says something."""
        traits = self.rows["traits"]
        kinds = self.rows["kind"]
        answers_question = (kinds == SAID) & (np.roll(traits, 1) & ASKS > 0)
        answers_question[self.starts] = False
        says_nothing = (traits & COURTESY > 0) | ((traits & ACKNOWLEDGEMENT > 0) & ~answers_question)
        filler: NDArray[np.bool_] = says_nothing & ((kinds == SAID) | (kinds == ANSWER))
        return filler


class Index:
    """Rows in the order of their ids. They are added and embedded in place, and only a deletion starts it afresh."""

    def __init__(self, grant: Grant, embedder: str) -> None:
        self.grant = grant
        self.embedder = embedder
        self.lock = asyncio.Lock()
        self.pending: list[Record] = []
        self.may_be_stale = True  # Something may have changed that `pending` does not hold.
        self.clear()

    def clear(self) -> None:
        self._rows = GrowingArray(ROW)
        self._codes = GrowingArray(CODE)

    @property
    def rows(self) -> NDArray[np.void]:
        return self._rows.items

    @property
    def codes(self) -> NDArray[np.uint32]:
        """The terms of all rows, end to end."""
        return self._codes.items

    @property
    def size(self) -> int:
        return self._rows.nbytes + self._codes.nbytes + 3000 * (1 + len(self.pending))

    def snapshot(self) -> Corpus:
        """The rows as they are now. The codes need no copy, since they never change in place."""
        return Corpus(self.rows.view("u1").copy().view(ROW), self.codes, [0] if len(self.rows) else [])

    def put_pending(self) -> None:
        latest = {row.id: row for row in self.pending}
        self.pending = []
        if latest and not self.put([latest[row_id] for row_id in sorted(latest)]):
            self.may_be_stale = True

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
        rows = []
        codes = []
        for row in records:
            stored = row.profile or profile(row.text)
            traits = stored[0] | FILLER_TRAITS[filler_in(row.text)]
            term_count = len(stored) // 4
            codes.append(stored[1:])
            origin = (row.id, row.source or 0, row.origin_id or 0, row.at, _name_code(row.speaker))
            rows.append((*origin, len(row.text), term_count, KINDS[row.kind], traits, False, False))
        self._rows.extend(np.array(rows, ROW))
        self._codes.extend(np.frombuffer(b"".join(codes), CODE))


class Indexes:
    """The indexes last searched, within a limit of bytes. Members of a group share its index."""

    def __init__(self, db: Database, embedder: str, limit: int = CACHE_BYTES) -> None:
        self._db = db
        self._embedder = embedder
        state = memories.c.id * 4 + case((memories.c.ended.is_(None), 0), else_=2)
        state += case((memories.c.embedder == embedder, 1), else_=0)
        self._states = select(func.aggregate_strings(cast(state, Text), " "))
        self._reading = asyncio.Semaphore(READERS)
        self.cache: ByteCache[tuple[str, int], Index] = ByteCache(limit, lambda index: index.size)
        db.listen(memories, self._on_change)

    @asynccontextmanager
    async def open(self, grant: Grant) -> AsyncIterator[Index]:
        """Bring the index of a grant's rows up to date, and keep it from changing until the block ends."""
        key = (grant.column, grant.value)
        index = self.cache.get(key)
        if not index or index.grant != grant:
            index = Index(grant, self._embedder)
            self.cache[key] = index
        async with index.lock:
            index.put_pending()
            if index.may_be_stale:
                index.may_be_stale = False
                try:
                    async with self._reading:
                        await self._catch_up(index)
                except BaseException:
                    index.may_be_stale = True
                    raise
            if self.cache.get(key) is index:  # If it was dropped meanwhile, it has missed notices.
                self.cache[key] = index
            yield index

    async def _catch_up(self, index: Index) -> None:
        """Read the rows that differ from the index, which are found by comparing one number for each row.

        That number is the row's state: 4 times its id, plus 2 if it has ended, plus 1 if it is embedded.
        """
        granted = index.grant.condition(memories)
        listing = self._states.where(granted)
        stored = np.sort(np.fromstring(await self._db.value(listing) or "", np.int64, sep=" "))
        if not np.array_equal(stored[: len(index.rows)] // 4, index.rows["id"]):
            index.clear()
        held = index.rows["id"] * 4 + index.rows["ended"] * 2 + index.rows["embedded"]
        older = stored[: len(held)]
        newer = stored[len(held) :]
        differing = np.concatenate([older[older != held], newer])
        for ids in batches((differing // 4).tolist(), ROWS_A_READ):
            page = select(*COLUMNS).where(among_where(memories, ids, granted)).order_by(memories.c.id)
            records = await self._db.rows(page)
            if records:
                index.put(records)

    def _on_change(self, before: Record | None, after: Record | None) -> None:
        row = after or before
        keys = [("scope", row.scope), ("author", row.author)] if row else list(self.cache)
        for key in keys:
            index = self.cache.get(key)
            if not index or (row and not index.grant.covers(row._asdict())):
                continue
            if after and len(index.pending) < MOST_PENDING:
                index.pending.append(after)
            else:
                index.pending = []
                index.may_be_stale = True
            self.cache[key] = index  # It is weighed again.
