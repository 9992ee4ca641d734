"""Sleeping until the next thing is due."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from sqlalchemy import func, select

from memory.store.database import Database, Record, Transaction
from memory.store.tables import schedule

from ..health import health
from .patience import wait_for

BATCH = 20
LONGEST_SLEEP = 30  # The clock can jump, as when a laptop wakes.


class Scheduler:
    def __init__(self, db: Database, ring: Callable[[Transaction, Record], Awaitable[None]]) -> None:
        """`ring` must move or delete the row, in the transaction that queues whatever the row brings about."""
        self._db, self._ring = db, ring
        self._changed = asyncio.Event()
        db.listen(schedule, lambda _before, _after: self._changed.set())

    async def run(self) -> None:
        active = schedule.c.paused == False  # noqa: E712  (SQLite uses the index only for this spelling)
        while True:
            self._changed.clear()
            due = await self._db.value(select(func.min(schedule.c.due)).where(active))
            health.beat("scheduler")
            if (wait := LONGEST_SLEEP if due is None else due - time.time()) > 0:
                await wait_for(self._changed, min(wait, LONGEST_SLEEP))
                continue
            async with self._db.transaction() as tx:
                ringing = select(schedule).where(active, schedule.c.due <= time.time()).order_by(schedule.c.due)
                for row in await tx.rows(ringing.limit(BATCH).with_for_update()):
                    health.observe("reminder_lateness_seconds", time.time() - row.due)
                    await self._ring(tx, row)
