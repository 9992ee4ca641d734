"""Choosing the rows for a turn's prompt: how much room a message gets, and what fills it."""

from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo

import numpy as np
from numpy.typing import NDArray

from .embedders import Vectors
from .hits import PASSAGE, Hit
from .index import FACT, KINDS, Corpus
from .questions import Asking, is_in_past_tense, what_is_asked
from .ranking import MOST_TERMS, Query, Scores, topic_scores
from .words import term_codes

# All in characters, with the leads and headings that the prompt gives the rows.
WHOLE_ROOM = 8500  # about 2,100 tokens
ERRAND_ROOM = 880  # for all but facts; the longest passage fits
FACT_ROOM = 4000
MOST_OF_KIND = {"fact": FACT_ROOM, "answer": WHOLE_ROOM // 2}  # among the ranked rows
FACT_LEAD = 35
DAY_HEADING = 19
SPEAKER_LEAD = 3  # beside the name
USUAL_LEAD = 8  # where the name is not at hand

QUOTE_TAGS = 60  # beside its origin

BEST_FEW = 10
MOST_PASSAGES_A_FILE = 3
MOST_PASSAGES = 5
MOST_CANDIDATES = 300
SPARE = 1.2  # More is read than fits, since repeats drop out.
SIZE_PENALTY = 1  # for each factor of e in a row's size


def facts_that_fit(corpus: Corpus) -> list[int]:
    """The positions of the current facts of each space whose facts all fit, the chat's own and the newest first."""
    rows = corpus.rows
    current = np.flatnonzero((rows["kind"] == FACT) & ~rows["ended"])
    places = []
    room = FACT_ROOM
    for of_space in np.split(current, current.searchsorted(corpus.starts[1:])):
        size = np.sum(rows["size"][of_space] + FACT_LEAD)
        if size <= room:
            room -= size
            places += of_space[::-1].tolist()
    return places


def is_about_the_past(corpus: Corpus, query: Query, scores: Scores) -> bool:
    """Whether a message gets the whole room. Where its words leave that open, what memory holds decides."""
    asking = what_is_asked(query.message)
    if asking is Asking.NOTHING:
        return False
    if query.speakers:
        return True
    if asking is Asking.UNCLEAR and query.earlier:
        asked_before = what_is_asked(query.earlier)
        if asked_before in (Asking.THE_PAST, Asking.THE_PRESENT) and not scores.has_close_row:
            asking = asked_before
    if asking is not Asking.UNCLEAR:
        return asking is Asking.THE_PAST
    if query.names_earlier_days or scores.has_close_row:
        return True
    names = [word for word in query.message.split()[1:] if word[0].isupper()]
    if _share_known(corpus, " ".join(names)) > 0:
        return True
    return is_in_past_tense(query.message) and _share_known(corpus, query.message) >= 0.5


def best_places(scores: Vectors, eligible: NDArray[np.bool_], limit: int) -> NDArray[np.intp]:
    """The positions of the highest eligible scores, in order. Of equals, the newest comes first."""
    places = np.flatnonzero(eligible)[::-1]
    if len(places) > limit:
        lowest_needed = np.partition(scores[places], -limit)[-limit]
        places = places[scores[places] >= lowest_needed]
    order = np.argsort(-scores[places], kind="stable")
    return places[order[:limit]]


def surplus_passages(corpus: Corpus, scores: Scores, eligible: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Whether each row is a file's passage other than the best few, so that a long file crowds nothing out."""
    surplus: NDArray[np.bool_] = corpus.rows["kind"] == KINDS[PASSAGE]
    taken: Counter[int] = Counter()
    for place in best_places(scores.total, surplus & eligible, MOST_CANDIDATES):
        file = corpus.rows["origin_id"][place]
        if taken[file] < MOST_PASSAGES_A_FILE and taken.total() < MOST_PASSAGES:
            taken[file] += 1
            surplus[place] = False
    return surplus


def further_places(corpus: Corpus, query: Query, scores: Scores, eligible: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The positions of the rows to fill the whole room with, by what they promise for their size.

    A row need not bear on the question itself, if another of its sitting does or the question names its speaker.
    """
    sizes = corpus.rows["size"] + USUAL_LEAD
    related_sittings = np.bincount(scores.sitting, scores.related) > 0
    in_reach = related_sittings[scores.sitting] | np.isin(corpus.rows["speaker"], query.speakers)
    worth = scores.total + topic_scores(corpus, query, scores) - SIZE_PENALTY * np.log(sizes, dtype=np.float32)
    places = best_places(worth, eligible & in_reach, MOST_CANDIDATES)
    return places[np.cumsum(sizes[places]) <= WHOLE_ROOM * SPARE]


def hits_that_fit(ranked: Sequence[Hit], facts: Sequence[Hit], episode_room: int, zone: tzinfo | None) -> list[Hit]:
    """As many of the ranked hits as fit beside the facts. One that is too long is passed over."""
    room = WHOLE_ROOM - sum(len(fact.text) + FACT_LEAD for fact in facts)
    spent: Counter[str] = Counter()
    page = _Page(zone)
    for hit in ranked:
        size = page.size_of(hit)
        left = min(room - spent.total(), MOST_OF_KIND.get(hit.kind, room) - spent[hit.kind])
        if hit.kind != "fact":
            left = min(left, episode_room - (spent.total() - spent["fact"]))
        if size <= left:
            spent[hit.kind] += size
            page.add(hit)
    return list(page.hits.values())


class _Page:
    """The hits chosen so far, which a further one may share a heading or a speaker's name with."""

    def __init__(self, zone: tzinfo | None) -> None:
        self._zone = zone
        self._days: set[object] = set()
        self._after: dict[int, Hit] = {}
        self.hits: dict[int, Hit] = {}

    def size_of(self, hit: Hit) -> int:
        if hit.kind == "fact":
            return len(hit.text) + FACT_LEAD
        if hit.origin is not None or hit.outside:
            return len(hit.text) + len(hit.origin or hit.speaker) + QUOTE_TAGS
        size = len(hit.text) + 1
        if (hit.scope, hit.day(self._zone)) not in self._days:
            size += DAY_HEADING
        if not self._shares_speaker(hit):
            size += len(hit.speaker or "the user") + SPEAKER_LEAD
        return size

    def add(self, hit: Hit) -> None:
        self.hits[hit.id] = hit
        self._after[hit.follows] = hit
        if hit.kind != "fact":
            self._days.add((hit.scope, hit.day(self._zone)))

    def _shares_speaker(self, hit: Hit) -> bool:
        before = self.hits.get(hit.follows)
        after = self._after.get(hit.id)
        return bool(before and hit.continues(before)) or bool(after and after.continues(hit))


def _share_known(corpus: Corpus, text: str) -> float:
    """The share of a text's terms that some row has."""
    codes = set(term_codes(text).tolist()[:MOST_TERMS])
    known = [code for code in codes if code in corpus.codes]
    return len(known) / max(len(codes), 1)
