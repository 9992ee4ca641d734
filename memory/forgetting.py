"""Finding what is to be forgotten, and telling which other texts give it away."""

import asyncio
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import select

from .index import with_ids
from .store.batches import among, sift
from .store.database import Database, Record
from .store.scope import Viewer, visible
from .store.tables import memories, turns
from .transcripts import read_turn
from .words import terms

MOST_STATEMENTS = 200
# Such as a PIN, but not a year, a round sum, a time, an ordinal or an amount with its unit.
CODE = re.compile(r"(?!(?:(?:19|20)\d\d|\d+00|\d+[^\W\d]{1,4}|\d\d?h\d\d)$)(?=.*\d).{4,}")
SENTENCE_END = r"(?<=[.!?])\s|\n"
CLAUSE_END = rf"{SENTENCE_END}|[;,]\s|\s(?:and|but|also|und|aber|y|pero|et|mais|и|а|но)\s"
TEXTS = select(*memories.c["id", "kind", "text", "speaker", "at", "scope", "author", "source", "ended"])
BODIES = select(*turns.c["id", "source", "body"])


class Saying(NamedTuple):
    """Words that have no row among the memories, in the shape of one."""

    text: str
    id: int = 0
    kind: str = "said"
    speaker: str = ""


class Secret:
    """What some rows say, as found by some words."""

    def __init__(self, words: str, rows: Sequence[Record | Saying]) -> None:
        self._words = set(terms(words))
        statements: list[set[str]] = []
        stating = sorted((row for row in rows if row.kind != "answer"), key=lambda row: (row.kind != "fact", row.id))
        for row in stating[:MOST_STATEMENTS]:
            sentences = _parts(row.text, SENTENCE_END, self._words)
            meant = [sentence for sentence in sentences if row.kind != "fact" and self._words & sentence]
            statements += [said - set(terms(row.speaker)) for said in meant or [set().union(*sentences)]]
        self._telling = set().union(*statements) - self._words
        self._statements: dict[frozenset[str], list[set[str]]] = {}  # by those of the words that each has
        for statement in (each for each in statements if len(each) > 1):
            self._statements.setdefault(frozenset(statement & self._words), []).append(statement)
        self._codes = set(filter(CODE.fullmatch, self._telling))

    def discount(self, text: str) -> None:
        """A word that people also use elsewhere gives nothing away by itself."""
        self._telling.difference_update(terms(text))

    def named_in(self, text: str) -> bool:
        """Whether it has all the words."""
        return bool(self._words) and self._words <= set(terms(text))

    def stated_in(self, text: str) -> bool:
        """Whether it has all the words, a code from the rows, or nearly all of one of their statements."""
        said = set(terms(text))
        if (self._words and self._words <= said) or self._codes & said:
            return True
        possible = (each for words, statements in self._statements.items() if words <= said for each in statements)
        return any(len(statement & said) >= 0.75 * len(statement) for statement in possible)

    def repeated_in(self, text: str) -> bool:
        """Whether it has a code from the rows or the whole of a statement, which news on the same subject has not."""
        said = set(terms(text))
        statements = (each for alike in self._statements.values() for each in alike if each - self._words)
        return bool(self._codes & said) or any(statement <= said for statement in statements)

    def echoed_in(self, answer: str) -> bool:
        """The bot's answer may be as bare as "Biscuit!", so there one word is enough if only the rows have it."""
        return self.stated_in(answer) or not self._telling.isdisjoint(terms(answer))

    def is_half_said_in(self, text: str) -> bool:
        said = set(terms(text))
        statements = (each for alike in self._statements.values() for each in alike)
        return any(len(statement & said) >= max(2, len(statement) / 2) for statement in statements)


@dataclass
class Matches:
    """What a Forget card lists."""

    memories: list[Record] = field(default_factory=list)
    turns: list[Saying] = field(default_factory=list)  # Words that only the history holds, under their turn's id.


