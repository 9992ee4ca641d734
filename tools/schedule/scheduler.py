"""Sleeping until the next entry is due, and handing it to its kind."""

import asyncio
import logging
import math
import time

from cachetools import TTLCache
from prometheus_client import Histogram

from memory.store.clock_repair import CLOCK_SLACK_SECONDS
from memory.store.database import Transaction
from memory.store.outages import UNAVAILABLE
from tools.kit.jobs import LATE_SECONDS, Runtime
from tools.kit.stored_data import StoredData
from tools.kit.waiting import wait_for

from . import store
from .entry import Entry
from .kinds import Firing, Kind

log = logging.getLogger(__name__)
BATCH = 10  # Few enough that answers find the database free in between.
RETRY_SECONDS = 60
LATENESS = Histogram(
    "scrubjay_reminder_lateness_seconds", "From falling due to ringing", buckets=(0.05, 0.25, 1, 5, 30, 300)
)
LONGEST_SLEEP = 30  # The clock can jump, as when a laptop wakes.


class Scheduler:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._db = runtime.db
        self._started_at = time.time()  # Whatever fell due before this is late.
        self._clock_last_read = math.inf  # So that the first round repairs what an earlier process stored.
        self._changed = asyncio.Event()
        self._failed: TTLCache[int, bool] = TTLCache(10_000, RETRY_SECONDS)
        store.on_change(self._db, self._changed.set)

    async def run(self) -> None:
        while True:
            self._changed.clear()
            await self._repair_if_clock_went_back()
            due = await store.next_due(self._db, list(self._failed))
            self._runtime.report_alive("scheduler")
            wait = LONGEST_SLEEP if due is None else due - time.time()
            if wait > 0:
                await wait_for(self._changed, min(wait, LONGEST_SLEEP))
            else:
                await self.ring_due(time.time())

    async def ring_due(self, now: float) -> None:
        """Ring one batch. An entry that fails takes the batch back with it, and then sits out for a while."""
        row = None
        try:
            async with self._db.transaction() as tx:
                for row in await store.lock_due(tx, now, list(self._failed), BATCH):
                    entry = row.read()
                    LATENESS.observe(now - entry.due_time)
                    await self._ring(tx, entry)
        except Exception as error:
            if row is None or isinstance(error, UNAVAILABLE):
                raise
            log.exception("The %s with id %d failed to ring, and will be tried again", row.kind, row.id)
            self._failed[row.id] = True

    async def _ring(self, tx: Transaction, entry: Entry) -> None:
        kind = self._runtime.services.registry.of(Kind).get(entry.kind)
        if not kind or not kind.run:
            raise LookupError(f"Nothing is registered to ring a {entry.kind}")
        now = time.time()
        is_late = entry.due_time < max(self._started_at, now - LATE_SECONDS)
        await kind.run(Firing(self._runtime, tx, entry, now, is_late))

    async def _repair_if_clock_went_back(self) -> None:
        if time.time() < self._clock_last_read - CLOCK_SLACK_SECONDS:
            for data in self._runtime.services.registry.of(StoredData).values():
                await data.repair_clock(self._db, time.time())
        self._clock_last_read = time.time()
