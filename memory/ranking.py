"""How well each row answers a query: one sum of a few signals, in units of the cosine's standard deviation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .embedders import Vectors
from .index import ANSWER, ASKS, DATED, ENDS_ASKING, FACT, NAMES, PERSONAL, Corpus
from .periods import Period, named_period
from .vectors import Blocks, cosines_of
from .words import term_codes, words

SATURATION = 1.2  # BM25's k1
LENGTH_EFFECT = 0.3  # BM25's b
SITTING_GAP_SECONDS = 3600  # A sitting is a run of episodes with no longer pause than this.
QUERY_CHARACTERS = 2000
MOST_TERMS = 24
FOLLOW_UP_TERMS = 3  # A message with no more terms than this is read along with the one before.
EARLIER_WEIGHT = 0.5  # of the one before
# In "What did I say last Tuesday?" these are not the subject.
ASKING_WHEN = set(term_codes("say tell talk mention last ago gesagt letzte dije pasado dit dernier говорил прошлый"))
WEIGHTS = {
    "keywords": 3,
    "keywords_nearby": 3,  # in the row or the two on either side
    "question_before": 0.4,  # A reply seldom repeats the words of its question.
    "best_neighbour": 0.3,
    "best_of_sitting": 0.5,
    "in_period": 8,
    "speaker_named": 3,
    "ends_asking": -1.5,
    "names": 1.5,
    "personal": 0.5,
    "dated": 1,
    "own_answer": -1,
}
# For filling a prompt, where the talk around a row counts for more than it does among the best ten.
TOPIC_REACH = 8  # rows on either side
TOPIC_DECAY = 0.8  # for each row between
TOPIC_WEIGHTS = {"keywords": 4, "own_scores": 0.2, "speaker_named": 3}
CLOSE = 0.25  # How far a paraphrase lies on the way from the embedder's floor to the very same text.


@dataclass
class Query:
    message: str
    earlier: str  # The message before, if this one is short.
    texts: list[str]  # To embed: the message and, if it is short, the one before.
    terms: dict[int, float]  # The weight of each, by its code.
    speakers: list[int]
    period: Period | None
    now: datetime
    vector: Vectors | None = None

    @property
    def names_earlier_days(self) -> bool:
        """Whether it names a period other than today, which is mostly about the weather or the calendar."""
        return self.period is not None and self.period.start.date() != self.now.date()


class Scores(NamedTuple):
    """What `score` finds. Each array has a value for each row."""

    total: Vectors
    related: NDArray[np.bool_]  # Whether it bears on the query at all: a score is relative, and always names a winner.
    own: Vectors  # What it scores by its own text.
    sitting: NDArray[np.int64]
    has_close_row: bool  # Some row means much the same as the query.


class TermMatch(NamedTuple):
    """The rows that have one term, and BM25's two factors."""

    places: NDArray[np.int64]
    rarity: float
    strengths: NDArray[np.float64]


def read_query(corpus: Corpus, text: str, now: datetime, earlier: str = "") -> Query:
    """Work out what a message asks for: its terms, and the speakers and the days that it names."""
    text = _start_and_end(text)
    period = named_period(" ".join(words(text)), now)
    own_terms = _distinct_terms(text)
    if period:
        own_terms = [code for code in own_terms if code not in ASKING_WHEN]
    is_follow_up = len(own_terms) <= FOLLOW_UP_TERMS
    earlier = _start_and_end(earlier) if is_follow_up else ""
    terms = dict.fromkeys(_distinct_terms(earlier), EARLIER_WEIGHT) | dict.fromkeys(own_terms, 1.0)
    speakers = [code for code in own_terms if (corpus.rows["speaker"] == code).any()]
    texts = [text]
    if speakers:
        # In the vector, a speaker's name would favour the rows that address them over the rows that they wrote.
        texts = [_without_terms(text, set(speakers))]
    if earlier:
        texts.append(earlier)
    return Query(text, earlier, texts, terms, speakers, period, now)


