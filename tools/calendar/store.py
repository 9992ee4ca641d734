"""The SQL on events and feeds."""

from collections.abc import Collection, Mapping

from sqlalchemy import delete

from memory.store.clock_repair import set_back_column, set_back_marks
from memory.store.database import Database, Transaction
from memory.store.moving import clashing_ids
from memory.store.tables.subjects.calendar import events, feeds
from tools.kit.rewording import rewriters_of
from tools.kit.stored_data import StoredData

from .rewording import take_back_words


class CalendarData(StoredData):
    name = "calendar"
    tables = (feeds, events)
    erase_order = -1

    def words_in(self, row: Mapping[str, object]) -> list[str]:
        return [str(row[column]) for column in ("name", "ical") if column in row]

    def writers_of(self, row: Mapping[str, object]) -> set[object]:
        return super().writers_of(row) | rewriters_of(row)

    async def before_erase(self, db: Database, user: int, groups: Collection[int]) -> None:
        async with db.transaction() as tx:
            await take_back_words(tx, user)

    async def before_move(self, tx: Transaction, old: int, new: int) -> None:
        doubled = await clashing_ids(tx, feeds, "url", old, new)
        await tx.execute(delete(feeds).where(feeds.c.id.in_(doubled)))
        await tx.execute(delete(events).where(events.c.feed.in_(doubled)))

    async def repair_clock(self, db: Database, now: float) -> None:
        for column in (feeds.c.tried, feeds.c.fetched, events.c.written):
            await set_back_column(db, column, now)
        await set_back_marks(db, "alerted", now)


DATA = CalendarData()
