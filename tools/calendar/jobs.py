"""The calendar's jobs: alerts before events, and keeping feeds fresh."""

import asyncio
import logging
import time

from memory.store.clock_repair import CLOCK_SLACK_SECONDS
from tools.kit.errors import ToolError
from tools.kit.jobs import Runtime, job
from tools.kit.waiting import wait_for

from . import store
from .alerts import alerts_between, ring
from .dates import DAY_SECONDS
from .feeds import REFRESH_SECONDS, refresh
from .settings import CalendarSettings

log = logging.getLogger(__name__)
LOOK_AHEAD_SECONDS = 3600
OLDEST_MISSED_SECONDS = 7 * DAY_SECONDS
LONGEST_SLEEP_SECONDS = 5  # The clock can jump, as when a laptop wakes.


@job("Calendar alerts")
async def give_alerts(runtime: Runtime) -> None:
    """Ring each alert when it is due.

    Alerts are worked out from the events as they are, so they follow every move, deletion and Undo.
    """
    changed = asyncio.Event()
    store.listen_for_changes(runtime.db, changed.set)
    since = max(await store.alerted_until(runtime.db), time.time() - OLDEST_MISSED_SECONDS)
    while True:
        changed.clear()
        if _clock_went_back(since):
            since = time.time()
        now = max(since, time.time())
        horizon = now + LOOK_AHEAD_SECONDS
        alerts = await alerts_between(runtime, since, horizon)
        due = [alert for alert in alerts if alert.due <= now]
        if due:
            await ring(runtime, due, now)
        next_due = min((alert.due for alert in alerts if alert.due > now), default=horizon)
        await _sleep_until(next_due, changed, now)
        since = now


@job("Calendar subscriptions")
async def refresh_feeds(runtime: Runtime) -> None:
    """Refresh each feed whose copy is old. One that failed is tried again at the next round."""
    while True:
        caldav_feed = None
        if runtime.services.settings.section(CalendarSettings).caldav_url:
            caldav_feed = await store.ensure_caldav_feed(runtime.db, runtime.owner)
        await store.delete_leftovers(runtime.db, caldav_feed)
        for feed in await store.feeds_fetched_before(runtime.db, time.time() - REFRESH_SECONDS):
            if not runtime.serves(feed.author):
                continue
            try:
                await refresh(runtime.services, feed)
            except ToolError:
                log.warning("Calendar %d could not be refreshed, and keeps its last copy", feed.id)
        await asyncio.sleep(REFRESH_SECONDS / 3)


async def _sleep_until(wake: float, changed: asyncio.Event, began: float) -> None:
    """Sleep until an instant, or until an event changes or the clock goes back to before `began`."""
    while True:
        remaining = wake - time.time()
        if remaining <= 0:
            return
        if await wait_for(changed, min(remaining, LONGEST_SLEEP_SECONDS)):
            return
        if _clock_went_back(began):
            return


def _clock_went_back(earlier_reading: float) -> bool:
    return earlier_reading > time.time() + CLOCK_SLACK_SECONDS
