"""The SQL on calendars that are kept elsewhere, on their copies here, and on the codes that link one."""

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, bindparam, case, delete, func, insert, select, update

from memory.store.batches import BATCH, among, batches, pages
from memory.store.database import Database, Reader, Record, Transaction
from memory.store.tables.subjects.calendar import calendar_codes, calendar_writes, events, feeds
from tools.kit.changes import Change, require_room
from tools.kit.context import Context

from .backends.protocol import CalendarState, Changes
from .rows import CALDAV, GOOGLE, SETTINGS_URL, Code, Feed, FeedEvent, Items, StoredEvent
from .store import READ_PAGE, WRITE_BATCH, columns_of, stored_event

IS_CONNECTED = feeds.c.kind.is_not(None)
HREF = func.coalesce(events.c.href, events.c.uid).label("href")
LONGEST_NAME = 60


@dataclass(frozen=True)
class Copy:
    """A feed's events as they are stored. It is the backends' `StoredCopy`."""

    db: Database
    feed: Feed

    @property
    def version(self) -> str | None:
        return self.feed.version

    async def etags(self) -> dict[str, str | None]:
        query = select(events.c.id, HREF, events.c.etag).where(events.c.feed == self.feed.id)
        return {row.href: row.etag async for page in pages(self.db, query, READ_PAGE) for row in page}

    async def items(self, hrefs: Collection[str]) -> dict[str, Items]:
        query = select(events.c.href, events.c.google_items).where(events.c.feed == self.feed.id)
        found: dict[str, Items] = {}
        for batch in batches(list(hrefs)):
            found |= {row.href: row.google_items for row in await self.db.rows(query.where(events.c.href.in_(batch)))}
        return found


async def find_feed(reader: Reader, feed_id: int) -> Feed | None:
    return next(iter(await _feeds(reader, feeds.c.id == feed_id)), None)


async def feeds_in_sight(ctx: Context) -> list[Feed]:
    """The subscriptions and connected calendars that the chat sees, the oldest first."""
    return await _feeds(ctx.db, ctx.sees(feeds))


async def connected_by(reader: Reader, user: int) -> list[Feed]:
    return await _feeds(reader, IS_CONNECTED & (feeds.c.author == user))


async def linked_google_calendar(reader: Reader, calendar_id: str) -> Feed | None:
    """The feed of a Google calendar, in whichever space it is."""
    return next(iter(await _feeds(reader, (feeds.c.kind == GOOGLE) & (feeds.c.url == calendar_id))), None)


async def subscriptions_fetched_before(db: Database, instant: float) -> list[Feed]:
    return await _feeds(db, ~IS_CONNECTED & (feeds.c.fetched < instant))


async def connected_tried_before(db: Database, instant: float) -> list[Feed]:
    return await _feeds(db, IS_CONNECTED & (feeds.c.tried < instant))


async def feeds_with_untold_problems(db: Database) -> list[Feed]:
    return await _feeds(db, feeds.c.problem.is_not(None) & feeds.c.problem_told.is_not(True))


async def insert_subscription(change: Change, url: str) -> Feed:
    return _feed(await change.insert(feeds, url=url))


async def insert_connected(tx: Transaction, space: int, user: int, **columns: str | bool | None) -> Feed:
    """Store a connected calendar. It has no Undo, whose record would keep the password."""
    return _feed(await tx.insert(feeds, scope=space, author=user, **columns))


async def update_feed(tx: Transaction, feed: Feed, **columns: str | float | None) -> None:
    await tx.execute(update(feeds).where(feeds.c.id == feed.id).values(columns))


async def note_problem(tx: Transaction, feed: Feed, sentence: str, *, is_told: bool) -> None:
    await update_feed(tx, feed, problem=sentence, problem_told=is_told)
    if not is_told:
        tx.changed(feeds)


def listen_for_problems(db: Database, callback: Callable[[], None]) -> None:
    db.listen(feeds, lambda _before, _after: callback())


async def move_feed(change: Change, feed: Feed, space: int) -> None:
    tx = change.tx
    await update_feed(tx, feed, scope=space, chosen=None)
    await tx.execute(update(events).where(events.c.feed == feed.id).values(scope=space))
    tx.changed(events)


async def note_space_of(change: Change, feed: Feed) -> None:
    """Have a change name the group that a feed is in now, if it is made from another chat."""
    row = await change.tx.row(select(feeds).where(feeds.c.id == feed.id))
    if row:
        change.note_space(feeds, row)


async def delete_feed(change: Change, feed: Feed) -> None:
    """Delete a feed and its events, with no Undo."""
    await note_space_of(change, feed)
    await change.tx.execute(delete(feeds).where(feeds.c.id == feed.id))
    await change.tx.execute(delete(events).where(events.c.feed == feed.id))
    change.tx.changed(events)


async def keep_settings_feed(db: Database, owner: int | None) -> None:
    """Give the owner the feed of CALDAV_URL, and with no owner delete it."""
    from_settings = feeds.c.url == SETTINGS_URL
    holders = {feed.scope for feed in await _feeds(db, from_settings)}
    if holders - {owner}:
        await db.execute(delete(feeds).where(from_settings, feeds.c.scope.in_(holders - {owner})))
    if owner is not None and owner not in holders:
        await db.execute(db.put(feeds, {"scope": owner, "url": SETTINGS_URL}, {"kind": CALDAV}, author=owner))


