"""One search of every table for copies of something that is being forgotten or erased."""

import asyncio
import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import ColumnElement, Delete, LargeBinary, Table, Update, delete, select

from .forgetting import TEXTS, Saying, Secret
from .store.batches import among, sift
from .store.database import Database, Record
from .store.scope import Viewer, visible
from .store.tables import memories
from .transcripts import read_turn


class Removal(NamedTuple):
    statement: Delete | Update
    ids: Sequence[int]  # of the rows to run it on

    @property
    def which(self) -> ColumnElement[bool]:
        return among(self.statement.table, self.ids)


@dataclass(frozen=True)
class Sweep:
    """What to look for, and where."""

    secret: Secret
    scopes: set[int]  # Where it was said.
    recalling_scopes: set[int]  # Those, and the private chats that may have recalled it from there.
    sources: set[int] = field(default_factory=set)  # The inbox ids of the exchanges that go as a whole.
    card_shown_at: float = math.inf
    card_source: float = math.inf  # The inbox id of the message that asked for the card.
    card_id: int | None = None  # The approval that is being carried out, which has to stay.

    def came_after_card(self, source: int | None, at: float) -> bool:
        """Whether a row is newer than the card, by its message if it has one and else by its time."""
        if source is None:
            return at > self.card_shown_at
        return source > self.card_source

    def is_stated(self, texts: Iterable[str], source: int | None, at: float = 0) -> bool:
        """Whether any of a row's texts gives the secret away. Of what came after the card, only a repeat does."""
        gives_away = self.secret.repeated_in if self.came_after_card(source, at) else self.secret.stated_in
        return any(map(gives_away, texts))

    def is_echoed(self, answers: Iterable[str], source: int | None) -> bool:
        """The same for the bot's answers, where one word can be enough."""
        gives_away = self.secret.repeated_in if self.came_after_card(source, 0) else self.secret.echoed_in
        return any(map(gives_away, answers))

    def is_in_turn(self, encoded: str | None, source: int | None, at: float = 0) -> bool:
        """The same for a stored turn."""
        transcript = read_turn(encoded)
        return self.is_stated(transcript.texts, source, at) or self.is_echoed(transcript.answers, source)


async def matching_ids(
    db: Database, table: Table, scopes: Collection[int], test: Callable[[Record], bool]
) -> list[int]:
    """The ids of the rows in these scopes that pass a test, which gets no binary column."""
    columns = [column for column in table.c if not isinstance(column.type, LargeBinary)]
    rows = await sift(db, select(*columns).where(table.c.scope.in_(scopes)), test)
    return [row.id for row in rows]


async def memories_after_card(db: Database, viewer: Viewer, sweep: Sweep, newest: float) -> set[int]:
    """The ids of the memories that came after the card. `newest` is the highest id that there was when it was shown."""
    if math.isinf(newest):  # A card of schema 0001 does not have it.
        return set()
    query = select(memories.c.id, memories.c.source).where(visible(memories, viewer), memories.c.id > newest)
    recent = await db.rows(query)
    return {row.id for row in recent if sweep.came_after_card(row.source, math.inf)}


async def echoing_answers(db: Database, sweep: Sweep) -> list[Record]:
    """The bot's answers among the memories that give the secret away."""
    answers = TEXTS.where(memories.c.scope.in_(sweep.scopes), memories.c.kind == "answer")
    return await sift(db, answers, lambda row: sweep.is_echoed([row.text], row.source))


async def written_in_groups(db: Database, user: int, groups: Collection[int], more: Iterable[str]) -> Secret:
    """All that a user wrote in these groups, as one secret. `more` are their texts that are not among the memories."""
    in_groups = TEXTS.where(memories.c.scope.in_(groups), memories.c.kind != "answer")
    theirs = await sift(db, in_groups, lambda row: row.author == user)
    secret = await asyncio.to_thread(Secret, "", [*theirs, *map(Saying, more)])
    await sift(db, in_groups.where(memories.c.author != user), lambda row: secret.discount(row.text))
    return secret


def removal_of_memories(rows: Iterable[Record]) -> Removal:
    return Removal(delete(memories), [row.id for row in rows])