async def find(db: Database, viewer: Viewer, words: str) -> Matches:
    """All that has all of the words: facts first, and then the newest."""
    secret = Secret(words, [])
    rows = await sift(db, TEXTS.where(visible(memories, viewer)), lambda row: secret.named_in(row.text))
    rows.sort(key=lambda row: (row.kind != "fact", -row.id))
    known = {row.source for row in rows if row.source}
    found = Matches(rows)

    def collect(turn: Record) -> None:
        if turn.source not in known:
            found.turns += _sayings(turn, secret)[:1]

    await sift(db, BODIES.where(visible(turns, viewer)), collect)
    # A receipt in the history only repeats the fact that it confirmed.
    facts = [row.text for row in rows if row.kind == "fact"]
    found.turns = [said for said in reversed(found.turns) if not any(fact in said.text for fact in facts)]
    return found


def _sayings(turn: Record, secret: Secret) -> list[Saying]:
    """Each text of a turn that has the words, from the first line that has one of them."""
    transcript = read_turn(turn.body)
    # A listing or an answer that merely mentions the words tells nothing of what else is secret.
    kinds = {"said": transcript.shown, "answer": [*transcript.answers, *transcript.unseen]}
    return [Saying(text, turn.id, kind) for kind, texts in kinds.items() for text in texts if secret.named_in(text)]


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
        rows = await db.rows(TEXTS.where(with_ids(viewer, list(ids))))
        bodies = await db.rows(BODIES.where(visible(turns, viewer), among(turns, turn_ids)))

        def build() -> Target:
            named = Secret(words, [])
            return cls(words, rows, [saying for turn in bodies for saying in _sayings(turn, named)])

        return await asyncio.to_thread(build)

    async def holders(self, db: Database, viewer: Viewer, newer: Collection[int] = ()) -> list[Record]:
        """The memories that go. Those in `newer` came after the card, and go only if they repeat what it showed."""

        def goes(row: Record) -> bool:
            found = self.secret.repeated_in(row.text) if row.id in newer else self._is_in(row)
            if not found and row.kind != "answer":
                self.secret.discount(row.text)
            return found

        return await sift(db, TEXTS.where(visible(memories, viewer)), goes)

    async def repeats(self, db: Database, viewer: Viewer) -> list[Record]:
        """The facts and people's messages that go too, from outside the exchanges of the rows themselves."""
        others = (row for row in await self.holders(db, viewer) if row.id not in self._ids and row.kind != "answer")
        return [row for row in others if row.source not in self._sources or row.kind == "fact"]

    def _is_in(self, row: Record) -> bool:
        if row.id in self._ids:
            return True
        if row.kind == "fact" and not row.ended:  # Another current fact goes only if the card listed it.
            return False
        return (row.source in self._sources and row.kind != "fact") or self.secret.stated_in(row.text)


async def restating_facts(db: Database, viewer: Viewer, words: str, target: Target) -> list[Record]:
    """The current facts that say the same in other words: drawn from one of the messages, or with one of its codes."""
    messages = [row for row in target.rows if row.kind == "said" and row.source]
    listed = {row.id for row in target.rows}

    def restates(fact: Record) -> bool:
        if fact.id in listed:
            return False
        if said := " ".join(row.text for row in messages if row.source == fact.source):
            return not _is_about_another_clause(fact.text, said, words)
        return target.secret.repeated_in(fact.text)

    current = TEXTS.where(visible(memories, viewer), memories.c.kind == "fact", memories.c.ended.is_(None))
    return await sift(db, current, restates)


def _is_about_another_clause(fact: str, message: str, words: str) -> bool:
    """As the allergy is, in "my locker code is 4821 and I am allergic to nuts"."""
    wanted = set(terms(words))
    stated = set(terms(fact))
    clauses = _parts(message, CLAUSE_END, wanted)
    meant = [len(stated & clause) for clause in clauses if clause & wanted]
    others = [len(stated & clause) for clause in clauses if not clause & wanted]
    return bool(meant) and max(others, default=0) > max(meant)


def _parts(text: str, boundary: str, words: set[str]) -> list[set[str]]:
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
