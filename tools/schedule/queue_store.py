"""The SQL by which the scheduler and the watches take what is due, in every chat."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, delete, select

from memory.store.database import Database, Record, Transaction
from memory.store.tables.subjects.schedule import schedule

from .entry import Entry
from .store import all_columns, entries_of, entry_of

ACTIVE = schedule.c.paused == False  # noqa: E712  (SQLite uses the index only for this spelling)


@dataclass(frozen=True)
class DueRow:
    """An entry that has fallen due. Its data is read later, so that damaged data fails no other entry."""

    id: int
    kind: str
    _row: Record

    def read(self) -> Entry:
        return entry_of(self._row)


class Parties(NamedTuple):
    """Whom an entry concerns, which is read before it is locked."""

    id: int
    kind: str
    scope: int
    author: int
    recipient: int | None


def on_change(db: Database, callback: Callable[[], None]) -> None:
    db.listen(schedule, lambda _before, _after: callback())


async def next_due(db: Database, skipped: Collection[int]) -> float | None:
    due: float | None = await db.value(_queue(skipped).with_only_columns(schedule.c.due).limit(1))
    return due


async def parties_of_due(db: Database, now: float, skipped: Collection[int], limit: int) -> list[Parties]:
    query = _queue(skipped).with_only_columns(*schedule.c[Parties._fields])
    return [Parties(*row) for row in await db.rows(query.where(schedule.c.due <= now).limit(limit))]


async def lock_due(tx: Transaction, now: float, skipped: Collection[int], limit: int) -> list[DueRow]:
    rows = await tx.rows(_queue(skipped).where(schedule.c.due <= now).limit(limit).with_for_update())
    return [DueRow(row.id, row.kind, row) for row in rows]


async def insert_rung(tx: Transaction, ring: Entry) -> Entry:
    """Store the ring that a series has just given."""
    return entry_of(await tx.insert(schedule, **all_columns(ring)))


async def list_untimed(db: Database, kind: str) -> list[Entry]:
    return await entries_of(db, select(schedule).where(_is_untimed(kind)))


async def take_untimed(tx: Transaction, entry: Entry) -> Entry | None:
    statement = delete(schedule).where(_is_untimed(entry.kind), schedule.c.id == entry.id)
    row = await tx.row(statement.returning(schedule))
    return entry_of(row) if row else None


def _queue(skipped: Collection[int]) -> Select[*tuple[Any, ...]]:
    ready = ACTIVE & schedule.c.due.is_not(None) & schedule.c.id.not_in(skipped)
    return select(schedule).where(ready).order_by(schedule.c.due, schedule.c.id)


def _is_untimed(kind: str) -> ColumnElement[bool]:
    # Having no due time is what lets the index find them.
    return ACTIVE & schedule.c.due.is_(None) & (schedule.c.kind == kind)
