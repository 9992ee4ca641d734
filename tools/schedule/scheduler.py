"""Sleeping until the next entry is due, and handing it to its kind."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence

from cachetools import TTLCache
from prometheus_client import Histogram

from memory.store.clock_repair import CLOCK_SLACK_SECONDS
from memory.store.database import Transaction
from memory.store.outages import UNAVAILABLE
from tools.kit.groups import share_a_group
from tools.kit.jobs import LATE_SECONDS, Runtime
from tools.kit.stored_data import StoredData
from tools.kit.waiting import wait_for

from . import queue_store
from .entry import TASK, Entry
from .kinds import Firing, Kind
from .queue_store import Parties

log = logging.getLogger(__name__)
BATCH = 10  # Few enough that answers find the database free in between.
RETRY_SECONDS = 60
POSTPONED_SECONDS = 5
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
        self._postponed: TTLCache[int, bool] = TTLCache(10_000, POSTPONED_SECONDS)
        queue_store.on_change(self._db, self._changed.set)

    async def run(self) -> None:
        while True:
            self._changed.clear()
            await self._repair_if_clock_went_back()
            due = await queue_store.next_due(self._db, self._skipped())
            self._runtime.report_alive("scheduler")
            wait = LONGEST_SLEEP if due is None else due - time.time()
            if wait > 0:
                longest = POSTPONED_SECONDS if self._postponed else LONGEST_SLEEP
                await wait_for(self._changed, min(wait, longest))
            else:
                await self.ring_due(time.time())

    async def ring_due(self, now: float) -> None:
        """Ring one batch. An entry that fails takes the batch back with it, and then sits out for a while."""
        due = await queue_store.parties_of_due(self._db, now, self._skipped(), BATCH)
        await self._confirm_authors_of_tasks(due)
        confirmed = await self._confirm_errands(due)
        row = None
        try:
            async with self._db.transaction() as tx:
                for row in await queue_store.lock_due(tx, now, self._skipped(), BATCH):
                    entry = row.read()
                    if entry.recipient and entry.id not in confirmed:
                        continue  # It has come into the batch since, and is in the next.
                    LATENESS.observe(now - entry.due_time)
                    await self._ring(tx, entry)
        except Exception as error:
            if row is None or isinstance(error, UNAVAILABLE):
                raise
            log.exception("The %s with id %d failed to ring, and will be tried again", row.kind, row.id)
            self._failed[row.id] = True

    def _skipped(self) -> list[int]:
        return [*self._failed, *self._postponed]

    async def _confirm_authors_of_tasks(self, due: Sequence[Parties]) -> None:
        """Ask whether those whose tasks are due in groups are still there, since leaving ends them."""
        authors = {each.author for each in due if each.kind == TASK and each.scope != each.author}
        await asyncio.gather(*map(self._runtime.membership.confirm, authors))

    async def _confirm_errands(self, due: Sequence[Parties]) -> set[int]:
        """Ask whether those who remind each other still share a group, and return the entries where that is known.

        The others wait, since an outage must not be taken for someone's leaving.
        """
        membership = self._runtime.membership
        errands = {each.id: (each.author, each.recipient) for each in due if each.recipient}
        people = {person for pair in errands.values() for person in pair}
        await asyncio.gather(*(membership.confirm(person, insist=True) for person in people))
        confirmed = set()
        for entry_id, (sender, recipient) in errands.items():
            is_unsure = membership.is_unsure_of(sender) or membership.is_unsure_of(recipient)
            if is_unsure and not share_a_group(membership, sender, recipient):
                self._postponed[entry_id] = True
            else:
                confirmed.add(entry_id)
        return confirmed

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