def close_cosine(floor: float) -> float:
    """The cosine from which two texts mean much the same, for an embedder with this floor."""
    return floor + (1 - floor) * CLOSE


def score(corpus: Corpus, blocks: Blocks, query: Query, floor: float) -> Scores:
    """Score each row of a corpus that has at least one."""
    rows = corpus.rows
    traits = rows["traits"]
    asks = traits & ASKS > 0
    opens_sitting = _opens_sitting(corpus)
    sitting = np.cumsum(opens_sitting) - 1
    keywords, keywords_nearby = _keyword_scores(corpus, query, sitting)
    related = keywords > 0
    own = np.zeros(len(rows), np.float32)
    has_close_row = False
    if query.vector is not None and blocks:
        embedded = rows["embedded"].copy()
        cosines = cosines_of(blocks, query.vector)
        related[embedded] |= cosines >= floor
        has_close_row = bool(cosines.max() >= close_cosine(floor))
        own[embedded] = (cosines - cosines.mean()) / max(cosines.std(), 0.01)
    own += WEIGHTS["keywords"] * _scaled_to_one(keywords)

    def shifted(values: NDArray[np.generic], by: int) -> Vectors:
        """For each row, the value of the one so many before it, or 0 if that is in another sitting."""
        return np.where(np.roll(sitting, by) == sitting, np.roll(values, by), np.float32(0))

    signals = {
        "keywords_nearby": _scaled_to_one(keywords_nearby),
        "question_before": shifted(own * asks, 1),
        "best_neighbour": np.max([shifted(own, by) for by in (-2, -1, 1, 2)], axis=0),
        "best_of_sitting": np.maximum.reduceat(own, np.flatnonzero(opens_sitting))[sitting],
        "speaker_named": np.isin(rows["speaker"], query.speakers),
        "ends_asking": traits & ENDS_ASKING > 0,
        "names": traits & NAMES > 0,
        "personal": traits & PERSONAL > 0,
        "dated": traits & DATED > 0,
        "own_answer": rows["kind"] == ANSWER,
    }
    related |= shifted(related & asks, 1) > 0
    if query.period:
        start, end = query.period
        in_period = (start.timestamp() <= rows["at"]) & (rows["at"] < end.timestamp())
        signals["in_period"] = in_period
        if query.names_earlier_days:
            related |= in_period
    total = own
    for name, signal in signals.items():
        total = total + np.float32(WEIGHTS[name]) * signal
    return Scores(total, related, own, sitting, has_close_row)


def topic_scores(corpus: Corpus, query: Query, scores: Scores) -> Vectors:
    """How much the talk around each row is about the query. People spread one story over many short messages."""
    count = len(corpus.rows)
    sitting = scores.sitting
    offsets = np.arange(-TOPIC_REACH, TOPIC_REACH + 1)
    closeness = np.power(TOPIC_DECAY, np.abs(offsets), dtype=np.float32)
    subject = {code: weight for code, weight in query.terms.items() if code not in query.speakers}
    # With the sittings moved apart, nothing reaches from one into the next.
    spread = np.arange(count) + TOPIC_REACH * (sitting + 1)
    length = int(spread[-1]) + TOPIC_REACH + 1
    keywords = np.zeros(count, np.float32)
    for match in _match_terms(subject, corpus.codes, corpus.rows["length"]):
        nearest = np.zeros(length, np.float32)
        places = spread[match.places]
        for distance in range(TOPIC_REACH, -1, -1):
            nearest[places - distance] = TOPIC_DECAY**distance
            nearest[places + distance] = TOPIC_DECAY**distance
        keywords += match.rarity * nearest[spread]
    own = np.zeros(length, np.float32)
    own[spread] = scores.own
    signals = {
        "keywords": _scaled_to_one(keywords),
        "own_scores": np.convolve(own, closeness, "same")[spread],
        "speaker_named": np.isin(corpus.rows["speaker"], query.speakers),
    }
    total = np.zeros(count, np.float32)
    for name, signal in signals.items():
        total += np.float32(TOPIC_WEIGHTS[name]) * signal
    return total


