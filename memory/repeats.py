"""Leaving out the memories that say what another says, in other words.

Words are compared, not vectors: an embedder puts "Ana owes Ben 5" as close to "Ben owes Ana 50" as to a paraphrase,
and to lose a fact costs more than to repeat one.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import tzinfo
from typing import NamedTuple

from .hits import Hit

LONGEST_EPISODE = 100  # characters; a longer one is hardly ever said twice
MOST_EPISODES = 30  # Only the best are compared, since that is a large part of recall's time.
FEWEST_EPISODE_WORDS = 3  # A shorter one, such as "yes", means what its question makes it mean.
TOKEN = re.compile(r"\d+(?:[.,:]\d+)+|\w+|[^\w\s.,;:!'’\"“”«»„。]")
EMPTY_PHRASE = re.compile(r"\b(?:to be|it (?:if|when))\b")
THE_USER = re.compile(r"\A[Tt]he user (?:is\b|(\w+)s\b)")
# Left out is whatever can say who does what to whom, such as "to", "his" and the German "den".
EMPTY = """a an the am is are be do does so ok okay just really actually well please
    ist sind bin doch eben halt wirklich übrigens bitte
    el la los las es pues realmente le les est sont alors vraiment ну вот же ведь вообще просто"""
EMPTY_WORDS = frozenset(EMPTY.split())


class Wording(NamedTuple):
    words: list[str]  # Those that carry meaning, in lower case and in order.
    names: set[str]  # Those of them that have a capital or a digit.


def without_repeats(hits: Sequence[Hit], zone: tzinfo | None) -> list[Hit]:
    """Keep the newest of the hits that say the same, in the place of the first.

    Only one speaker's hits in one space can say the same, and episodes only within a day: "I went for a run" is news
    each day.
    """
    alike: dict[Hashable, list[tuple[int, Wording]]] = defaultdict(list)
    fact_places = [place for place, hit in enumerate(hits) if hit.kind == "fact"]
    episode_places = [place for place, hit in enumerate(hits) if hit.kind != "fact"]
    for place in [*fact_places, *episode_places[:MOST_EPISODES]]:
        hit = hits[place]
        is_fact = hit.kind == "fact"
        if not is_fact and len(hit.text) > LONGEST_EPISODE:
            continue
        wording = _read_wording(hit.text)
        if not is_fact and len(wording.words) < FEWEST_EPISODE_WORDS:
            continue
        day = None if is_fact else hit.day(zone)
        origin = (hit.kind, hit.scope, hit.author, hit.speaker, day)
        alike[origin, *sorted(wording.words)].append((place, wording))
    kept = dict(enumerate(hits))
    for candidates in alike.values():
        for places in _saying_the_same(dict(candidates)):
            repeats = [kept.pop(place) for place in places]
            kept[min(places)] = max(repeats, key=lambda hit: (hit.at, hit.id))
    return [kept[place] for place in sorted(kept)]


def _read_wording(text: str) -> Wording:
    text = THE_USER.sub(r"I \1", EMPTY_PHRASE.sub(" ", text))
    tokens = TOKEN.findall(text)
    if tokens:
        tokens = _without_empty_words(tokens)
    names = {token.casefold() for token in tokens if not token.islower()}
    return Wording([token.casefold() for token in tokens], names)


def _without_empty_words(tokens: list[str]) -> list[str]:
    """Drop the words that change nothing. A capital, as in "Child A", makes a name of any but the first."""
    first, *others = tokens
    empty = EMPTY_WORDS
    if "I" in tokens:
        empty |= {"my"}
    kept = [token for token in others if token not in empty]
    if first.casefold() in empty:
        return kept
    return [first, *kept]


def _saying_the_same(wordings: dict[int, Wording]) -> list[list[int]]:
    """Group the keys of wordings that all have the same words. One joins each group that has a wording like it."""
    groups: list[list[int]] = []
    for place, wording in wordings.items():
        joined = [place]
        apart = []
        for group in groups:
            if any(_keeps_roles(wording, wordings[other]) for other in group):
                joined += group
            else:
                apart.append(group)
        groups = [*apart, joined]
    return groups


def _keeps_roles(one: Wording, other: Wording) -> bool:
    """Whether two orders of the same words leave it the same who does what to whom."""
    if one.words == other.words:
        return True
    if len(set(one.words)) < len(one.words):  # There is no telling which of two equal words went where.
        return False
    names = one.names & other.names
    if [word for word in one.words if word in names] != [word for word in other.words if word in names]:
        return False
    return not _swaps_around_a_word([other.words.index(word) for word in one.words])


def _swaps_around_a_word(moved_to: list[int]) -> bool:
    """Whether two words change sides of a third, as in "tea to coffee" and "coffee to tea"."""
    for middle in range(1, len(moved_to) - 1):
        if max(moved_to[:middle]) > moved_to[middle] > min(moved_to[middle + 1 :]):
            return True
    return False
