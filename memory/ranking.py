"""How well each row answers a query: one sum of a few signals, in units of the cosine's standard deviation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from .embedders import Vectors
from .index import ANSWER, ASKS, DATED, ENDS_ASKING, FACT, NAMES, PERSONAL, Index
from .periods import named_period
from .vectors import Blocks, cosines_of
from .words import term_codes, words

SATURATION, LENGTH_EFFECT = 1.2, 0.3  # BM25's k1 and b
SITTING_GAP = 3600
MOST_TERMS, FOLLOW_UP_TERMS, CONTEXT = 24, 3, 0.5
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


@dataclass
class Query:
    texts: list[str]  # To embed: the message and, if it is short, the one before.
    terms: dict[int, float]
    speakers: list[int]
    period: tuple[datetime, datetime] | None
    now: datetime
    vector: Vectors | None = None


def read_query(index: Index, text: str, now: datetime, earlier: str = "") -> Query:
    text, earlier = (said if len(said) < 2000 else f"{said[:1000]} {said[-1000:]}" for said in (text, earlier))
    period = named_period(" ".join(words(text)), now)
    own = [code for code in _distinct_terms(text) if not (period and code in ASKING_WHEN)]
    earlier = earlier if len(own) <= FOLLOW_UP_TERMS else ""
    terms = dict.fromkeys(_distinct_terms(earlier), CONTEXT) | dict.fromkeys(own, 1.0)
    # In the vector, a speaker's name would favour the rows that address them over the rows that they wrote.
    if speakers := [code for code in own if (index.rows["speaker"] == code).any()]:
        text = " ".join(word for word in text.split() if not set(speakers) & set(term_codes(word))) or text
    return Query([text, earlier] if earlier else [text], terms, speakers, period, now)


def score(index: Index, blocks: Blocks, query: Query, floor: float) -> tuple[Vectors, NDArray[np.bool_]]:
    """Each row's score, and whether it bears on the query at all: a score is relative, and always names a winner."""
    rows = index.rows
    at, traits, kind = rows["at"], rows["traits"], rows["kind"]
    opens = np.ones(len(rows), bool)
    opens[1:] = (np.abs(np.diff(at)) > SITTING_GAP) | (kind[1:] == FACT) | (kind[:-1] == FACT)
    sitting, asks = np.cumsum(opens) - 1, traits & ASKS > 0
    keywords, nearby, own = np.zeros((3, len(rows)), np.float32)
    for found, rarity, strength in matches(query.terms, index.codes, rows["length"]):
        keywords[found] += rarity * strength
        around = np.clip(found[:, None] + np.arange(-2, 3), 0, len(rows) - 1)
        nearby[around[sitting[around] == sitting[found, None]]] += rarity
    related = keywords > 0
    if query.vector is not None and blocks:
        embedded, cosines = rows["embedded"].copy(), cosines_of(blocks, query.vector)
        related[embedded] |= cosines >= floor
        own[embedded] = (cosines - cosines.mean()) / max(cosines.std(), 0.01)
    own += WEIGHTS["keywords"] * _scaled(keywords)

    def shifted(values: NDArray[np.generic], by: int) -> Vectors:
        return np.where(np.roll(sitting, by) == sitting, np.roll(values, by), np.float32(0))

    signals = {
        "keywords_nearby": _scaled(nearby),
        "question_before": shifted(own * asks, 1),
        "best_neighbour": np.max([shifted(own, by) for by in (-2, -1, 1, 2)], axis=0),
        "best_of_sitting": np.maximum.reduceat(own, np.flatnonzero(opens))[sitting],
        "speaker_named": np.isin(rows["speaker"], query.speakers),
        "ends_asking": traits & ENDS_ASKING > 0,
        "names": traits & NAMES > 0,
        "personal": traits & PERSONAL > 0,
        "dated": traits & DATED > 0,
        "own_answer": kind == ANSWER,
    }
    related |= shifted(related & asks, 1) > 0
    if query.period:
        start, end = (moment.timestamp() for moment in query.period)
        signals["in_period"] = (start <= at) & (at < end)
        if query.period[0].date() != query.now.date():  # "Today" is mostly about the weather or the calendar.
            related |= signals["in_period"]
    for name, signal in signals.items():
        own = own + np.float32(WEIGHTS[name]) * signal
    return own, related


def matches(
    terms: Mapping[int, float], codes: NDArray[np.uint32], lengths: NDArray[np.int32]
) -> Iterator[tuple[NDArray[np.int64], float, NDArray[np.float64]]]:
    """Each term's rows, and BM25's two factors. `codes` has all rows' terms end to end, `lengths` their counts."""
    ends = np.cumsum(lengths)
    for code, weight in terms.items():
        rows, counts = np.unique(ends.searchsorted(np.flatnonzero(codes == code), "right"), return_counts=True)
        rarity = np.log(1 + (len(lengths) - len(rows) + 0.5) / (len(rows) + 0.5))
        length = 1 - LENGTH_EFFECT + LENGTH_EFFECT * lengths[rows] * (len(lengths) / max(len(codes), 1))
        yield rows, weight * rarity, counts / (counts + SATURATION * length)


def best_matches(query: str, texts: Sequence[str], limit: int) -> list[int]:
    """The positions of the texts that share most with the query, best first. One that shares nothing is left out."""
    if not (coded := [term_codes(text) for text in texts]):
        return []
    scores, lengths = np.zeros(len(texts)), np.array([len(codes) for codes in coded], np.int32)
    wanted = dict.fromkeys(_distinct_terms(query), 1)
    for rows, rarity, strength in matches(wanted, np.concatenate(coded), lengths):
        scores[rows] += rarity * strength
    return [int(row) for row in np.argsort(-scores, kind="stable")[:limit] if scores[row] > 0]


def _distinct_terms(text: str) -> list[int]:
    """Of a long text, those of its start and its end, where the question tends to be."""
    codes = list(dict.fromkeys(term_codes(text).tolist()))
    return codes[: MOST_TERMS // 2] + codes[MOST_TERMS // 2 :][-MOST_TERMS // 2 :]


def _scaled(scores: Vectors) -> Vectors:
    return scores / np.float32(scores.max() or 1)