def best_matches(query: str, texts: Sequence[str], limit: int) -> list[int]:
    """The positions of the texts that share most with the query, best first. One that shares nothing is left out."""
    if not texts:
        return []
    coded = [term_codes(text) for text in texts]
    lengths = np.array([len(codes) for codes in coded], np.int32)
    wanted = dict.fromkeys(_distinct_terms(query), 1)
    scores = np.zeros(len(texts))
    for match in _match_terms(wanted, np.concatenate(coded), lengths):
        scores[match.places] += match.rarity * match.strengths
    best = np.argsort(-scores, kind="stable")[:limit]
    return [int(place) for place in best if scores[place] > 0]


def _opens_sitting(corpus: Corpus) -> NDArray[np.bool_]:
    """Whether each row is the first of a sitting. A fact is a sitting by itself, and none spans two spaces."""
    rows = corpus.rows
    is_fact = rows["kind"] == FACT
    follows_pause = np.abs(np.diff(rows["at"])) > SITTING_GAP_SECONDS
    opens = np.ones(len(rows), bool)
    opens[1:] = follows_pause | is_fact[1:] | is_fact[:-1]
    shown_kind = np.where(rows["kind"] > ANSWER, rows["kind"], 0)  # What was shown is not part of the talk around it.
    opens[1:] |= (np.diff(shown_kind) != 0) | (np.diff(rows["origin_id"]) != 0)
    opens[corpus.starts] = True
    return opens


def _keyword_scores(corpus: Corpus, query: Query, sitting: NDArray[np.int64]) -> tuple[Vectors, Vectors]:
    """Each row's BM25, and the summed rarity of the query's terms within two rows of it in its sitting."""
    count = len(corpus.rows)
    in_row = np.zeros(count, np.float32)
    nearby = np.zeros(count, np.float32)
    for places, rarity, strengths in _match_terms(query.terms, corpus.codes, corpus.rows["length"]):
        in_row[places] += rarity * strengths
        around = np.clip(places[:, None] + np.arange(-2, 3), 0, count - 1)
        same_sitting = sitting[around] == sitting[places, None]
        nearby[around[same_sitting]] += rarity
    return in_row, nearby


def _match_terms(
    terms: Mapping[int, float], codes: NDArray[np.uint32], lengths: NDArray[np.int32]
) -> Iterator[TermMatch]:
    """Find each term's rows. `codes` has all rows' terms end to end, and `lengths` their counts."""
    ends = np.cumsum(lengths)
    rows_per_term = len(lengths) / max(len(codes), 1)
    for code, weight in terms.items():
        occurrences = np.flatnonzero(codes == code)
        places, counts = np.unique(ends.searchsorted(occurrences, "right"), return_counts=True)
        rarity = np.log(1 + (len(lengths) - len(places) + 0.5) / (len(places) + 0.5))
        length_factor = 1 - LENGTH_EFFECT + LENGTH_EFFECT * lengths[places] * rows_per_term
        yield TermMatch(places, weight * rarity, counts / (counts + SATURATION * length_factor))


def _start_and_end(text: str) -> str:
    if len(text) < QUERY_CHARACTERS:
        return text
    half = QUERY_CHARACTERS // 2
    return f"{text[:half]} {text[-half:]}"


def _distinct_terms(text: str) -> list[int]:
    """The codes of a text's terms. Of a long text, only its start's and its end's, where the question tends to be."""
    codes = list(dict.fromkeys(term_codes(text).tolist()))
    if len(codes) <= MOST_TERMS:
        return codes
    half = MOST_TERMS // 2
    return codes[:half] + codes[-half:]


def _without_terms(text: str, codes: set[int]) -> str:
    """The text without the words that have these terms, unless nothing would be left."""
    kept = [word for word in text.split() if codes.isdisjoint(term_codes(word))]
    return " ".join(kept) if kept else text


def _scaled_to_one(scores: Vectors) -> Vectors:
    return scores / np.float32(scores.max() or 1)
