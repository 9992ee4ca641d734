"""The SQL on events and feeds."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, delete, insert, select, update

from memory.store.batches import among, batches, pages
from memory.store.clock_repair import set_back_column, set_back_marks
from memory.store.database import Database, Reader, Record, Transaction
from memory.store.moving import clashing_ids
from memory.store.scope import Viewer, visible
from memory.store.tables.subjects.calendar import events, feeds
from tools.kit.changes import CHANGED, Change, require_room
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.jobs import Origin
from tools.kit.language import _
from tools.kit.rewording import Rewording, noted, rewriters_of, take_back, writers_of
from tools.kit.stored_data import StoredData

from .dates import DAY_SECONDS
from .rewording import find_rewordings, reverse_rewordings
from .rows import CALDAV_FEED_URL, Feed, FeedEvent, Outline, OutlinedEvent, ParsedEvent, StoredEvent

WRITE_BATCH = 100  # Events are large rows.
READ_PAGE = 2000
ALERTED_MARK = "alerted"  # Every alert up to this time has been dealt with.
IS_LOCAL = events.c.feed.is_(None)
IS_CALDAV = feeds.c.url == CALDAV_FEED_URL
# The events of a subscription that was undone stay until the next refresh sweeps them away.
OUTLINES = select(*events.c["id", "uid", "outside", "outline", "scope", "author", "rewordings"]).where(
    IS_LOCAL | events.c.feed.in_(select(feeds.c.id))
)


@dataclass(frozen=True)
class AlertingEvent:
    event: OutlinedEvent
    origin: Origin
    notice: float
    written: float


async def events_between(ctx: Context, start: float, end: float, months: Collection[int]) -> list[OutlinedEvent]:
    """The events that may occur between two instants, which lie in these months of the year."""
    rows = await ctx.db.rows(_between(start, end, months).where(ctx.sees(events)))
    titles = ctx.household.titles
    return [_outlined_event(row, titles.get(row.scope, "")) for row in rows]


async def private_events_between(
    db: Database, user: int, start: float, end: float, months: Collection[int]
) -> list[OutlinedEvent]:
    """The same for one user's own space."""
    rows = await db.rows(_between(start, end, months).where(visible(events, Viewer(user, user))))
    return [_outlined_event(row) for row in rows]


async def events_alerting_between(db: Database, since: float, until: float) -> list[AlertingEvent]:
    """Everybody's events that may have an alert between two instants."""
    query = OUTLINES.add_columns(*events.c["topic", "notice", "written"])
    earliest_alert = events.c.starts - events.c.notice
    rows = await db.rows(query.where(events.c.notice >= -DAY_SECONDS, events.c.ends > since, earliest_alert < until))
    return [
        AlertingEvent(_outlined_event(row), Origin(row.scope, row.topic, row.author), row.notice, row.written)
        for row in rows
    ]


def listen_for_changes(db: Database, callback: Callable[[], None]) -> None:
    db.listen(events, lambda _before, _after: callback())


async def alerted_until(db: Database) -> float:
    return float(await db.mark(ALERTED_MARK) or 0)


async def set_alerted_until(tx: Transaction, instant: float) -> None:
    await tx.set_mark(ALERTED_MARK, instant)


async def find_event(ctx: Context, event_id: int) -> StoredEvent | None:
    row = await _event_row(ctx, ctx.db, event_id)
    return _stored_event(row) if row else None


async def insert_event(change: Change, event: ParsedEvent) -> int:
    """Store a new event, and return its id."""
    ctx = change.ctx
    row = await change.insert(
        events,
        **_columns(event),
        written=ctx.now.timestamp(),
        topic=ctx.topic_in_space,
        outside=ctx.writes_outside_text,
    )
    return int(row.id)


async def update_event(change: Change, old: StoredEvent, new: ParsedEvent, rewordings: Iterable[Rewording]) -> None:
    row = await _require_unchanged(change, old)
    ctx = change.ctx
    columns = _columns(new) | {"written": ctx.now.timestamp(), "outside": old.outside or ctx.writes_outside_text}
    await change.update(events, old, **columns, **noted(row, rewordings))


async def delete_event(change: Change, event: StoredEvent) -> None:
    await _require_unchanged(change, event)
    await change.delete(events, event)


async def local_texts(ctx: Context) -> dict[str, str]:
    """The iCalendar text, by UID, of the events of the context's space that belong to no feed."""
    return await _texts(ctx, IS_LOCAL)


async def local_and_caldav_texts(ctx: Context) -> dict[str, str]:
    return await _texts(ctx, IS_LOCAL | events.c.feed.in_(select(feeds.c.id).where(IS_CALDAV)))


