"""Finding the memories that bear on a message."""

import asyncio
import logging
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from .background_embedding import BackgroundEmbedding
from .embedders import Embedder, EmbedderDown, Vectors, unit_vectors
from .episodes import episode_rows, insert_episodes
from .index import FACT, Corpus, Indexes
from .ranking import EARLIER_WEIGHT, Query, read_query, score
from .store.database import Database, Transaction
from .store.scope import Viewer, grants, visible_among
from .store.tables import memories
from .vectors import Blocks, VectorCache, cosines_of

log = logging.getLogger(__name__)
QUERY_SECONDS = 1
# For how long the embedder is not asked for queries after it has failed one.
SHORTEST_REST_SECONDS = 15
LONGEST_REST_SECONDS = 600
RECALL_CHARACTERS = 6000  # about 1,500 tokens
FACT_CHARACTERS = 4000  # of those
LINE_START_CHARACTERS = 35
MOST_RANKED = 10
MOST_CLOSE = 30
CLOSE = 0.25  # How far a paraphrase lies on the way from the embedder's floor to the very same text.
ROWS_ON_THE_LOOP = 5000  # More than this are ranked in a thread.
HITS = select(*memories.c["id", "kind", "text", "speaker", "at", "ended", "label", "scope", "author"])


@dataclass
class Hit:
    id: int
    kind: str
    text: str
    speaker: str
    at: float
    ended: float | None = None
    label: str | int | None = None
    scope: int = 0
    author: int = 0


class Memory:
    """Everyone's memories, as the rest of the program reaches them."""

    def __init__(self, db: Database, embedder: Embedder | None) -> None:
        self._db = db
        self.embedder = embedder
        self.indexes = Indexes(db, embedder.name if embedder else "")
        self.vectors = VectorCache(db)
        self.query_seconds: float = QUERY_SECONDS
        self._resting_until = 0.0
        self._background = BackgroundEmbedding(db, embedder) if embedder else None

    async def recall(
        self, viewer: Viewer, text: str, now: datetime, earlier: str = "", skip: Collection[int] = ()
    ) -> list[Hit]:
        """Find what a turn's prompt gets: all current facts if they fit, and the best of the other rows.

        `earlier` is the message before, and `skip` the turns that the history holds.
        """
        corpus, _blocks = await self._read(viewer)
        rows = corpus.rows
        in_history = (rows["kind"] != FACT) & np.isin(rows["source"], list(skip))
        fact_places = _facts_that_fit(corpus)
        facts = rows["id"][fact_places].tolist()
        room = RECALL_CHARACTERS - np.sum(rows["size"][fact_places] + LINE_START_CHARACTERS)
        left_out = in_history | rows["ended"]
        left_out[fact_places] = True
        ranked = []
        if not left_out.all():
            query = read_query(corpus, text, now, earlier)
            if rows["embedded"][~left_out].any():
                query.vector = await self._embed_query(query, viewer)
            best = await self._rank(viewer, query, MOST_RANKED, floor=True, left_out=rows["id"][left_out])
            ranked = _ids_that_fit(best, room)
        # A small model's prompt is cut from the end, so the best few go ahead of the facts.
        return await self._hits(viewer, [*ranked[:3], *facts, *ranked[3:]])

    async def search(
        self, viewer: Viewer, text: str, now: datetime, limit: int, *, floor: bool = True, by_meaning: bool = True
    ) -> list[Hit]:
        """Find the best of all rows, ended facts among them. Without the `floor`, even those that seem unrelated."""
        corpus, _blocks = await self._read(viewer)
        query = read_query(corpus, text, now)
        if by_meaning and corpus.rows["embedded"].any():
            query.vector = await self._embed_query(query, viewer)
        best = await self._rank(viewer, query, limit, floor=floor)
        return await self._hits(viewer, best["id"].tolist())

    async def close_to(self, viewer: Viewer, texts: Sequence[str]) -> list[int]:
        """The ids of the rows that mean much the same as one of the texts, the closest first."""
        corpus, _blocks = await self._read(viewer)
        if not corpus.rows["embedded"].any() or not self.embedder:
            return []
        vectors = await self._embed_texts(texts, viewer)
        if vectors is None:
            return []
        corpus, blocks = await self._read(viewer, vectors.shape[1])
        ids = corpus.rows["id"][corpus.rows["embedded"]]
        if not blocks:
            return []
        cosines = await asyncio.to_thread(_highest_cosines, blocks, vectors)
        threshold = self.embedder.floor + (1 - self.embedder.floor) * CLOSE
        closest = np.argsort(-cosines)[:MOST_CLOSE]
        return [int(ids[place]) for place in closest if cosines[place] >= threshold]

    async def keep_exchange(
        self, tx: Transaction, viewer: Viewer, source: int, at: float, speaker: str, said: str, answer: str
    ) -> None:
        """Store a finished turn as episodes. `said` or `answer` is empty where it must stay out of memory."""
        turn = {"scope": viewer.scope, "author": viewer.user, "source": source, "at": at}
        rows = episode_rows(said, **turn, kind="said", speaker=speaker, unstudied=True)
        rows += episode_rows(answer, **turn, kind="answer", speaker="", unstudied=False)
        await insert_episodes(tx, rows)

    async def embed_in_background(self) -> None:
        """Give vectors to rows as they come, until cancelled. With no embedder it returns at once."""
        if self._background:
            await self._background.run()

    async def embed_batch(self) -> int:
        """Give vectors to some of the rows that wait for them, and count those."""
        assert self._background
        return await self._background.embed_batch()

    async def _rank(
        self, viewer: Viewer, query: Query, limit: int, *, floor: bool, left_out: Collection[int] = ()
    ) -> NDArray[np.void]:
        """The best rows that a viewer sees, the very best first."""
        corpus, blocks = await self._read(viewer, 0 if query.vector is None else len(query.vector))

        def best_rows() -> NDArray[np.void]:
            scores, related = score(corpus, blocks, query, self.embedder.floor if self.embedder else 1)
            eligible = ~np.isin(corpus.rows["id"], np.asarray(left_out))
            if floor:
                eligible &= related
            return corpus.rows[_best_places(scores, eligible, limit)]

        if not len(corpus.rows):
            return corpus.rows
        if len(corpus.rows) > ROWS_ON_THE_LOOP:
            return await asyncio.to_thread(best_rows)
        return best_rows()

    async def _read(self, viewer: Viewer, dimensions: int = 0) -> tuple[Corpus, Blocks]:
        """All that a viewer sees, and if their `dimensions` are given, the vectors of its embedded rows."""
        parts = []
        blocks: Blocks = {}
        spaces_with_vectors = 0
        for grant in grants(memories, viewer):
            async with self.indexes.open(grant) as index:
                if dimensions and index.rows["embedded"].any():
                    blocks |= await self.vectors.blocks(index, dimensions)
                    spaces_with_vectors += 1
                parts.append(index.snapshot())
        self.indexes.cache.trim(keep=len(parts))
        if spaces_with_vectors:
            self.vectors.cache.trim(keep=spaces_with_vectors)
        return Corpus.join(parts), blocks

    async def _hits(self, viewer: Viewer, ids: list[int]) -> list[Hit]:
        if not ids:
            return []
        rows = await self._db.rows(HITS.where(visible_among(memories, viewer, ids)))
        found = {row.id: Hit(*row) for row in rows}
        return [found[row_id] for row_id in ids if row_id in found]

    async def _embed_query(self, query: Query, viewer: Viewer) -> Vectors | None:
        vectors = await self._embed_texts(query.texts, viewer)
        if vectors is None:
            return None
        return unit_vectors(vectors[0] + EARLIER_WEIGHT * vectors[1:].sum(axis=0))

    async def _embed_texts(self, texts: Sequence[str], viewer: Viewer) -> Vectors | None:
        """Embed texts for a search, or return None if it has to go by keywords alone."""
        if not self.embedder or not texts[0].strip() or time.monotonic() < self._resting_until:
            return None
        try:
            async with asyncio.timeout(self.query_seconds):
                return unit_vectors(await self.embedder.embed(texts, viewer.user, query=True))
        except (EmbedderDown, TimeoutError) as error:
            log.warning("Memory is searched by keyword for now: %s", str(error) or "the embedder is slow")
            wait = error.wait if isinstance(error, EmbedderDown) else 0
            rest = min(max(wait, SHORTEST_REST_SECONDS), LONGEST_REST_SECONDS)
            self._resting_until = time.monotonic() + rest
            return None


