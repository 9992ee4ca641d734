"""Finding what bears on a message, by embedding and by keyword."""

import asyncio
import logging
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

import numpy as np
import Stemmer
from sqlalchemy import bindparam, select, update

from .embedders import Embedder, EmbedderDown, Vectors
from .store.database import Database, Record, Transaction
from .store.scope import Viewer, visible
from .store.tables import memories

log = logging.getLogger(__name__)
QUERY_SECONDS = 1
RECALL_CHARACTERS = 6000
stemmer = Stemmer.Stemmer("english")


@dataclass
class Hit:
    id: int
    kind: str
    text: str
    speaker: str
    at: float


def terms(text: str) -> set[str]:
    return set(stemmer.stemWords(re.findall(r"\w{3,}", text.casefold())))


class Memory:
    def __init__(self, db: Database, embedder: Embedder | None) -> None:
        self._db, self._embedder = db, embedder
        self._written = asyncio.Event()
        db.listen(memories, lambda _before, _after: self._written.set())

    async def recall(
        self, viewer: Viewer, text: str, now: datetime, earlier: str = "", skip: Collection[int] = ()
    ) -> list[Hit]:
        """What a turn's prompt gets. `earlier` is the message before, and `skip` the turns that the history holds."""
        rows = await self._db.rows(select(memories).where(visible(memories, viewer), memories.c.ended.is_(None)))
        vector, wanted = await self._embed_query(text, viewer) if rows else None, terms(text)

        def score(row: Record) -> float:
            shared = len(wanted & terms(row.text)) / (len(wanted) or 1)
            if vector is None or not self._embedder or row.embedder != self._embedder.name:
                return shared
            stored = np.frombuffer(row.vector, np.float32)
            return shared + float(stored @ vector / np.linalg.norm(stored) / np.linalg.norm(vector))

        hits, room = [], RECALL_CHARACTERS
        for row in sorted(rows, key=score, reverse=True):
            if (room := room - len(row.text) - 20) < 0:
                break
            hits.append(Hit(row.id, row.kind, row.text, row.speaker, row.at))
        return hits

    async def keep_exchange(
        self, tx: Transaction, viewer: Viewer, source: int, at: float, speaker: str, said: str, answer: str
    ) -> None:
        """Called with each finished turn. `said` or `answer` is empty where it must stay out of memory."""

    async def _embed_query(self, text: str, viewer: Viewer) -> Vectors | None:
        if self._embedder and text.strip():
            with suppress(EmbedderDown, TimeoutError):
                async with asyncio.timeout(QUERY_SECONDS):
                    vector: Vectors = (await self._embedder.embed([text[:4000]], viewer.user, query=True))[0]
                    return vector
        return None

    async def embed_in_background(self) -> None:
        while self._embedder:
            self._written.clear()
            try:
                if not await self._embed_batch(self._embedder):
                    await self._written.wait()
            except EmbedderDown as error:
                log.warning("Embeddings are down (%s); trying again in 10 s", error)
                await asyncio.sleep(10)

    async def _embed_batch(self, embedder: Embedder) -> bool:
        lacking = select(memories).where(memories.c.embedder.is_distinct_from(embedder.name))
        rows = await self._db.rows(lacking.order_by(memories.c.author).limit(100))
        for author, group in groupby(rows, lambda row: row.author):
            batch = list(group)
            vectors = await embedder.embed([row.text for row in batch], author)
            await self._db.execute(
                update(memories).where(memories.c.id == bindparam("row")).values(embedder=embedder.name),
                [{"row": row.id, "vector": vector.tobytes()} for row, vector in zip(batch, vectors, strict=True)],
            )
        return bool(rows)
