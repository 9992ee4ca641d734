"""Undoing what a clock that was ahead has left in the database."""

import logging

from sqlalchemy import select, update

from memory.store.batches import among
from memory.store.database import Database, Record, Transaction
from memory.store.tables import chats, events, feeds, marks, schedule, turns
from tools.kit.repeats import next_occurrence
from tools.kit.timetable import start_of

from ..delivery.scheduler import CLOCK_SLACK_SECONDS

log = logging.getLogger(__name__)
# Each of these holds a time that has passed, so one in the future can only have come from a wrong clock.
PAST_TIMES = (turns.c.at, chats.c.since, feeds.c.tried, feeds.c.fetched, events.c.written)


async def repair(db: Database, now: float) -> None:
    future = now + CLOCK_SLACK_SECONDS
    for column in PAST_TIMES:
        table = column.table
        if rows := await db.rows(select(table.c.id).where(column > future)):
            await db.execute(update(table).where(among(table, (row.id for row in rows))).values({column: now}))
    timed = marks.c.name.startswith("learned:") | (marks.c.name == "alerted")
    marked = [row.name for row in await db.rows(select(marks).where(timed)) if float(row.value) > future]
    rung = select(schedule).where(schedule.c.rang_at > future)
    if not (marked or await db.row(rung.limit(1))):
        return
    log.warning("The clock was ahead and has been set back. What rang early will ring again at its time")
    async with db.transaction() as tx:
        for name in marked:
            await tx.set_mark(name, now)
        for row in await tx.rows(rung.with_for_update()):
            await _ring_again(tx, row, now)
        tx.changed(schedule)
        tx.changed(events)


async def _ring_again(tx: Transaction, row: Record, now: float) -> None:
    data = row.data or {}
    values = data.get("was") or {"kind": row.kind, "due": row.due, "data": data}
    if "rule" in values["data"]:
        values["due"] = next_occurrence(values["data"]["rule"], start_of(values["data"]), now)
    if not values["due"] or values["due"] <= now:  # Its time has come meanwhile, and it has rung.
        values = {}
    await tx.execute(update(schedule).where(schedule.c.id == row.id).values(**values, rang_at=None))
