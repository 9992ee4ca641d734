"""Finding what is to be forgotten, and telling which other texts give it away."""

import asyncio
import re
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import select

from .index import with_ids
from .recall import Hit
from .store.batches import sift
from .store.database import Database, Record
from .store.scope import Viewer, visible
from .store.tables import memories
from .words import terms

MOST_STATEMENTS = 200
# Such as a PIN, but not a year, a round sum, a time, an ordinal or an amount with its unit.
CODE = re.compile(r"(?!(?:(?:19|20)\d\d|\d+00|\d+[^\W\d]{1,4}|\d\d?h\d\d)$)(?=.*\d).{4,}")
TEXTS = select(*memories.c["id", "kind", "text", "speaker", "at", "scope", "author", "source", "ended"])


class Secret:
    """What some rows say, as found by some words."""

    def __init__(self, words: str, rows: Sequence[Record]) -> None:
        self._words = set(terms(words))
        statements: list[set[str]] = []
        stating = sorted((row for row in rows if row.kind != "answer"), key=lambda row: (row.kind != "fact", row.id))
        for row in stating[:MOST_STATEMENTS]:
            sentences = [set(terms(part)) for part in re.split(r"(?<=[.!?])\s|\n", row.text)]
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

    def stated_in(self, text: str) -> bool:
        """Whether it has all the words, a code from the rows, or nearly all of one of their statements."""
        said = set(terms(text))
        if (self._words and self._words <= said) or self._codes & said:
            return True
        possible = (each for words, statements in self._statements.items() if words <= said for each in statements)
        return any(len(statement & said) >= 0.75 * len(statement) for statement in possible)

    def echoed_in(self, answer: str) -> bool:
        """The bot's answer may be as bare as "Biscuit!", so there one word is enough if only the rows have it."""
        return self.stated_in(answer) or not self._telling.isdisjoint(terms(answer))


async def find(db: Database, viewer: Viewer, words: str) -> list[Hit]:
    """The rows that have all of the words: facts first, and then the newest."""
    secret = Secret(words, [])
    rows = await sift(db, TEXTS.where(visible(memories, viewer)), lambda row: secret.stated_in(row.text))
    return [Hit(*row[:5]) for row in sorted(rows, key=lambda row: (row.kind != "fact", -row.id))]


class Target:
    """The memories that are to be forgotten, and those that repeat them."""

    def __init__(self, words: str, rows: Sequence[Record]) -> None:
        self.rows, self.secret = rows, Secret(words, rows)
        self._named, self._ids = Secret(words, []), {row.id for row in rows}
        self._sources = {row.source for row in rows if row.source}

    @classmethod
    async def of(cls, db: Database, viewer: Viewer, words: str, ids: Iterable[int]) -> "Target":
        return await asyncio.to_thread(cls, words, await db.rows(TEXTS.where(with_ids(viewer, list(ids)))))

    async def holders(self, db: Database, viewer: Viewer) -> list[Record]:
        return await sift(db, TEXTS.where(visible(memories, viewer)), self._is_in)

    async def repeats(self, db: Database, viewer: Viewer) -> list[Record]:
        """The facts and people's messages that go too, from outside the exchanges of the rows themselves."""

        def is_repeat(row: Record) -> bool:
            elsewhere = row.id not in self._ids and row.source not in self._sources
            return self._is_in(row) and elsewhere and row.kind != "answer"

        return await sift(db, TEXTS.where(visible(memories, viewer)), is_repeat)

    def _is_in(self, row: Record) -> bool:
        if row.kind == "fact" and not row.ended:  # Another current fact goes only if it has the very words.
            found = row.id in self._ids or self._named.stated_in(row.text)
        else:
            same_exchange = row.source in self._sources and row.kind != "fact"
            found = row.id in self._ids or same_exchange or self.secret.stated_in(row.text)
        if not found and row.kind != "answer":
            self.secret.discount(row.text)
        return found


def strings(value: Any) -> Iterable[str]:
    """Every text in a piece of JSON."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
    elif isinstance(value, str):
        yield value
