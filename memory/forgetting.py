"""Finding what is to be forgotten, and telling which other texts give it away."""

import asyncio
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from sqlalchemy import ColumnElement, func, select

from .facts import IS_CURRENT_FACT
from .index import codes_in
from .store.batches import among, sift
from .store.database import Database, Record
from .store.scope import Viewer, visible, visible_among
from .store.tables import memories, turns
from .transcripts import read_turn
from .words import codes_of, terms

MOST_STATEMENTS = 200
# Such as a PIN, but not a year, a round sum, a time, an ordinal or an amount with its unit.
CODE = re.compile(r"(?!(?:(?:19|20)\d\d|\d+00|\d+[^\W\d]{1,4}|\d\d?h\d\d)$)(?=.*\d).{4,}")
SENTENCE_END = r"(?<=[.!?])\s|\n"
CLAUSE_END = rf"{SENTENCE_END}|[;,]\s|\s(?:and|but|also|und|aber|y|pero|et|mais|и|а|но)\s"
TEXTS = select(*memories.c["id", "kind", "text", "speaker", "at", "scope", "author", "source", "ended"])
PROFILES = select(*memories.c["id", "source", "profile"])
BODIES = select(*turns.c["id", "source", "body"])


@dataclass(frozen=True)
class StoredMemory:
    """A row of TEXTS."""

    id: int
    kind: str
    text: str
    speaker: str
    at: float
    scope: int
    author: int
    source: int | None
    ended: float | None


class Saying(NamedTuple):
    """Words that have no row among the memories, in the shape of one."""

    text: str
    id: int = 0
    kind: str = "said"
    speaker: str = ""


class Secret:
    """What some rows say, as found by some words, and tests of whether another text gives that away."""

    def __init__(self, words: str, rows: Sequence[Record | Saying]) -> None:
        self._words = set(terms(words))
        stating = [row for row in rows if row.kind != "answer"]
        stating.sort(key=lambda row: (row.kind != "fact", row.id))
        statements: list[set[str]] = []
        for row in stating[:MOST_STATEMENTS]:
            statements += _statements_in(row, self._words)
        self._telling_terms = set().union(*statements) - self._words
        self._codes = set(filter(CODE.fullmatch, self._telling_terms))
        self._statements: dict[frozenset[str], list[set[str]]] = {}  # by those of the words that each has
        for statement in statements:
            if len(statement) > 1:
                self._statements.setdefault(frozenset(statement & self._words), []).append(statement)

    def discount(self, text: str) -> None:
        """Stop taking a text's words for echoes. A word that people also use elsewhere gives nothing away by itself."""
        self._telling_terms.difference_update(terms(text))

    def all_terms(self) -> set[str]:
        """Its words and its statements' terms. A text with none of these passes no test, and discounts nothing."""
        return self._words.union(self._telling_terms, self._codes, *self._all_statements())

    def named_in(self, text: str) -> bool:
        """Whether a text has all the words."""
        return self._has_all_words(set(terms(text)))

    def stated_in(self, text: str) -> bool:
        """Whether a text has all the words, a code from the rows, or nearly all of one of their statements."""
        said = set(terms(text))
        if self._has_all_words(said) or self._codes & said:
            return True
        for words, statements in self._statements.items():
            if words <= said and any(len(statement & said) >= 0.75 * len(statement) for statement in statements):
                return True
        return False

    def repeated_in(self, text: str) -> bool:
        """Whether a text has a code from the rows or a whole statement, which news on the same subject has not."""
        said = set(terms(text))
        if self._codes & said:
            return True
        return any(statement <= said for statement in self._all_statements() if statement - self._words)

    def echoed_in(self, answer: str) -> bool:
        """Whether an answer of the bot's states it, or has one word that only the rows have.

        An answer may be as bare as "Biscuit!".
        """
        return self.stated_in(answer) or not self._telling_terms.isdisjoint(terms(answer))

    def is_half_said_in(self, text: str) -> bool:
        """Whether a text has half of a statement's terms, and at least two."""
        said = set(terms(text))
        return any(len(statement & said) >= max(2, len(statement) / 2) for statement in self._all_statements())

    def _has_all_words(self, said: set[str]) -> bool:
        return bool(self._words) and self._words <= said

    def _all_statements(self) -> Iterator[set[str]]:
        return chain.from_iterable(self._statements.values())


