"""One search of every table for copies of something that is being forgotten or erased."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Delete, LargeBinary, Table, Update, select

from .forgetting import Secret
from .store.batches import sift
from .store.database import Database, Record


class Removal(NamedTuple):
    statement: Delete | Update
    ids: Sequence[int]  # of the rows to run it on


@dataclass(frozen=True)
class Sweep:
    secret: Secret
    scopes: set[int]  # Where it was said.
    recalling_scopes: set[int]  # Those, and the private chats that may have recalled it from there.
    sources: set[int] = field(default_factory=set)  # The inbox ids of the exchanges that go as a whole.
    card_shown_at: float = math.inf
    card_source: float = math.inf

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


async def matching_ids(db: Database, table: Table, scopes: set[int], test: Callable[[Record], bool]) -> list[int]:
    """The ids of the rows in these scopes that pass a test, which gets no binary column."""
    columns = [column for column in table.c if not isinstance(column.type, LargeBinary)]
    rows = await sift(db, select(*columns).where(table.c.scope.in_(scopes)), test)
    return [row.id for row in rows]
