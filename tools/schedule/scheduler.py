"""Sleeping until the next thing is due."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable
from typing import Any

from cachetools import TTLCache
from prometheus_client import Histogram
from sqlalchemy import Select, select

from memory.store.clock_repair import CLOCK_SLACK_SECONDS
from memory.store.database import Record, Transaction
from memory.store.outages import UNAVAILABLE
from memory.store.tables.subjects.schedule import schedule
from tools.kit.jobs import Runtime
from tools.kit.stored_data import StoredData
from tools.kit.waiting import wait_for

log = logging.getLogger(__name__)
BATCH = 10  # Few enough that answers find the database free in between.
RETRY_SECONDS = 60
LATENESS = Histogram(
    "scrubjay_reminder_lateness_seconds", "From falling due to ringing", buckets=(0.05, 0.25, 1, 5, 30, 300)
)
LONGEST_SLEEP = 30  # The clock can jump, as when a laptop wakes.


class Scheduler:
    def __init__(self, runtime: Runtime, ring: Callable[[Transaction, Record], Awaitable[None]]) -> None:
        """`ring` must move or delete the row, in the transaction that queues whatever the row brings about."""
        db = runtime.db
        self._runtime = runtime
        self._db = db
        self._ring = ring
        self._latest = math.inf
        self._changed = asyncio.Event()
        self._failed: TTLCache[int, bool] = TTLCache(10_000, RETRY_SECONDS)
        db.listen(schedule, lambda _before, _after: self._changed.set())

    async def run(self) -> None:
        while True:
            self._changed.clear()
            if time.time() < self._latest - CLOCK_SLACK_SECONDS:
                for data in self._runtime.services.registry.of(StoredData).values():
                    await data.repair_clock(self._db, time.time())
            self._latest = time.time()
            due = await self._db.value(self._queue().with_only_columns(schedule.c.due).limit(1))
            self._runtime.report_alive("scheduler")
            if (wait := LONGEST_SLEEP if due is None else due - time.time()) > 0:
                await wait_for(self._changed, min(wait, LONGEST_SLEEP))
            else:
                await self.ring_due(time.time())

    async def ring_due(self, now: float) -> None:
        """Ring one batch. A row that fails takes the batch back with it, and then sits out for a while."""
        row = None
        try:
            async with self._db.transaction() as tx:
                for row in await tx.rows(self._queue().where(schedule.c.due <= now).limit(BATCH).with_for_update()):
                    LATENESS.observe(now - row.due)
                    await self._ring(tx, row)
        except Exception as error:
            if row is None or isinstance(error, UNAVAILABLE):
                raise
            log.exception("The %s with id %d failed to ring, and will be tried again", row.kind, row.id)
            self._failed[row.id] = True

    def _queue(self) -> Select[*tuple[Any, ...]]:
        active = schedule.c.paused == False  # noqa: E712  (SQLite uses the index only for this spelling)
        ready = active & schedule.c.due.is_not(None) & schedule.c.id.not_in(list(self._failed))
        return select(schedule).where(ready).order_by(schedule.c.due)
