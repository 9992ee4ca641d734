"""Copies of calendars kept elsewhere: subscriptions, and the owner's CalDAV calendar."""

import re
import time
from collections.abc import Mapping

from tools.kit.changes import ADDED_BY, REMOVED_BY, changing
from tools.kit.child_process import in_child
from tools.kit.context import Context, Services
from tools.kit.errors import ToolError
from tools.kit.fetch import NOT_AN_ADDRESS, fetch_public
from tools.kit.language import N_, _
from tools.kit.times import show

from . import dav, store
from .parsers.ics import MOST_BYTES, READ_SECONDS, read_calendar, read_resources
from .rows import Feed, FeedEvent
from .settings import CalendarSettings

REFRESH_SECONDS = 30 * 60
STALE_SECONDS = 4 * REFRESH_SECONDS
MOST_SUBSCRIPTIONS = 10
LONGEST_URL = 2000


async def subscribe(ctx: Context, address: str) -> None:
    """Have the context's space follow a calendar."""
    url = re.sub(r"(?i)^webcals?://", "https://", address.strip("<>"))
    if not url or len(url) > LONGEST_URL:
        raise ToolError(NOT_AN_ADDRESS)
    followed_urls = [feed.url for feed in await store.subscriptions(ctx.within(ctx.space))]
    if len(followed_urls) >= MOST_SUBSCRIPTIONS:
        raise ToolError(N_("The most subscriptions that I keep is {count}."), count=MOST_SUBSCRIPTIONS)
    if url in followed_urls:
        raise ToolError(N_("You follow that calendar already."))
    name, events = await _download(url)
    async with changing(ctx) as change:
        feed = await store.insert_subscription(change, url)
        await store.save_subscribed_events(change.tx, feed, name, events)
        receipt = "📅 " + _("Subscription to a calendar. Events: {count}", count=len(events))
        await change.tell_group(ADDED_BY, receipt)
        if not ctx.viewer.private:
            receipt += "\n" + _("Everyone here can read that address. If it is a secret, delete your message.")
        change.done(None, receipt)


async def unsubscribe(ctx: Context, feed_id: int) -> None:
    """End a subscription. There is no Undo, whose record would keep the secret address."""
    async with changing(ctx) as change:
        if not await store.delete_subscription(change, feed_id):
            raise ToolError(N_("That subscription has ended already."))
        await change.tell_group(REMOVED_BY, _("The subscription and its events"))
        change.done(None, "🗑 " + _("The subscription and its events"))


async def sync_caldav(ctx: Context) -> Feed | None:
    """Bring the CalDAV calendar's copy up to date and return its feed, if the context's space is the owner's."""
    if not (ctx.settings_of(CalendarSettings).caldav_url and ctx.user.is_owner and ctx.space == ctx.user.id):
        return None
    feed = await store.ensure_caldav_feed(ctx.db, ctx.user.id)
    await refresh(ctx.services, feed)
    return feed


async def sync_and_warn(ctx: Context) -> list[str]:
    """Catch up with the CalDAV server, and return a warning for each copy that is stale."""
    warnings = []
    try:
        await sync_caldav(ctx)
    except ToolError as error:
        warnings.append(error.for_user())
    for feed in await store.stale_feeds(ctx, time.time() - STALE_SECONDS):
        warning = _(
            "“{name}” could not be refreshed, so its events may be out of date. They are as of {time}.",
            name=name_of(feed),
            time=show(feed.fetched, ctx.user.zone),
        )
        warnings.append(warning)
    return warnings


def name_of(feed: Feed) -> str:
    if feed.name:
        return feed.name
    if feed.is_caldav:
        return "CalDAV"
    return _("Calendar {number}", number=feed.id)


async def refresh(services: Services, feed: Feed) -> None:
    """Bring a feed's copy up to date. A failure is noted and raised, and leaves the last good copy."""
    try:
        if feed.is_caldav:
            await _copy_changes_from_server(services, feed)
            return
        name, events = await _download(feed.url)
    except ToolError:
        await store.note_failed_refresh(services.db, feed)
        raise
    async with services.db.transaction() as tx:
        await store.save_subscribed_events(tx, feed, name, events)


async def _download(url: str) -> tuple[str, dict[str, FeedEvent]]:
    """Fetch a subscribed calendar's name, and its events by UID."""
    fetched = await fetch_public(url, MOST_BYTES)
    keep_alarms = False  # The app that such a calendar comes from gives those already.
    calendar = await in_child(read_calendar, fetched.content, keep_alarms, seconds=READ_SECONDS)
    return calendar.name, {event.uid: FeedEvent(event) for event in calendar.events}


async def _copy_changes_from_server(services: Services, feed: Feed) -> None:
    settings = services.settings.section(CalendarSettings)
    events: dict[str, FeedEvent] = {}
    gone: set[str] = set()
    version = await dav.ask(settings, dav.Server.version)
    if not version or version != feed.version:
        known = await store.etags_by_href(services.db, feed)
        current = await dav.ask(settings, dav.Server.etags)
        changed = {href: etag for href, etag in current.items() if known.get(href) != etag}
        if changed:
            events = await _fetch_from_server(settings, changed)
        deleted = known.keys() - current.keys()
        unreadable = changed.keys() - events.keys()
        gone = deleted | unreadable
    async with services.db.transaction() as tx:
        await store.save_caldav_events(tx, feed, events, gone, version=version)


async def _fetch_from_server(settings: CalendarSettings, etags: Mapping[str, str]) -> dict[str, FeedEvent]:
    """Fetch the events at the hrefs that key `etags`."""
    texts = await dav.ask(settings, lambda server: server.texts(list(etags)))
    events = await in_child(read_resources, texts, seconds=READ_SECONDS)
    return {href: FeedEvent(event, href, etags[href]) for href, event in events.items()}
