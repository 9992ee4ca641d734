"""Ranking tools by how well they fit a message.

A ridge regression on the example sentences learns which words tell tools apart, where a plain search would go by the
rarest. It sees each sentence's words and pairs of words, and with a local embedder also its meaning.
"""

import asyncio
import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np
from cachetools import LRUCache

from memory.embedders import LARGEST_BATCH, Embedder, EmbedderDown, Vectors, unit_vectors
from memory.ledger import SHARED
from memory.store.batches import batches
from memory.words import terms, words
from tools.kit.language import catalogues, language
from tools.kit.phrases.finding import find_times
from tools.kit.tool import Tool

from .examples import NO_TOOL, examples_of

RIDGE = 0.3
OPEN_QUESTION = re.compile(
    r"\W*(?:what|which|who|where|why|how|do|does|did|is|are|am|have i)\b(?! about)[^.!?]*(?:\?|$)", re.I
)
MARKS = {
    r"https?://\S+": "URL",
    r"\S+@\S+\.\w+": "EMAIL",
    r"\b[\w-]+\.(?:md|txt|pdf|csv|docx|xlsx|json)\b": "FILE",
    r"\d+(?:[.,]\d+)*": "NUMBER",
}


class _Regression:
    def __init__(self, labelled: Sequence[tuple[str, str]], vectors: Vectors | None) -> None:
        self.names = list(dict.fromkeys(name for name, _sentence in labelled))
        self._vectors = vectors
        self._size = len(labelled)
        features = [_features(sentence) for _name, sentence in labelled]
        counts = Counter(feature for each in features for feature in each)
        self._rarity = {feature: math.log(1 + self._size / count) for feature, count in counts.items()}
        self._postings: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
        for place, each in enumerate(features):
            for feature, weight in self._weights(each).items():
                self._postings[feature].append((place, weight))
        likeness = np.array([self._word_likeness(each) for each in features])
        if vectors is not None:
            likeness += vectors @ vectors.T
        wanted = np.array([[name == label for name in self.names] for label, _sentence in labelled], float)
        self._solution = np.linalg.solve(likeness + RIDGE * np.eye(self._size), wanted)

    @property
    def knows_meaning(self) -> bool:
        return self._vectors is not None

    def scores(self, message: str, vector: Vectors | None) -> dict[str, float]:
        likeness = self._word_likeness(_features(message))
        if vector is not None and self._vectors is not None:
            likeness += self._vectors @ vector
        return dict(zip(self.names, map(float, likeness @ self._solution), strict=True))

    def _weights(self, features: set[str]) -> dict[str, float]:
        known = {feature: self._rarity[feature] for feature in features if feature in self._rarity}
        length = math.hypot(*known.values())
        return {feature: weight / length for feature, weight in known.items()}

    def _word_likeness(self, features: set[str]) -> Vectors:
        """The cosine of these features with each example's."""
        likeness = np.zeros(self._size, np.float32)
        for feature, weight in self._weights(features).items():
            for place, other_weight in self._postings[feature]:
                likeness[place] += weight * other_weight
        return likeness


class ToolChooser:
    def __init__(self, embedder: Embedder | None) -> None:
        """`embedder` has to be one without a quota, since it is given some hundreds of sentences at the first use."""
        self._embedder = embedder
        self._vectors: dict[str, Vectors] = {}
        self._regressions: LRUCache[tuple[str, ...], _Regression] = LRUCache(8)

    async def rank(self, message: str, tools: Sequence[Tool]) -> dict[str, float]:
        """A score for each tool and for NO_TOOL, the best first. About 1 is a sure fit, and 0 none."""
        vector = await self._embed([message])
        key = (language.get(), *(tool.name for tool in tools))
        regression = self._regressions.get(key)
        if not regression or regression.knows_meaning != (vector is not None):
            labelled = _labelled_sentences(tools)
            vectors = None if vector is None else await self._example_vectors([each for _name, each in labelled])
            regression = await asyncio.to_thread(_Regression, labelled, vectors)
            self._regressions[key] = regression
        scores = regression.scores(message, None if vector is None else vector[0])
        if OPEN_QUESTION.match(message):  # Such a question asks for no change, whatever words it shares with one.
            scores = {name: 0 if examples_of(name).changes else score for name, score in scores.items()}
        return dict(sorted(scores.items(), key=lambda name_and_score: -name_and_score[1]))

    async def _example_vectors(self, sentences: list[str]) -> Vectors | None:
        for batch in batches([each for each in sentences if each not in self._vectors], LARGEST_BATCH):
            vectors = await self._embed(batch)
            if vectors is None:
                return None
            self._vectors |= zip(batch, vectors, strict=True)
        return np.array([self._vectors[sentence] for sentence in sentences])

    async def _embed(self, texts: Sequence[str]) -> Vectors | None:
        if self._embedder:
            with suppress(EmbedderDown):
                return unit_vectors(await self._embedder.embed(texts, SHARED, query=True))
        return None


def _labelled_sentences(tools: Sequence[Tool]) -> list[tuple[str, str]]:
    catalogue = catalogues.get(language.get())
    labelled = [(NO_TOOL, sentence) for sentence in examples_of(NO_TOOL).sentences]
    for tool in tools:
        sentences = examples_of(tool.name).sentences or [tool.name.replace("_", " "), tool.description]
        if tool.example:
            sentences.append(tool.example)
        if tool.example and catalogue:
            sentences.append(catalogue.gettext(tool.example))
        labelled += [(tool.name, sentence) for sentence in dict.fromkeys(sentences)]
    return labelled


def _features(sentence: str) -> set[str]:
    """A sentence's words, stems and pairs of words, with a mark in place of each time, figure, address or file."""
    text = find_times(sentence).rest
    for pattern, mark in MARKS.items():
        text = re.sub(pattern, f" {mark} ", text)
    text = re.sub(r"\b(TIME|REPEAT|LENGTH|URL|EMAIL|FILE|NUMBER)\b", r"\1mark", text)
    plain = words(text)
    pairs = {f"{first} {second}" for first, second in pairwise(["^", *plain])}
    return {*plain, *pairs, *(f"{stem}-" for stem in terms(text))}
