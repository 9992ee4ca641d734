"""Keeping what is said, and finding what bears on a message."""

import asyncio
import logging
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, bindparam, insert, select, update

from .embedders import Embedder, EmbedderDown, Vectors, packed, unit
from .index import COLUMNS, FACT, Index, Indexes, profile, with_ids
from .ledger import SHARED
from .ranking import CONTEXT, Query, read_query, score
from .store.batches import among
from .store.database import Database, Record, Transaction
from .store.scope import Viewer
from .store.tables import memories
from .vectors import Blocks, VectorCache
from .words import passages

log = logging.getLogger(__name__)
QUERY_SECONDS, REST_SECONDS = 1, 15
GATHER_SECONDS, BATCH_GAP_SECONDS, BATCH = 3, 60, 100
RECALL_CHARACTERS, FACT_CHARACTERS, LINE_START = 6000, 4000, 35  # about 1,500 tokens in all
MOST_RANKED = 10
ROWS_ON_THE_LOOP = 5000
INSERT = insert(memories).returning(memories)
NOTICE = select(*COLUMNS, memories.c.scope, memories.c.author)


@dataclass
class Hit:
    id: int
    kind: str
    text: str
    speaker: str
    at: float
    ended: float | None = None
    label: str | int | None = None


def episode_rows(text: str, **fields: Any) -> list[dict[str, Any]]:
    return [fields | {"text": passage, "profile": profile(passage)} for passage in passages(text)]


def lacking(embedder: str) -> ColumnElement[bool]:
    """The rows that have no vector from this embedder. Unlike "!=", these comparisons can use the index."""
    return memories.c.embedder.is_(None) | (memories.c.embedder < embedder) | (memories.c.embedder > embedder)