async def import_events(change: Change, new: Sequence[ParsedEvent], changed: Mapping[str, ParsedEvent]) -> None:
    """Store a file's new events, and overwrite the local ones whose UIDs are in `changed`."""
    ctx = change.ctx
    common = {"outside": True, "written": ctx.now.timestamp(), "topic": ctx.topic_in_space}
    for batch in batches(new, WRITE_BATCH):
        await change.insert_many(events, [_columns(event) | common for event in batch])
    for uids in batches(list(changed), WRITE_BATCH):
        for row in await change.tx.rows(select(events).where(ctx.keeps(events), IS_LOCAL, events.c.uid.in_(uids))):
            event = changed[row.uid]
            rewordings = await find_rewordings(_stored_event(row), event, ctx.user.id)
            await change.update(events, row, **_columns(event), **common, **noted(row, rewordings))


async def subscriptions(ctx: Context) -> list[Feed]:
    rows = await ctx.db.rows(select(feeds).where(ctx.sees(feeds), ~IS_CALDAV).order_by(feeds.c.id))
    return [_feed(row) for row in rows]


async def insert_subscription(change: Change, url: str) -> Feed:
    return _feed(await change.insert(feeds, url=url))


async def delete_subscription(change: Change, feed_id: int) -> bool:
    """Delete a subscription and its events, with no Undo. False if the chat sees no such subscription."""
    deletion = delete(feeds).where(change.ctx.sees(feeds), feeds.c.id == feed_id, ~IS_CALDAV)
    row = await change.tx.row(deletion.returning(feeds))
    if not row:
        return False
    change.note_space(feeds, row)
    await change.tx.execute(delete(events).where(events.c.feed == feed_id))
    return True


async def ensure_caldav_feed(db: Database, owner: int) -> Feed:
    """Get the feed of the owner's CalDAV calendar, and create it at first use."""
    while True:
        row = await db.row(select(feeds).where(feeds.c.scope == owner, IS_CALDAV))
        if row:
            return _feed(row)
        await db.execute(db.put(feeds, {"scope": owner, "url": CALDAV_FEED_URL}, {}, author=owner))


async def stale_feeds(ctx: Context, fetched_before: float) -> list[Feed]:
    """The chat's feeds whose copy is older than this, or whose last refresh failed."""
    stale = (feeds.c.tried > feeds.c.fetched) | (feeds.c.fetched < fetched_before)
    rows = await ctx.db.rows(select(feeds).where(ctx.sees(feeds), stale, feeds.c.fetched > 0))
    return [_feed(row) for row in rows]


async def feeds_fetched_before(db: Database, instant: float) -> list[Feed]:
    rows = await db.rows(select(feeds).where(feeds.c.fetched < instant))
    return [_feed(row) for row in rows]


async def note_failed_refresh(db: Database, feed: Feed) -> None:
    await db.execute(update(feeds).where(feeds.c.id == feed.id).values(tried=time.time()))


async def delete_leftovers(db: Database, caldav_feed: Feed | None) -> None:
    """Delete every CalDAV feed but this one, and the events whose feed is gone."""
    kept_id = caldav_feed.id if caldav_feed else 0
    async with db.transaction() as tx:
        await tx.execute(delete(feeds).where(IS_CALDAV, feeds.c.id != kept_id))
        await tx.execute(delete(events).where(events.c.feed > 0, events.c.feed.not_in(select(feeds.c.id))))


async def etags_by_href(db: Database, feed: Feed) -> dict[str, str]:
    rows = await db.rows(select(*events.c["href", "etag"]).where(events.c.feed == feed.id))
    return {row.href: row.etag for row in rows}


async def save_subscribed_events(tx: Transaction, feed: Feed, name: str, by_uid: Mapping[str, FeedEvent]) -> None:
    """Replace the whole copy of a subscribed calendar."""
    if not await _note_refresh(tx, feed, name=name):
        return
    ids = await _write_copies(tx, feed, by_uid)
    await _delete_copies(tx, (event_id for uid, event_id in ids.items() if uid not in by_uid))


async def save_caldav_events(
    tx: Transaction, feed: Feed, by_href: Mapping[str, FeedEvent], gone: Collection[str], version: str | None
) -> dict[str, int]:
    """Write these events and delete those at the hrefs in `gone`. Return the ids by href."""
    if not await _note_refresh(tx, feed, version=version):
        return {}
    if not by_href and not gone:
        return {}
    ids = await _write_copies(tx, feed, by_href)
    await _delete_copies(tx, (ids[href] for href in gone if href in ids))
    return ids


async def _note_refresh(tx: Transaction, feed: Feed, **columns: str | None) -> bool:
    """Mark a feed as fetched now. False if it ended during the download."""
    now = time.time()
    result = await tx.execute(update(feeds).where(feeds.c.id == feed.id).values(tried=now, fetched=now, **columns))
    return bool(result.rowcount)


