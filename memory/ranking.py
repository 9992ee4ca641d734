"""How well each row answers a query."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .words import term_codes

SATURATION, LENGTH_EFFECT = 1.2, 0.3  # BM25's k1 and b


def bm25(wanted: NDArray[np.uint32], codes: NDArray[np.uint32], lengths: NDArray[np.int32]) -> NDArray[np.float32]:
    """`codes` holds the terms of all rows end to end, and `lengths` how many each row has."""
    scores, ends = np.zeros(len(lengths), np.float32), np.cumsum(lengths)
    for code in set(wanted):
        rows, counts = np.unique(ends.searchsorted(np.flatnonzero(codes == code), "right"), return_counts=True)
        rarity = np.log(1 + (len(lengths) - len(rows) + 0.5) / (len(rows) + 0.5))
        length = 1 - LENGTH_EFFECT + LENGTH_EFFECT * lengths[rows] * len(lengths) / max(len(codes), 1)
        scores[rows] += rarity * counts / (counts + SATURATION * length)
    return scores


def best_matches(query: str, texts: Sequence[str], limit: int) -> list[int]:
    """The positions of the texts that share most with the query, best first. One that shares nothing is left out."""
    if not (rows := [term_codes(text) for text in texts]):
        return []
    scores = bm25(term_codes(query), np.concatenate(rows), np.array([len(row) for row in rows], np.int32))
    return [int(row) for row in np.argsort(-scores, kind="stable")[:limit] if scores[row] > 0]
