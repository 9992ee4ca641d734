"""Keeping what is said, and finding what bears on a message."""

import asyncio
import logging
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, bindparam, insert, select, update

from .embedders import LARGEST_BATCH, Embedder, EmbedderDown, QuotaReached, Vectors, packed, unit
from .index import COLUMNS, FACT, Index, Indexes, profile, with_ids
from .ledger import SHARED
from .ranking import CONTEXT, Query, read_query, score
from .store.batches import among
from .store.database import Database, Record, Transaction
from .store.scope import Viewer
from .store.tables import memories
from .vectors import Blocks, VectorCache, cosines_of
from .words import passages

log = logging.getLogger(__name__)
QUERY_SECONDS, REST_SECONDS = 1, 15
GATHER_SECONDS, BATCH_GAP_SECONDS = 3, 60
LONGEST_PAUSE_SECONDS = 3600  # A quota can be raised, or credit added.
RECALL_CHARACTERS, FACT_CHARACTERS, LINE_START = 6000, 4000, 35  # about 1,500 tokens in all
MOST_RANKED = 10
MOST_CLOSE = 30
CLOSE = 0.25  # How far a paraphrase lies on the way from the embedder's floor to the very same text.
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
        self._has_backlog = False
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

    async def search(
        self, viewer: Viewer, text: str, now: datetime, limit: int, *, floor: bool = True, by_meaning: bool = True
    ) -> list[Hit]:
        """The best of all rows, ended facts among them. Without the `floor`, even those that seem unrelated."""
        async with self.indexes.open(viewer) as index:
            query = read_query(index, text, now)
        if by_meaning and index.rows["embedded"].any():
            query.vector = await self._embed_query(query, viewer)
        return await self._hits(viewer, (await self._rank(viewer, query, limit, floor))["id"].tolist())

    async def close_to(self, viewer: Viewer, texts: Sequence[str]) -> list[int]:
        """The ids of the rows that mean much the same as one of the texts, the closest first."""
        async with self.indexes.open(viewer) as index:
            has_vectors = index.rows["embedded"].any()
        vectors = await self._embed_texts(texts, viewer) if has_vectors else None
        if vectors is None or not self.embedder:
            return []
        async with self.indexes.open(viewer) as index:
            blocks = await self.vectors.blocks(index, viewer, vectors.shape[1])
            ids = index.rows["id"][index.rows["embedded"]]
        if not blocks:
            return []
        cosines = await asyncio.to_thread(lambda: np.max([cosines_of(blocks, vector) for vector in vectors], axis=0))
        threshold = self.embedder.floor + (1 - self.embedder.floor) * CLOSE
        return [int(ids[place]) for place in np.argsort(-cosines)[:MOST_CLOSE] if cosines[place] >= threshold]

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
        vectors = await self._embed_texts(query.texts, viewer)
        return None if vectors is None else unit(vectors[0] + CONTEXT * vectors[1:].sum(axis=0))

    async def _embed_texts(self, texts: Sequence[str], viewer: Viewer) -> Vectors | None:
        if not self.embedder or not texts[0].strip() or time.monotonic() < self._resting_until:
            return None
        try:
            async with asyncio.timeout(self.query_seconds):
                return unit(await self.embedder.embed(texts, viewer.user, query=True))
        except (EmbedderDown, TimeoutError) as error:
            log.warning("Memory is searched by keyword for now: %s", str(error) or "the embedder is slow")
            wait = error.wait if isinstance(error, EmbedderDown) else 0
            self._resting_until = time.monotonic() + min(max(wait, REST_SECONDS), 600)
            return None

    async def embed_in_background(self) -> None:
        """At once at the start and for a fact. Episodes share requests, since the history holds them for a while."""
        pause = 2
        while self.embedder:
            self._written.clear()
            self._urgent.clear()
            try:
                await self.embedder.prepare()
                embedded = await self.embed_batch()
            except QuotaReached as reached:
                log.info("Memories wait for their vectors: %s", reached)
                await asyncio.sleep(min(reached.wait, LONGEST_PAUSE_SECONDS))
                continue
            except EmbedderDown as error:
                log.error("Memories wait for their vectors, and are found by keyword meanwhile: %s", error)
                pause = min(pause * 2, 600)
                await asyncio.sleep(min(max(pause, error.wait), LONGEST_PAUSE_SECONDS))
                continue
            pause, due = 2, time.monotonic() + BATCH_GAP_SECONDS * bool(embedded)
            if not self._has_backlog:
                await self._written.wait()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._urgent.wait(), max(GATHER_SECONDS, due - time.monotonic()))

    async def embed_batch(self) -> int:
        """Give vectors to some of the rows that have none from this embedder, and count them."""
        assert self.embedder
        name = self.embedder.name
        waiting = select(*memories.c["id", "author", "text"]).limit(LARGEST_BATCH)
        # The newest first, so that what is said today does not wait behind an import of weeks.
        rows = await self._db.rows(waiting.where(memories.c.embedder.is_(None)).order_by(memories.c.id.desc()))
        self._has_backlog = False
        if len(rows) < LARGEST_BATCH:
            outdated = await self._db.rows(waiting.where(lacking(name), memories.c.embedder.is_not(None)))
            rows = [*rows, *outdated]
        if rows:
            size = await self.embedder.batch_size()
            self._has_backlog = len(rows) >= size
            rows = rows[:size]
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