async def _write_copies(tx: Transaction, feed: Feed, copies: Mapping[str, FeedEvent]) -> dict[str, int]:
    """Write the new and the changed ones, and return the ids of all the feed's events. Keys are hrefs or UIDs."""
    key_column = events.c.href if feed.is_caldav else events.c.uid
    query = select(key_column, *events.c["id", "ical", "etag"]).where(events.c.feed == feed.id)
    stored = {row[0]: row async for page in pages(tx, query, READ_PAGE) for row in page}
    ids = {key: row.id for key, row in stored.items()}
    common = {"scope": feed.scope, "author": feed.author, "feed": feed.id, "outside": True, "written": time.time()}

    def columns_of(copy: FeedEvent) -> dict[str, object]:
        return _columns(copy.event) | {"href": copy.href, "etag": copy.etag} | common

    new = []
    for key, copy in copies.items():
        row = stored.get(key)
        if row is None:
            new.append(copy)
        elif row.ical != copy.event.ical or row.etag != copy.etag:
            await tx.execute(update(events).where(events.c.id == row.id).values(columns_of(copy)))
    for batch in batches(new, WRITE_BATCH):
        await require_room(tx, (copy.event.ical for copy in batch))
        added = await tx.rows(insert(events).returning(key_column, events.c.id), [columns_of(copy) for copy in batch])
        ids |= {row[0]: row.id for row in added}
    tx.changed(events)
    return ids


async def _delete_copies(tx: Transaction, ids: Iterable[int]) -> None:
    await tx.execute(delete(events).where(among(events, ids)))


async def _texts(ctx: Context, which: ColumnElement[bool]) -> dict[str, str]:
    query = select(*events.c["id", "uid", "ical"]).where(ctx.keeps(events), which)
    return {row.uid: row.ical async for page in pages(ctx.db, query, READ_PAGE) for row in page}


async def _event_row(ctx: Context, reader: Reader, event_id: int) -> Record | None:
    return await reader.row(select(events).where(ctx.sees(events), events.c.id == event_id))


async def _require_unchanged(change: Change, event: StoredEvent) -> Record:
    """Read an event's row again, and raise a ToolError if it is no longer what an edit was based on."""
    row = await _event_row(change.ctx, change.tx, event.id)
    if not row or _stored_event(row) != event:
        raise ToolError(CHANGED)
    return row


def _between(start: float, end: float, months: Collection[int]) -> Select[*tuple[Any, ...]]:
    in_season = events.c.month.is_(None) | events.c.month.in_(months)
    return OUTLINES.where(events.c.ends > start, events.c.starts < end, in_season)


def _columns(event: ParsedEvent) -> dict[str, object]:
    return {
        "uid": event.uid,
        "ical": event.ical,
        "outline": event.outline.to_json(),
        "starts": event.starts,
        "ends": event.ends,
        "month": event.month,
        "notice": event.notice,
    }


def _outlined_event(row: Record, group: str = "") -> OutlinedEvent:
    return OutlinedEvent(row.id, row.uid, row.outside, Outline.from_json(row.outline), group, writers_of(row))


def _stored_event(row: Record) -> StoredEvent:
    columns = row._asdict()
    columns["outline"] = Outline.from_json(row.outline)
    return StoredEvent(**columns)


def _feed(row: Record) -> Feed:
    return Feed(**row._asdict())


class CalendarData(StoredData):
    name = "calendar"
    tables = (feeds, events)
    erase_order = -1

    def words_in(self, row: Mapping[str, object]) -> list[str]:
        return [str(row[column]) for column in ("name", "ical") if column in row]

    def writers_of(self, row: Mapping[str, object]) -> set[object]:
        return super().writers_of(row) | rewriters_of(row)

    async def before_erase(self, db: Database, user: int, groups: Collection[int]) -> None:
        """Take the user's words out of the events that others made."""
        async with db.transaction() as tx:
            for row in await tx.rows(select(events).where(events.c.rewordings.is_not(None))):
                theirs, remaining = take_back(row, user)
                if not theirs:
                    continue
                event = await reverse_rewordings(row.ical, theirs)
                columns = _columns(event) | {"rewordings": remaining or None}
                await tx.execute(update(events).where(events.c.id == row.id).values(columns))
                tx.changed(events)

    async def before_move(self, tx: Transaction, old: int, new: int) -> None:
        doubled = await clashing_ids(tx, feeds, "url", old, new)
        await tx.execute(delete(feeds).where(feeds.c.id.in_(doubled)))
        await tx.execute(delete(events).where(events.c.feed.in_(doubled)))

    async def after_leaving(self, tx: Transaction, user: int, group: int) -> list[str]:
        """End the subscriptions that the user gave the group, since one may be of their own calendar."""
        ended = await tx.rows(delete(feeds).where(feeds.c.scope == group, feeds.c.author == user).returning(feeds.c.id))
        if not ended:
            return []
        await tx.execute(delete(events).where(events.c.feed.in_([feed.id for feed in ended])))
        tx.changed(events)
        return ["📅 " + _("I no longer follow the calendars that were added by the member who has left.")]

    async def repair_clock(self, db: Database, now: float) -> None:
        for column in (feeds.c.tried, feeds.c.fetched, events.c.written):
            await set_back_column(db, column, now)
        await set_back_marks(db, ALERTED_MARK, now)


DATA = CalendarData()