def _facts_that_fit(corpus: Corpus) -> list[int]:
    """The positions of the current facts of each space whose facts all fit, the chat's own and the newest first."""
    rows = corpus.rows
    current = np.flatnonzero((rows["kind"] == FACT) & ~rows["ended"])
    places = []
    room = FACT_CHARACTERS
    for of_space in np.split(current, current.searchsorted(corpus.starts[1:])):
        size = np.sum(rows["size"][of_space] + LINE_START_CHARACTERS)
        if size <= room:
            room -= size
            places += of_space[::-1].tolist()
    return places


def _best_places(scores: Vectors, eligible: NDArray[np.bool_], limit: int) -> NDArray[np.intp]:
    """The positions of the highest eligible scores, in order. Of equals, the newest comes first."""
    places = np.flatnonzero(eligible)[::-1]
    if len(places) > limit:
        lowest_needed = np.partition(scores[places], -limit)[-limit]
        places = places[scores[places] >= lowest_needed]
    order = np.argsort(-scores[places], kind="stable")
    return places[order[:limit]]


def _ids_that_fit(rows: NDArray[np.void], room: int) -> list[int]:
    """The ids of as many rows as fit in so many characters. One that is too long is passed over."""
    ids = []
    for row in rows:
        size = row["size"] + LINE_START_CHARACTERS
        if size <= room:
            room -= size
            ids.append(int(row["id"]))
    return ids


def _highest_cosines(blocks: Blocks, vectors: Vectors) -> Vectors:
    """Each row's cosine with whichever of the vectors is closest to it."""
    highest: Vectors = np.max([cosines_of(blocks, vector) for vector in vectors], axis=0)
    return highest