class Memory:
    def __init__(self, db: Database, embedder: Embedder | None) -> None:
        self._db, self.embedder = db, embedder
        self.indexes = Indexes(db, embedder.name if embedder else "")
        self.vectors = VectorCache(db)
        self.query_seconds: float = QUERY_SECONDS
        self._resting_until = 0.0
        self._written, self._urgent = asyncio.Event(), asyncio.Event()
        db.listen(memories, self._notice)

    async def recall(
        self, viewer: Viewer, text: str, now: datetime, earlier: str = "", skip: Collection[int] = ()
    ) -> list[Hit]:
        """What a turn's prompt gets. `earlier` is the message before, and `skip` the turns that the history holds."""
        async with self.indexes.open(viewer) as index:
            rows = index.rows
            is_fact = rows["kind"] == FACT
            current, held = is_fact & ~rows["ended"], ~is_fact & np.isin(rows["source"], list(skip))
            facts, room = rows["id"][current][::-1].tolist(), RECALL_CHARACTERS
            if (needed := np.sum(rows["size"][current] + LINE_START)) <= FACT_CHARACTERS:
                room, held = room - needed, held | current
            else:
                facts = []
            left_out = held | rows["ended"]
        ranked = []
        if not left_out.all():
            query = read_query(index, text, now, earlier)
            if rows["embedded"][~left_out].any():
                query.vector = await self._embed_query(query, viewer)
            for row in await self._rank(viewer, query, MOST_RANKED, True, rows["id"][left_out]):
                if row["size"] + LINE_START <= room:
                    room -= row["size"] + LINE_START
                    ranked.append(int(row["id"]))
        # A small model's prompt is cut from the end, so the best few go ahead of the facts.
        return await self._hits(viewer, [*ranked[:3], *facts, *ranked[3:]])

    async def search(self, viewer: Viewer, text: str, now: datetime, limit: int, *, floor: bool = True) -> list[Hit]:
        """The best of all rows, ended facts among them. Without the `floor`, even those that seem unrelated."""
        async with self.indexes.open(viewer) as index:
            query = read_query(index, text, now)
        if index.rows["embedded"].any():
            query.vector = await self._embed_query(query, viewer)
        return await self._hits(viewer, (await self._rank(viewer, query, limit, floor))["id"].tolist())

    async def keep_exchange(
        self, tx: Transaction, viewer: Viewer, source: int, at: float, speaker: str, said: str, answer: str
    ) -> None:
        """Called with each finished turn. `said` or `answer` is empty where it must stay out of memory."""
        turn = {"scope": viewer.scope, "author": viewer.user, "source": source, "at": at}
        rows = episode_rows(said, **turn, kind="said", speaker=speaker, unstudied=True)
        rows += episode_rows(answer, **turn, kind="answer", speaker="", unstudied=False)
        for row in await tx.rows(INSERT, rows) if rows else []:
            tx.changed(memories, None, row)

    async def _rank(
        self, viewer: Viewer, query: Query, limit: int, floor: bool, left_out: Collection[int] = ()
    ) -> NDArray[np.void]:
        def best(index: Index, blocks: Blocks) -> NDArray[np.void]:
            scores, related = score(index, blocks, query, self.embedder.floor if self.embedder else 1)
            places = np.flatnonzero((related | (not floor)) & ~np.isin(index.rows["id"], np.asarray(left_out)))[::-1]
            if len(places) > limit:
                places = places[scores[places] >= np.partition(scores[places], -limit)[-limit]]
            return index.rows[places[np.argsort(-scores[places], kind="stable")[:limit]]]  # Of equals, the newest.

        async with self.indexes.open(viewer) as index:
            blocks = {} if query.vector is None else await self.vectors.blocks(index, viewer, len(query.vector))
            if len(index.rows) > ROWS_ON_THE_LOOP:
                return await asyncio.to_thread(best, index, blocks)
            return best(index, blocks) if len(index.rows) else index.rows

    async def _hits(self, viewer: Viewer, ids: list[int]) -> list[Hit]:
        query = select(*memories.c["id", "kind", "text", "speaker", "at", "ended", "label"])
        found = {row.id: Hit(*row) for row in await self._db.rows(query.where(with_ids(viewer, ids)))} if ids else {}
        return [found[row_id] for row_id in ids if row_id in found]

    async def _embed_query(self, query: Query, viewer: Viewer) -> Vectors | None:
        if not self.embedder or not query.texts[0].strip() or time.monotonic() < self._resting_until:
            return None
        try:
            async with asyncio.timeout(self.query_seconds):
                vectors = unit(await self.embedder.embed(query.texts, viewer.user, query=True))
        except (EmbedderDown, TimeoutError) as error:
            log.warning("Memory is searched by keyword for now: %s", str(error) or "the embedder is slow")
            self._resting_until = time.monotonic() + REST_SECONDS
            return None
        return unit(vectors[0] + CONTEXT * vectors[1:].sum(axis=0))

    async def embed_in_background(self) -> None:
        """At once at the start and for a fact. Episodes share requests, since the history holds them for a while."""
        pause = 2
        while self.embedder:
            self._written.clear()
            self._urgent.clear()
            try:
                await self.embedder.prepare()
                embedded = await self.embed_batch()
            except EmbedderDown as error:
                log.error("Memories wait for their vectors, and are found by keyword meanwhile: %s", error)
                await asyncio.sleep(pause := min(pause * 2, 600))
                continue
            pause, due = 2, time.monotonic() + BATCH_GAP_SECONDS * bool(embedded)
            if embedded < BATCH:
                await self._written.wait()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._urgent.wait(), max(GATHER_SECONDS, due - time.monotonic()))

    async def embed_batch(self) -> int:
        """Give vectors to some of the rows that have none from this embedder, and count them."""
        assert self.embedder
        name = self.embedder.name
        if rows := await self._db.rows(select(*memories.c["id", "author", "text"]).where(lacking(name)).limit(BATCH)):
            user = rows[0].author if len({row.author for row in rows}) == 1 else SHARED
            vectors = await self.embedder.embed([row.text for row in rows], user)
            values = [{"row": row.id, "vector": packed(vector)} for row, vector in zip(rows, vectors, strict=True)]
            async with self._db.transaction() as tx:
                await tx.execute(
                    update(memories).where(memories.c.id == bindparam("row")).values(embedder=name), values
                )
                for row in await tx.rows(NOTICE.where(among(memories, (row.id for row in rows)))):
                    tx.changed(memories, row, row)
        return len(rows)

    def _notice(self, before: Record | None, after: Record | None) -> None:
        if not before:
            self._written.set()
            if after and after.kind == "fact":
                self._urgent.set()
