"""Finding the memories that bear on a message."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from .background_embedding import BackgroundEmbedding
from .embedders import Embedder, EmbedderDown, Vectors, unit_vectors
from .episodes import episode_rows, insert_episodes, is_worth_keeping
from .filler import has_subject, is_filler
from .hits import HITS, PHOTO, Hit
from .index import FACT, KINDS, Corpus, Indexes
from .questions import is_self_contained
from .ranking import EARLIER_WEIGHT, Query, Scores, close_cosine, read_query, score
from .repeats import without_repeats
from .selection import (
    BEST_FEW,
    ERRAND_ROOM,
    WHOLE_ROOM,
    best_places,
    facts_that_fit,
    further_places,
    hits_that_fit,
    is_about_the_past,
    surplus_passages,
)
from .store.database import Database, Transaction
from .store.scope import Viewer, grants, visible_among
from .store.tables import memories
from .vectors import Blocks, VectorCache, cosines_of

log = logging.getLogger(__name__)
QUERY_SECONDS = 1
# For how long the embedder is not asked for queries after it has failed one.
SHORTEST_REST_SECONDS = 15
LONGEST_REST_SECONDS = 600
AHEAD_OF_FACTS = 2
MOST_CLOSE = 30
ROWS_ON_THE_LOOP = 5000  # More than this are ranked in a thread.

T = TypeVar("T")


class Candidates(NamedTuple):
    """The rows that a turn's prompt may get, the best first."""

    follows: dict[int, int]  # Under each one's id, that of the row before it.
    episode_room: int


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
        """Find what a turn's prompt gets, the most relevant first: all current facts if they fit, and ranked rows.

        `earlier` is the message before, and `skip` the turns that the history holds.
        """
        corpus, _blocks = await self._read(viewer)
        rows = corpus.rows
        # The history has neither a turn's facts nor what its photos show.
        in_history = (rows["kind"] != FACT) & (rows["kind"] != KINDS[PHOTO]) & np.isin(rows["source"], list(skip))
        fact_places = facts_that_fit(corpus)
        fact_ids = rows["id"][fact_places].tolist()
        left_out = in_history | rows["ended"] | corpus.filler()
        left_out[fact_places] = True
        candidates = None
        if has_subject(text) and not left_out.all():
            query = read_query(corpus, text, now, earlier)
            # A fact that does not fit, such as an allergy, can bear on any errand.
            needs_meaning = not is_self_contained(text) or (rows["kind"][~left_out] == FACT).any()
            if needs_meaning and rows["embedded"][~left_out].any():
                query.vector = await self._embed_query(query, viewer)
            candidates = await self._rank(viewer, query, partial(_candidates, query, rows["id"][left_out]))
        follows, episode_room = candidates or Candidates({}, 0)
        hits = without_repeats(await self.read(viewer, [*fact_ids, *follows]), now.tzinfo)
        facts = [hit for hit in hits if hit.id not in follows]
        ranked = [hit for hit in hits if hit.id in follows]
        for hit in ranked:
            hit.follows = follows[hit.id]
        ranked = hits_that_fit(ranked, facts, episode_room, now.tzinfo)
        # A small model's prompt is cut from the end, so the very best go ahead of the facts.
        return [*ranked[:AHEAD_OF_FACTS], *facts, *ranked[AHEAD_OF_FACTS:]]

    async def search(
        self, viewer: Viewer, text: str, now: datetime, limit: int, *, floor: bool = True, by_meaning: bool = True
    ) -> list[Hit]:
        """Find the best of all rows, ended facts among them. Without the `floor`, even those that seem unrelated."""
        corpus, _blocks = await self._read(viewer)
        query = read_query(corpus, text, now)
        if by_meaning and corpus.rows["embedded"].any():
            query.vector = await self._embed_query(query, viewer)
        ids = await self._rank(viewer, query, partial(_best_ids, limit, floor))
        return await self.read(viewer, ids or [])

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
        threshold = close_cosine(self.embedder.floor)
        closest = np.argsort(-cosines)[:MOST_CLOSE]
        return [int(ids[place]) for place in closest if cosines[place] >= threshold]

    async def keep_exchange(
        self,
        tx: Transaction,
        viewer: Viewer,
        source: int,
        at: float,
        speaker: str,
        said: str,
        answer: str,
        *,
        answer_is_outside: bool = False,
    ) -> None:
        """Store a finished turn as episodes, but for filler. `said` or `answer` is empty where it must stay out."""
        turn = {"scope": viewer.scope, "author": viewer.user, "source": source, "at": at}
        rows = []
        if await is_worth_keeping(tx, viewer.scope, said):
            rows += episode_rows(said, **turn, kind="said", speaker=speaker, unstudied=True, outside=False)
        if not is_filler(answer):
            rows += episode_rows(answer, **turn, kind="answer", speaker="", unstudied=False, outside=answer_is_outside)
        await insert_episodes(tx, rows)

    async def embed_in_background(self) -> None:
        """Give vectors to rows as they come, until cancelled. With no embedder it returns at once."""
        if self._background:
            await self._background.run()

    async def embed_batch(self) -> int:
        """Give vectors to some of the rows that wait for them, and count those."""
        assert self._background
        return await self._background.embed_batch()

    async def _rank(self, viewer: Viewer, query: Query, choose: Callable[[Corpus, Scores], T]) -> T | None:
        """Score the rows that a viewer sees, and return what `choose` makes of that. With no rows, return None."""
        corpus, blocks = await self._read(viewer, 0 if query.vector is None else len(query.vector))
        floor = self.embedder.floor if self.embedder else 1

        def score_and_choose() -> T:
            return choose(corpus, score(corpus, blocks, query, floor))

        if not len(corpus.rows):
            return None
        if len(corpus.rows) > ROWS_ON_THE_LOOP:
            return await asyncio.to_thread(score_and_choose)
        return score_and_choose()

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

    async def read(self, viewer: Viewer, ids: list[int]) -> list[Hit]:
        """Those of these memories that the viewer sees, in the order given."""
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


def _best_ids(limit: int, floor: bool, corpus: Corpus, scores: Scores) -> list[int]:
    eligible = ~corpus.filler()
    if floor:
        eligible &= scores.related
    eligible &= ~surplus_passages(corpus, scores, eligible)
    ids: list[int] = corpus.rows["id"][best_places(scores.total, eligible, limit)].tolist()
    return ids


def _candidates(query: Query, left_out: NDArray[np.int64], corpus: Corpus, scores: Scores) -> Candidates:
    """The best few rows, and for a question about the past enough further ones to fill the whole room."""
    ids = corpus.rows["id"]
    says_something = ~corpus.filler()
    eligible = says_something & ~np.isin(ids, left_out)
    eligible &= ~surplus_passages(corpus, scores, eligible & scores.related)
    places = best_places(scores.total, eligible & scores.related, BEST_FEW)
    room = ERRAND_ROOM
    if is_about_the_past(corpus, query, scores):
        places = np.concatenate([places, further_places(corpus, query, scores, eligible)])
        room = WHOLE_ROOM
    ids_before = np.zeros_like(ids)
    ids_before[np.flatnonzero(says_something)[1:]] = ids[says_something][:-1]
    return Candidates(dict(zip(ids[places].tolist(), ids_before[places].tolist(), strict=True)), room)


def _highest_cosines(blocks: Blocks, vectors: Vectors) -> Vectors:
    """Each row's cosine with whichever of the vectors is closest to it."""
    highest: Vectors = np.max([cosines_of(blocks, vector) for vector in vectors], axis=0)
    return highest