async def delete_leftovers(db: Database, unfinished_before: float) -> None:
    """Delete the events whose feed is gone, and the notes of writes that will never be taken up again."""
    async with db.transaction() as tx:
        await tx.execute(delete(events).where(events.c.feed > 0, events.c.feed.not_in(select(feeds.c.id))))
        await tx.execute(delete(calendar_writes).where(calendar_writes.c.at < unfinished_before))


async def note_synced(tx: Transaction, feed: Feed, state: CalendarState, began: float) -> None:
    await update_feed(
        tx,
        feed,
        version=state.version,
        name=" ".join(state.name.split())[:LONGEST_NAME] or feed.name,
        read_only=state.read_only,
        zone=state.zone,
        tried=began,
        fetched=began,
        problem=None,
        problem_told=None,
    )


async def event_at(db: Database, feed: Feed, href: str) -> StoredEvent | None:
    row = await db.row(select(events).where(events.c.feed == feed.id, events.c.href == href))
    return stored_event(row) if row else None


async def save_changes(
    tx: Transaction, feed: Feed, changes: Changes, *, written: float, outside: bool = True
) -> dict[str, int]:
    """Change a feed's copy, and return the ids of the events that were written, by href.

    `written` is the time from which their alerts count. Nothing is stored for a feed that has ended meanwhile.
    """
    row = await tx.row(select(feeds).where(feeds.c.id == feed.id).with_for_update())
    if not row:
        return {}
    hrefs = changes.gone | {event.href for event in changes.written}
    ids = await _ids_at(tx, feed, hrefs)
    common = {"scope": row.scope, "author": row.author, "feed": feed.id, "outside": outside, "written": written}
    for batch in batches(changes.written, WRITE_BATCH):
        await require_room(tx, (each.event.ical for each in batch))
        await _overwrite(tx, [(ids[each.href], each) for each in batch if each.href in ids], written, outside)
        new = [_columns(each) | common for each in batch if each.href not in ids]
        if new:
            ids |= {added.href: added.id for added in await tx.rows(insert(events).returning(HREF, events.c.id), new)}
    await tx.execute(delete(events).where(among(events, (ids[href] for href in changes.gone if href in ids))))
    unreadable = {href: title for href, title in (row.unreadable or {}).items() if href not in hrefs}
    unreadable |= {each.href: each.unreadable_title for each in changes.written if each.unreadable_title is not None}
    await tx.execute(update(feeds).where(feeds.c.id == feed.id).values(unreadable=unreadable or None))
    tx.changed(events)
    return ids


async def insert_code(ctx: Context, calendar_id: str, code: str, event_id: str, tries: int) -> None:
    """Store a code. The user's earlier ones stop working."""
    async with ctx.db.transaction() as tx:
        await tx.execute(update(calendar_codes).where(calendar_codes.c.author == ctx.user.id).values(tries_left=0))
        values = {"calendar": calendar_id, "code": code, "event": event_id, "at": time.time(), "tries_left": tries}
        await tx.insert(calendar_codes, scope=ctx.space, author=ctx.user.id, **values)


async def all_codes(db: Database) -> list[Code]:
    return [Code(**row._asdict()) for row in await db.rows(select(calendar_codes).order_by(calendar_codes.c.id))]


async def use_tries(tx: Transaction, code: Code, tries: int) -> bool:
    """Take tries off a code. False if it had none left."""
    left = calendar_codes.c.tries_left
    result = await tx.execute(
        update(calendar_codes).where(calendar_codes.c.id == code.id, left > 0).values(tries_left=left - tries)
    )
    return bool(result.rowcount)


async def note_code_removed(db: Database, code: Code) -> None:
    await db.execute(update(calendar_codes).where(calendar_codes.c.id == code.id).values(event=None))


async def delete_code(db: Database, code: Code) -> None:
    await db.execute(delete(calendar_codes).where(calendar_codes.c.id == code.id))


async def _ids_at(tx: Transaction, feed: Feed, hrefs: Collection[str]) -> dict[str, int]:
    query = select(events.c.id, HREF).where(events.c.feed == feed.id)
    if len(hrefs) <= BATCH:
        query = query.where(HREF.in_(hrefs))
    return {row.href: row.id async for page in pages(tx, query, READ_PAGE) for row in page if row.href in hrefs}


async def _overwrite(tx: Transaction, by_id: Sequence[tuple[int, FeedEvent]], written: float, outside: bool) -> None:
    """Write over stored events. One whose text is the same stays its writer's, and keeps its alerts."""
    if not by_id:
        return
    is_same = events.c.ical == bindparam("new_ical", type_=events.c.ical.type)
    statement = (
        update(events)
        .where(events.c.id == bindparam("event_id"))
        .values(
            outside=case((is_same, events.c.outside), else_=outside),
            written=case((is_same, events.c.written), else_=written),
        )
    )
    await tx.execute(statement, [_columns(each) | {"event_id": at, "new_ical": each.event.ical} for at, each in by_id])


def _columns(copy: FeedEvent) -> dict[str, object]:
    return columns_of(copy.event) | {"href": copy.href, "etag": copy.etag, "google_items": copy.items}


async def _feeds(reader: Reader, which: ColumnElement[bool]) -> list[Feed]:
    return [_feed(row) for row in await reader.rows(select(feeds).where(which).order_by(feeds.c.id))]


def _feed(row: Record) -> Feed:
    return Feed(**row._asdict())