def _statements_in(row: Record | Saying, words: set[str]) -> list[set[str]]:
    """The terms of each sentence that has one of the words. A fact is one statement, as is a text with no such one."""
    sentences = _terms_by_part(row.text, SENTENCE_END, words)
    meant = [sentence for sentence in sentences if words & sentence]
    if row.kind == "fact" or not meant:
        meant = [set().union(*sentences)]
    speakers_name = set(terms(row.speaker))
    return [statement - speakers_name for statement in meant]


@dataclass(frozen=True)
class Matches:
    """What a Forget card lists."""

    memories: list[StoredMemory] = field(default_factory=list)
    turns: list[Saying] = field(default_factory=list)  # Words that only the history holds, under their turn's id.

    def __bool__(self) -> bool:
        return bool(self.memories or self.turns)


async def find_matches(db: Database, viewer: Viewer, words: str) -> Matches:
    """Find all that has all of the words: facts first, and then the newest."""
    secret = Secret(words, [])
    wanted = set(codes_of(secret.all_terms()))
    candidates = await _candidates(db, viewer, lambda _row, codes: wanted.issubset(codes))
    rows = await sift(db, TEXTS.where(candidates), lambda row: secret.named_in(row.text))
    rows.sort(key=lambda row: (row.kind != "fact", -row.id))
    found_sources = {row.source for row in rows if row.source}
    sayings: list[Saying] = []

    def collect(turn: Record) -> None:
        if turn.source not in found_sources:
            sayings.extend(_sayings(turn, secret)[:1])

    await sift(db, BODIES.where(visible(turns, viewer)), collect)
    facts = [row.text for row in rows if row.kind == "fact"]
    matches = Matches([StoredMemory(*row) for row in rows])
    for saying in reversed(sayings):
        # A receipt in the history only repeats the fact that it confirmed.
        if not any(fact in saying.text for fact in facts):
            matches.turns.append(saying)
    return matches


async def _candidates(db: Database, viewer: Viewer, test: Callable[[Record, list[int]], bool]) -> ColumnElement[bool]:
    """The condition for the memories whose stored codes of terms pass a test, and for those that have none stored.

    This is several times as fast as splitting every text into terms again.
    """

    def passes(row: Record) -> bool:
        return not row.profile or test(row, codes_in(row.profile))

    rows = await sift(db, PROFILES.where(visible(memories, viewer)), passes)
    return visible_among(memories, viewer, [row.id for row in rows])


async def read_memories(db: Database, viewer: Viewer, ids: Sequence[int]) -> list[StoredMemory]:
    """Read those of these memories that the viewer sees, in the order given."""
    rows = await db.rows(TEXTS.where(visible_among(memories, viewer, ids)))
    return [StoredMemory(*row) for row in sorted(rows, key=lambda row: ids.index(row.id))]


async def newest_memory_id(db: Database) -> int:
    """The highest id of anyone's memory, or 0."""
    return await db.value(select(func.max(memories.c.id))) or 0


def _sayings(turn: Record, secret: Secret) -> list[Saying]:
    """Each text of a turn that has the words."""
    transcript = read_turn(turn.body)
    # A listing or an answer that merely mentions the words tells nothing of what else is secret.
    said = [Saying(text, turn.id, "said") for text in transcript.shown]
    answers = [Saying(text, turn.id, "answer") for text in (*transcript.answers, *transcript.unseen)]
    return [saying for saying in said + answers if secret.named_in(saying.text)]


