"""Keeping the copies of calendars elsewhere up to date, and saying when one is not."""

import asyncio
import time
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from weakref import WeakValueDictionary

from tools.kit.context import Context, Services
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.times import show

from . import feed_store
from .backends.protocol import CalendarState, Denied, Source
from .backends.subscription import Subscription
from .rows import GOOGLE, Feed
from .servers import open_backend
from .settings import CalendarSettings

FRESH_SECONDS = 60
REFRESH_SECONDS = 30 * 60  # For a subscription, and for a calendar that has a problem.
STALE_SECONDS = 4 * REFRESH_SECONDS
LOOK_SECONDS = 5  # How long a listing waits for a server.
MOST_EVENTS = 100_000
MOST_NAMED = 3
TOO_MANY = N_("It has more events than I can hold. Delete old ones, or disconnect it in /accounts.")
_locks: WeakValueDictionary[int | str, asyncio.Lock] = WeakValueDictionary()


def feed_lock(feed: Feed) -> asyncio.Lock:
    """The lock for talking to a feed's server, so that an older state never lands on top of a newer one."""
    return _locks.setdefault(feed.id, asyncio.Lock())


async def sync(services: Services, feed: Feed, *, is_watched: bool = False) -> None:
    """Bring a feed's copy up to date. A failure is noted and raised, and leaves the last good copy.

    `is_watched` says that the feed's author will be shown the failure, and so needs no notice of it.
    """
    asked = time.time()
    async with feed_lock(feed):
        current = await feed_store.find_feed(services.db, feed.id)
        if not current or asked < current.fetched <= time.time():  # Another call has done it meanwhile.
            return
        try:
            if current.kind:
                async with open_backend(services, current) as backend:
                    await _copy_changes(services, current, backend)
            else:
                await _copy_changes(services, current, Subscription(current.url))
        except ToolError as error:
            await _note_failure(services, current, error, is_watched)
            raise


async def feeds_in_sight(ctx: Context) -> list[Feed]:
    """The subscriptions and connected calendars that the chat sees. That of CALDAV_URL is added at first use."""
    if ctx.user.is_owner and ctx.settings_of(CalendarSettings).caldav_url:
        await feed_store.keep_settings_feed(ctx.db, ctx.user.id)
    return await feed_store.feeds_in_sight(ctx)


async def sync_and_warn(ctx: Context) -> list[str]:
    """Catch up with the servers of the chat's calendars, and return a warning for each copy that falls short."""
    feeds = await feeds_in_sight(ctx)
    connected = [feed for feed in feeds if feed.kind]
    if connected:
        await asyncio.gather(*(sync_briefly(ctx.services, feed) for feed in connected))
        feeds = await feed_store.feeds_in_sight(ctx)
    warnings = []
    for feed in feeds:
        if is_stale(feed):
            warnings.append(f"{name_of(feed)}: {show_staleness(ctx, feed)}")
        if feed.unreadable:
            warnings.append(f"{name_of(feed)}: {show_unreadable(feed)}")
    return warnings


def is_stale(feed: Feed) -> bool:
    longest = FRESH_SECONDS + LOOK_SECONDS if feed.kind else STALE_SECONDS
    return feed.tried > feed.fetched or feed.fetched < time.time() - longest


def name_of(feed: Feed) -> str:
    if feed.name:
        return feed.name
    if feed.is_from_settings:
        return "CalDAV"
    return _("Calendar {number}", number=feed.id)


def show_staleness(ctx: Context, feed: Feed) -> str:
    """How old a copy is, and the fix if there is one."""
    if feed.fetched:
        sentence = N_("It could not be refreshed, so its events may be out of date. They are as of {time}.")
        state = _(sentence, time=show(feed.fetched, ctx.user.zone))
    else:
        state = _("I have not been able to fetch all of its events yet.")
    return f"{state} {_(feed.problem)}" if feed.problem else state


def show_unreadable(feed: Feed) -> str:
    titles = list((feed.unreadable or {}).values())
    named = ", ".join(f"“{title or _('(no title)')}”" for title in titles[:MOST_NAMED])
    more = f" (+{len(titles) - MOST_NAMED})" if len(titles) > MOST_NAMED else ""
    return _("I cannot read the dates or the repeat of {titles}, so that is left out.", titles=named + more)


async def sync_briefly(services: Services, feed: Feed) -> None:
    """Sync for as long as a user can wait. The job finishes what takes longer."""
    with suppress(ToolError, TimeoutError):
        async with asyncio.timeout(LOOK_SECONDS):
            await sync(services, feed)


async def _copy_changes(services: Services, feed: Feed, source: Source) -> None:
    db = services.db
    began = time.time()
    count = 0
    steps = source.changes(feed_store.Copy(db, feed))
    while True:
        async with _turn_for_batch(feed):
            step = await anext(steps, None)
            if step is None:
                return
            if isinstance(step, CalendarState):
                async with db.transaction() as tx:
                    await feed_store.note_synced(tx, feed, step, began)
            elif step.written or step.gone:
                count += len(step.written)
                if count > MOST_EVENTS:
                    raise Denied(TOO_MANY)
                async with db.transaction() as tx:
                    # It changed some time after the last sync, so an alert since then is still owed.
                    await feed_store.save_changes(tx, feed, step, written=feed.fetched or began)
            del step  # Or it would be held while the next one waits for its turn.


def _turn_for_batch(feed: Feed) -> AbstractAsyncContextManager[None]:
    """Google's pages are held in this process, so the first syncs of its calendars take turns."""
    if feed.kind == GOOGLE and not feed.version:
        return _locks.setdefault(GOOGLE, asyncio.Lock())
    return nullcontext()


async def _note_failure(services: Services, feed: Feed, error: ToolError, is_watched: bool) -> None:
    async with services.db.transaction() as tx:
        await feed_store.update_feed(tx, feed, tried=time.time())
        if isinstance(error, Denied):
            is_told = is_watched or (error.sentence == feed.problem and feed.problem_told)
            await feed_store.note_problem(tx, feed, error.sentence, is_told=bool(is_told))
