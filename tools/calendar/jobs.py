"""The calendar's jobs: alerts before events, and keeping feeds fresh."""

import asyncio
import logging
import time
from collections import defaultdict

from memory.store.clock_repair import CLOCK_SLACK_SECONDS
from memory.store.outages import UNAVAILABLE
from tools.kit.accounts import where_to_tell
from tools.kit.errors import ToolError
from tools.kit.jobs import Runtime, job
from tools.kit.language import _
from tools.kit.messages import Outgoing
from tools.kit.waiting import wait_for

from . import feed_store, store
from .alerts import alerts_between, ring
from .dates import DAY_SECONDS
from .google_account import clear_codes
from .rows import Feed
from .settings import CalendarSettings
from .syncing import FRESH_SECONDS, REFRESH_SECONDS, name_of, sync

log = logging.getLogger(__name__)
SYNCS_AT_ONCE = 8
GATHER_SECONDS = 2  # One dead password fails all of an account's calendars, which are told of together.
UNFINISHED_KEPT_SECONDS = 3 * DAY_SECONDS  # As long as a failed turn can be retried.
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
async def refresh_subscriptions(runtime: Runtime) -> None:
    """Refresh each subscription whose copy is old. One that failed is tried again at the next round."""
    while True:
        await feed_store.delete_leftovers(runtime.db, time.time() - UNFINISHED_KEPT_SECONDS)
        for feed in await feed_store.subscriptions_fetched_before(runtime.db, time.time() - REFRESH_SECONDS):
            await _sync_or_log(runtime, feed)
        await asyncio.sleep(REFRESH_SECONDS / 3)


@job("Connected calendars")
async def sync_connected(runtime: Runtime) -> None:
    """Sync each connected calendar once a minute, so that alerts and free time follow what is changed elsewhere."""
    places = asyncio.Semaphore(SYNCS_AT_ONCE)
    running: dict[int, asyncio.Task[None]] = {}  # By user, so that a server that hangs holds up nobody else.

    async def sync_in_turn(feeds: list[Feed]) -> None:
        for feed in feeds:
            async with places:
                await _sync_or_log(runtime, feed)

    started = time.time()
    has_caldav_url = bool(runtime.services.settings.section(CalendarSettings).caldav_url)
    try:
        while True:
            for user in [user for user, task in running.items() if task.done()]:
                running.pop(user).result()
            await feed_store.keep_settings_feed(runtime.db, runtime.owner if has_caldav_url else None)
            for user, feeds in (await _due_by_user(runtime, started)).items():
                if user not in running:
                    running[user] = asyncio.create_task(sync_in_turn(feeds))
            await clear_codes(runtime.services)
            await asyncio.sleep(FRESH_SECONDS)
    finally:
        for task in running.values():
            task.cancel()
        await asyncio.gather(*running.values(), return_exceptions=True)


async def _due_by_user(runtime: Runtime, started: float) -> dict[int, list[Feed]]:
    """The connected calendars that are due for a sync, by who connected them."""
    now = time.time()
    # A server may lock an account whose dead password is tried too often. A new start may have mended it.
    retry_before = max(started, now - REFRESH_SECONDS)
    due = defaultdict(list)
    for feed in await feed_store.connected_tried_before(runtime.db, now - FRESH_SECONDS / 2):
        if not feed.problem or feed.tried < retry_before:
            due[feed.author].append(feed)
    return due


@job("Calendar problems")
async def tell_problems(runtime: Runtime) -> None:
    """Tell whoever connected a calendar, once, that its server refuses it, and what to do."""
    noted = asyncio.Event()
    feed_store.listen_for_problems(runtime.db, noted.set)
    while True:
        noted.clear()
        by_cause = defaultdict(list)
        for feed in await feed_store.feeds_with_untold_problems(runtime.db):
            by_cause[feed.author, feed.problem].append(feed)
        for feeds in by_cause.values():
            await _tell_problem(runtime, feeds)
        await noted.wait()
        while noted.is_set():
            noted.clear()
            await asyncio.sleep(GATHER_SECONDS)


async def _tell_problem(runtime: Runtime, feeds: list[Feed]) -> None:
    """Tell of calendars that have the same author and the same problem."""
    first = feeds[0]
    origin = await where_to_tell(runtime, first.author, first.scope)
    async with runtime.db.transaction() as tx:
        await runtime.load_addressee(tx, first.author)
        lost = _("I can no longer reach your calendar: {names}.", names=", ".join(map(name_of, feeds)))
        message = Outgoing(f"⚠️ {lost}\n{_(first.problem or '')}")
        await runtime.announce(tx, origin, message, f"The user was told of a connected calendar: {first.problem}")
        for feed in feeds:
            await feed_store.update_feed(tx, feed, problem_told=True)


async def _sync_or_log(runtime: Runtime, feed: Feed) -> None:
    if not runtime.serves(feed.author):
        return
    try:
        await sync(runtime.services, feed)
    except UNAVAILABLE:
        raise
    except Exception as error:  # One calendar's fault must not keep the others from their turn.
        unexpected = None if isinstance(error, ToolError) else error
        log.warning("Calendar %d could not be refreshed, and keeps its last copy", feed.id, exc_info=unexpected)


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