class Target:
    """The memories that are to be forgotten, and those that repeat them."""

    def __init__(self, words: str, rows: Sequence[Record], sayings: Sequence[Saying]) -> None:
        self.rows = rows
        self.secret = Secret(words, [*rows, *sayings])
        self._ids = {row.id for row in rows}
        self._sources = {row.source for row in rows if row.source}

    @classmethod
    async def of(
        cls, db: Database, viewer: Viewer, words: str, ids: Iterable[int], turn_ids: Iterable[int]
    ) -> "Target":
        """Read these memories and turns, and work out what they say."""
        rows = await db.rows(TEXTS.where(visible_among(memories, viewer, ids)))
        bodies = await db.rows(BODIES.where(visible(turns, viewer), among(turns, turn_ids)))

        def build() -> Target:
            only_words = Secret(words, [])
            sayings = []
            for turn in bodies:
                sayings += _sayings(turn, only_words)
            return cls(words, rows, sayings)

        return await asyncio.to_thread(build)

    async def holders(self, db: Database, viewer: Viewer, newer: Collection[int] = ()) -> list[Record]:
        """Find the memories that go, and discount the words of the facts and messages that stay.

        Those in `newer` came after the card, and go only if they repeat what it showed.
        """

        def goes(row: Record) -> bool:
            holds_it = self.secret.repeated_in(row.text) if row.id in newer else self._is_held_by(row)
            if not holds_it and row.kind != "answer":
                self.secret.discount(row.text)
            return holds_it

        wanted = set(codes_of(self.secret.all_terms()))

        def may_matter(row: Record, codes: list[int]) -> bool:
            return not wanted.isdisjoint(codes) or row.id in self._ids or row.source in self._sources

        return await sift(db, TEXTS.where(await _candidates(db, viewer, may_matter)), goes)

    async def repeats(self, db: Database, viewer: Viewer) -> list[StoredMemory]:
        """Find the facts and people's messages that go too, from outside the exchanges of the rows themselves."""
        repeats = []
        for row in await self.holders(db, viewer):
            if row.id not in self._ids and row.kind != "answer" and not self._is_of_same_exchange(row):
                repeats.append(StoredMemory(*row))
        return repeats

    def _is_held_by(self, row: Record) -> bool:
        if row.id in self._ids:
            return True
        if row.kind == "fact" and not row.ended:  # Another current fact goes only if the card listed it.
            return False
        return self._is_of_same_exchange(row) or self.secret.stated_in(row.text)

    def _is_of_same_exchange(self, row: Record) -> bool:
        return row.kind != "fact" and row.source in self._sources


async def restating_facts(db: Database, viewer: Viewer, words: str, target: Target) -> list[StoredMemory]:
    """Find the current facts that say the same in other words: drawn from one of the messages, or with their codes."""
    passages: dict[int, list[str]] = {}  # by their message
    for row in target.rows:
        if row.kind == "said" and row.source:
            passages.setdefault(row.source, []).append(row.text)
    listed = {row.id for row in target.rows}

    def restates(fact: Record) -> bool:
        if fact.id in listed:
            return False
        drawn_from = " ".join(passages.get(fact.source, []))
        if drawn_from:
            return not _is_about_another_clause(fact.text, drawn_from, words)
        return target.secret.repeated_in(fact.text)

    rows = await sift(db, TEXTS.where(visible(memories, viewer), IS_CURRENT_FACT), restates)
    return [StoredMemory(*row) for row in rows]


def _is_about_another_clause(fact: str, message: str, words: str) -> bool:
    """Whether a fact shares most with a clause of its message that has none of the words.

    So it is with the allergy, in "my locker code is 4821 and I am allergic to nuts".
    """
    wanted = set(terms(words))
    stated = set(terms(fact))
    clauses = _terms_by_part(message, CLAUSE_END, wanted)
    meant = [len(stated & clause) for clause in clauses if clause & wanted]
    others = [len(stated & clause) for clause in clauses if not clause & wanted]
    return bool(meant) and max(others, default=0) > max(meant)


def _terms_by_part(text: str, boundary: str, words: set[str]) -> list[set[str]]:
    """The terms of each sentence or clause. One that only completes the one before, as "It is 4821" does, joins it."""
    parts: list[set[str]] = []
    for piece in re.split(boundary, text, flags=re.IGNORECASE):
        said = set(terms(piece))
        follows_the_words = bool(parts and parts[-1] & words)
        if follows_the_words and (len(said) <= 1 or parts[-1] <= words):
            parts[-1] |= said
        else:
            parts.append(said)
    return parts
