"""Giving vectors to the rows that have none, in batches that no chat waits for."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import ColumnElement, bindparam, func, select, update
from tenacity import RetryCallState, retry, retry_if_exception_type, wait_exponential

from .embedders import LARGEST_BATCH, Embedder, EmbedderDown, QuotaReached, Vectors, pack_vector
from .hits import PASSAGE
from .index import COLUMNS
from .ledger import SHARED
from .store.batches import among
from .store.database import Database, Record
from .store.tables import memories

log = logging.getLogger(__name__)
GATHER_SECONDS = 3
BATCH_GAP_SECONDS = 60
LONGEST_PAUSE_SECONDS = 3600  # A quota can be raised, or credit added.
BACK_OFF = wait_exponential(multiplier=4, max=600)
FOR_LISTENERS = select(*COLUMNS, memories.c.scope, memories.c.author)


def _failure_of(attempt: RetryCallState) -> EmbedderDown:
    assert attempt.outcome
    error = attempt.outcome.exception()
    assert isinstance(error, EmbedderDown)
    return error


def _pause_after(attempt: RetryCallState) -> float:
    """The seconds of the back-off, or more if the embedder has said how long to wait."""
    pause = max(BACK_OFF(attempt), _failure_of(attempt).wait)
    return min(pause, LONGEST_PAUSE_SECONDS)


def _log_failure(attempt: RetryCallState) -> None:
    log.error("Memories wait for their vectors, and are found by keyword meanwhile: %s", _failure_of(attempt))


class BackgroundEmbedding:
    def __init__(self, db: Database, embedder: Embedder) -> None:
        self._db = db
        self._embedder = embedder
        self._has_backlog = False
        self._row_added = asyncio.Event()
        self._fact_added = asyncio.Event()
        db.listen(memories, self._on_change)

    async def run(self) -> None:
        """Embed rows as they come: at once at the start, and for a fact.

        Episodes wait to share a request, since the history holds them for a while.
        """
        while True:
            embedded = await self._embed_when_possible()
            if self._has_backlog:
                continue
            next_batch_at = time.monotonic()
            if embedded:
                next_batch_at += BATCH_GAP_SECONDS
            await self._row_added.wait()
            gathering_seconds = max(GATHER_SECONDS, next_batch_at - time.monotonic())
            with suppress(TimeoutError):
                async with asyncio.timeout(gathering_seconds):  # On Python 3.11, wait_for can swallow a cancellation.
                    await self._fact_added.wait()

    async def embed_batch(self) -> int:
        """Give vectors to some of the rows that have none from this embedder, and count them."""
        rows = await self._waiting_rows()
        self._has_backlog = False
        if not rows:
            return 0
        size = await self._embedder.batch_size()
        self._has_backlog = len(rows) >= size
        rows = rows[:size]
        authors = {row.author for row in rows}
        user = rows[0].author if len(authors) == 1 else SHARED
        vectors = await self._embedder.embed([row.text for row in rows], user)
        await self._store([row.id for row in rows], vectors)
        return len(rows)

    @retry(retry=retry_if_exception_type(EmbedderDown), wait=_pause_after, before_sleep=_log_failure)
    async def _embed_when_possible(self) -> int:
        """Embed one batch. A quota is waited out here, so that it does not lengthen the back-off after a failure."""
        while True:
            self._row_added.clear()
            self._fact_added.clear()
            try:
                await self._embedder.prepare()
                return await self.embed_batch()
            except QuotaReached as reached:
                log.info("Memories wait for their vectors: %s", reached)
                await asyncio.sleep(min(reached.wait, LONGEST_PAUSE_SECONDS))

    async def _waiting_rows(self) -> list[Record]:
        """The rows that have no vector, then those that have another embedder's, and last the passages of files."""
        batch = select(*memories.c["id", "author", "text"]).limit(LARGEST_BATCH)
        is_passage = memories.c.kind == PASSAGE
        # The newest first, so that what is said today does not wait behind an import of weeks.
        unembedded = batch.where(memories.c.embedder.is_(None), ~is_passage).order_by(memories.c.id.desc())
        rows = list(await self._db.rows(unembedded))
        if len(rows) >= LARGEST_BATCH:
            return rows
        lacks_vector = _lacks_vector_from(self._embedder)
        outdated = lacks_vector & (memories.c.embedder.is_not(None) | is_passage)
        others = await self._db.rows(batch.add_columns(memories.c.kind).where(outdated).order_by(is_passage))
        passages = [row for row in others if row.kind == PASSAGE]
        rows += [row for row in others if row.kind != PASSAGE]
        if passages:
            rows += passages[: max(0, self._embedder.room_for_passages() - len(rows))]
        return rows

    async def _store(self, ids: Sequence[int], vectors: Vectors) -> None:
        statement = update(memories).where(memories.c.id == bindparam("row")).values(embedder=self._embedder.name)
        values = [{"row": row_id, "vector": pack_vector(vector)} for row_id, vector in zip(ids, vectors, strict=True)]
        async with self._db.transaction() as tx:
            await tx.execute(statement, values)
            for row in await tx.rows(FOR_LISTENERS.where(among(memories, ids))):
                tx.changed(memories, row, row)

    def _on_change(self, before: Record | None, after: Record | None) -> None:
        if before:
            return
        self._row_added.set()
        if after and after.kind == "fact":
            self._fact_added.set()


async def count_unembedded(db: Database, embedder: Embedder) -> int:
    """Count the rows that have no vector from this embedder."""
    count: int = await db.value(select(func.count()).where(_lacks_vector_from(embedder)))
    return count


def _lacks_vector_from(embedder: Embedder) -> ColumnElement[bool]:
    stored = memories.c.embedder
    # Unlike "!=", these comparisons can use the index.
    return stored.is_(None) | (stored < embedder.name) | (stored > embedder.name)
