"""The SQL on the schedule."""

import logging
from collections.abc import Callable, Collection, Mapping

from sqlalchemy import ColumnElement, select, update

from memory.store.clock_repair import CLOCK_SLACK_SECONDS
from memory.store.database import Database, Record, Transaction
from memory.store.tables.subjects.schedule import schedule
from tools.kit.repeats import next_occurrence
from tools.kit.rewording import rewriters_of, take_back
from tools.kit.stored_data import StoredData

from .timetable import start_of
from .tools import take_back_words

log = logging.getLogger(__name__)


class ScheduleData(StoredData):
    name = "schedule"
    tables = (schedule,)
    erase_order = -1

    def writers_of(self, row: Mapping[str, object]) -> set[object]:
        return super().writers_of(row) | rewriters_of(row)

    async def written_into_others(self, db: Database, user: int) -> list[str]:
        rows = await db.rows(select(schedule.c.rewordings).where(schedule.c.rewordings.is_not(None)))
        return [each.now for row in rows for each in take_back(row, user)[0]]

    async def before_erase(self, db: Database, user: int, groups: Collection[int]) -> None:
        async with db.transaction() as tx:
            await take_back_words(tx, user)

    async def follow_access(
        self, tx: Transaction, has_access: Callable[[ColumnElement[int]], ColumnElement[bool]]
    ) -> None:
        paused = ~has_access(schedule.c.author)
        await tx.execute(update(schedule).where(schedule.c.paused != paused).values(paused=paused))
        tx.changed(schedule)

    async def repair_clock(self, db: Database, now: float) -> None:
        rung = select(schedule).where(schedule.c.rang_at > now + CLOCK_SLACK_SECONDS)
        if not await db.row(rung.limit(1)):
            return
        log.warning("The clock was ahead and has been set back. What rang early will ring again at its time")
        async with db.transaction() as tx:
            for row in await tx.rows(rung.with_for_update()):
                await _ring_again(tx, row, now)
            tx.changed(schedule)


DATA = ScheduleData()


async def _ring_again(tx: Transaction, row: Record, now: float) -> None:
    data = row.data or {}
    values = data.get("was") or {"kind": row.kind, "due": row.due, "data": data}
    if "rule" in values["data"]:
        values["due"] = next_occurrence(values["data"]["rule"], start_of(values["data"]), now)
    if not values["due"] or values["due"] <= now:  # Its time has come meanwhile, and it has rung.
        values = {}
    await tx.execute(update(schedule).where(schedule.c.id == row.id).values(**values, rang_at=None))
