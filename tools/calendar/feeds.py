"""Copies of calendars kept elsewhere: subscriptions, and the owner's CalDAV calendar."""

import re
import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import delete, insert, select, update

from memory.store.batches import among, batches, pages
from memory.store.database import Database, Record, Transaction
from memory.store.tables.subjects.calendar import events, feeds
from tools.kit.changes import changing, require_room
from tools.kit.child_process import in_child
from tools.kit.context import Context, Services
from tools.kit.errors import ToolError
from tools.kit.fetch import NOT_AN_ADDRESS, fetch_public
from tools.kit.language import N_, _
from tools.kit.times import show

from . import dav
from .parsers.ics import MOST_BYTES, Row, read_calendar, read_each

CALDAV = ""  # The `url` of its feed, since the real one stays in the settings.
REFRESH_SECONDS, READ_SECONDS = 30 * 60, 60
MOST_SUBSCRIPTIONS, LONGEST_URL = 10, 2000
BATCH = 100  # Events are large rows.


async def subscribe(ctx: Context, address: str) -> None:
    if not ctx.viewer.private:
        raise ToolError(N_("A calendar's address is a secret. Delete that message, and send it to me in private."))
    url = re.sub(r"(?i)^webcals?://", "https://", address.strip("<>"))
    if len(url) > LONGEST_URL or not url:
        raise ToolError(NOT_AN_ADDRESS)
    if len(known := [feed.url for feed in await subscriptions(ctx)]) >= MOST_SUBSCRIPTIONS:
        raise ToolError(N_("The most subscriptions that I keep is {count}."), count=MOST_SUBSCRIPTIONS)
    if url in known:
        raise ToolError(N_("You follow that calendar already."))
    name, rows = await _download(url)
    async with changing(ctx) as change:
        await store(change.tx, await change.insert(feeds, url=url), rows, name=name)
        change.done(None, "📅 " + _("Subscription to a calendar. Events: {count}", count=len(rows)))


async def subscriptions(ctx: Context) -> Sequence[Record]:
    return await ctx.db.rows(select(feeds).where(ctx.sees(feeds), feeds.c.url != CALDAV).order_by(feeds.c.id))


async def unsubscribe(ctx: Context, feed_id: int) -> None:
    """With no Undo, whose record would keep the secret address."""
    async with changing(ctx) as change:
        mine = delete(feeds).where(ctx.sees(feeds), feeds.c.id == feed_id, feeds.c.url != CALDAV)
        if not await change.tx.row(mine.returning(feeds.c.id)):
            raise ToolError(N_("That subscription has ended already."))
        await change.tx.execute(delete(events).where(events.c.feed == feed_id))
        change.done(None, "🗑 " + _("The subscription and its events"))


async def caldav_feed(db: Database, owner: int) -> Record:
    query = select(feeds).where(feeds.c.scope == owner, feeds.c.url == CALDAV)
    while not (feed := await db.row(query)):
        await db.execute(db.put(feeds, {"scope": owner, "url": CALDAV}, {}, author=owner))
    return feed


async def synced(ctx: Context) -> Record | None:
    """The CalDAV calendar's feed, brought up to date, if that calendar is this chat's."""
    if not (ctx.settings.caldav_url and ctx.user.is_owner and ctx.viewer.private):
        return None
    await refresh(ctx.services, feed := await caldav_feed(ctx.db, ctx.user.id))
    return feed


async def warnings(ctx: Context) -> list[str]:
    """Catch up with the CalDAV server, and name the copies that are stale."""
    lines = []
    try:
        await synced(ctx)
    except ToolError as error:
        lines.append(error.for_user())
    overdue = (feeds.c.tried > feeds.c.fetched) | (feeds.c.fetched < time.time() - 4 * REFRESH_SECONDS)
    for feed in await ctx.db.rows(select(feeds).where(ctx.sees(feeds), overdue, feeds.c.fetched > 0)):
        stale = _(
            "“{name}” could not be refreshed, so its events may be out of date. They are as of {time}.",
            name=name_of(feed),
            time=show(feed.fetched, ctx.user.zone),
        )
        lines.append(stale)
    return lines


def name_of(feed: Record) -> str:
    return feed.name or (_("Calendar {number}", number=feed.id) if feed.url else "CalDAV")


async def refresh(services: Services, feed: Record) -> None:
    """A failure is noted and raised, and leaves the last good copy."""
    try:
        if feed.url == CALDAV:
            return await _sync(services, feed)
        name, rows = await _download(feed.url)
    except ToolError:
        await services.db.execute(update(feeds).where(feeds.c.id == feed.id).values(tried=time.time()))
        raise
    async with services.db.transaction() as tx:
        await store(tx, feed, rows, name=name)
    return None


async def _download(url: str) -> tuple[str, dict[str, Row]]:
    fetched = await fetch_public(url, MOST_BYTES)
    # Without alarms, since the app that such a calendar comes from gives those already.
    name, rows = await in_child(read_calendar, fetched.content, False, seconds=READ_SECONDS)
    return name, {row["uid"]: row for row in rows}


async def _sync(services: Services, feed: Record) -> None:
    settings, rows, gone = services.settings, {}, set()
    version = await dav.ask(settings, dav.Server.version)
    if not version or version != feed.version:
        known = {row.href: row.etag for row in await services.db.rows(_copies(feed, events.c.href, events.c.etag))}
        etags = await dav.ask(settings, dav.Server.etags)
        if changed := [href for href, etag in etags.items() if known.get(href) != etag]:
            texts = await dav.ask(settings, lambda server: server.texts(changed))
            read = await in_child(read_each, texts, seconds=READ_SECONDS)
            rows = {href: row | {"href": href, "etag": etags[href]} for href, row in read.items()}
        gone = (known.keys() - etags.keys()) | (set(changed) - rows.keys())
    async with services.db.transaction() as tx:
        await store(tx, feed, rows, gone, version=version)


async def store(
    tx: Transaction, feed: Record, rows: dict[str, Row], gone: set[str] | None = None, **news: Any
) -> dict[str, int]:
    """Write rows by UID, or by href for CalDAV, and return their ids. With no `gone`, all the others go."""
    now = time.time()
    noted = await tx.execute(update(feeds).where(feeds.c.id == feed.id).values(tried=now, fetched=now, **news))
    if not noted.rowcount or (not rows and gone == set()):  # It ended during the download, or nothing is new.
        return {}
    key = events.c.uid if feed.url else events.c.href
    copies = _copies(feed, key, events.c.id, events.c.ical, events.c.etag)
    stored = {row[0]: row async for page in pages(tx, copies, 2000) for row in page}
    ids = {name: row.id for name, row in stored.items()}
    common = {"scope": feed.scope, "author": feed.author, "feed": feed.id, "outside": True, "written": now}
    for name, row in rows.items():
        if name in stored and (stored[name].ical, stored[name].etag) != (row["ical"], row.get("etag")):
            await tx.execute(update(events).where(events.c.id == ids[name]).values(row | common))
    for batch in batches([row for name, row in rows.items() if name not in stored], BATCH):
        await require_room(tx, (row["ical"] for row in batch))
        added = await tx.rows(insert(events).returning(key, events.c.id), [row | common for row in batch])
        ids |= {row[0]: row.id for row in added}
    leaving = (ids[name] for name in stored if (name not in rows if gone is None else name in gone))
    await tx.execute(delete(events).where(among(events, leaving)))
    tx.changed(events)
    return ids


def _copies(feed: Record, *columns: Any) -> Any:
    return select(*columns).where(events.c.feed == feed.id)
