"""The SQL on events. That on the calendars that they are copied from is in feed_store.py."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Select, delete, select, update

from memory.json_types import JsonObject
from memory.store.batches import among, batches, pages
from memory.store.clock_repair import set_back_column, set_back_marks
from memory.store.database import Database, Reader, Record, Transaction
from memory.store.moving import clashing_ids
from memory.store.scope import Viewer, visible
from memory.store.tables.subjects.calendar import calendar_codes, calendar_writes, events, feeds
from tools.kit.changes import CHANGED, Change, require_room
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.jobs import Origin
from tools.kit.language import _
from tools.kit.rewording import Rewording, noted, rewriters_of, take_back, writers_of
from tools.kit.stored_data import StoredData

from .dates import DAY_SECONDS
from .rewording import find_rewordings, reverse_rewordings
from .rows import Outline, OutlinedEvent, ParsedEvent, StoredEvent

WRITE_BATCH = 100  # Events are large rows.
READ_PAGE = 2000
EVENTS_TABLE = events.name
ALERTED_MARK = "alerted"  # Every alert up to this time has been dealt with.
IS_LOCAL = events.c.feed.is_(None)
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
    return stored_event(row) if row else None


async def insert_event(change: Change, event: ParsedEvent) -> int:
    """Store a new event, and return its id."""
    ctx = change.ctx
    row = await change.insert(
        events,
        **columns_of(event),
        written=ctx.now.timestamp(),
        topic=ctx.topic_in_space,
        outside=ctx.writes_outside_text,
    )
    return int(row.id)


async def update_event(change: Change, old: StoredEvent, new: ParsedEvent, rewordings: Iterable[Rewording]) -> None:
    row = await _require_unchanged(change, old)
    ctx = change.ctx
    columns = columns_of(new) | {"written": ctx.now.timestamp(), "outside": old.outside or ctx.writes_outside_text}
    await change.update(events, old, **columns, **noted(row, rewordings))


async def delete_event(change: Change, event: StoredEvent) -> None:
    await _require_unchanged(change, event)
    await change.delete(events, event)


async def local_ids(ctx: Context) -> dict[str, int]:
    """The ids, by UID, of the events of the context's space that belong to no feed."""
    return await _ids(ctx, IS_LOCAL)


async def local_and_connected_ids(ctx: Context) -> dict[str, int]:
    return await _ids(ctx, IS_LOCAL | events.c.feed.in_(select(feeds.c.id).where(feeds.c.kind.is_not(None))))


async def texts_of(db: Database, ids: Iterable[int]) -> dict[str, str]:
    """The iCalendar text of these events, by UID."""
    rows = await db.rows(select(*events.c["uid", "ical"]).where(among(events, ids)).order_by(events.c.id))
    return {row.uid: row.ical for row in rows}


async def insert_imported(change: Change, new: Sequence[ParsedEvent]) -> None:
    for batch in batches(new, WRITE_BATCH):
        await change.insert_many(events, [_imported_columns(change.ctx, event) for event in batch])


async def overwrite_imported(change: Change, changed: Mapping[int, ParsedEvent], *, with_undo: bool) -> None:
    """Overwrite local events by id. Without Undo, their old rows are not held until the commit."""
    ctx = change.ctx
    for ids in batches(list(changed), WRITE_BATCH):
        for row in await change.tx.rows(select(events).where(ctx.keeps(events), among(events, ids))):
            event = changed[row.id]
            rewordings = await find_rewordings(stored_event(row), event, ctx.user.id)
            columns = _imported_columns(ctx, event) | noted(row, rewordings)
            # The first goes through the change in any case, so that it waits for a tap where one is due.
            if with_undo or not change.stakes.overwritten:
                await change.update(events, row, **columns)
            else:
                await require_room(change.tx, [row.ical, event.ical])
                await change.tx.execute(update(events).where(events.c.id == row.id), columns)
    if not with_undo:
        change.tx.changed(events)


async def note_unfinished_write(ctx: Context, event: StoredEvent) -> None:
    """Keep the event that a call's write to a server is based on, until `finish_write`."""
    kept = vars(event) | {"outline": event.outline.to_json()}
    async with ctx.db.transaction() as tx:
        await drop_unfinished_write(tx, ctx.key)
        await tx.insert(calendar_writes, scope=event.scope, author=ctx.user.id, key=ctx.key, event=kept, at=time.time())


async def basis_of_unfinished_write(ctx: Context) -> StoredEvent | None:
    """The event as it was when this very call began to change it, if the call did not get to its end."""
    row = await ctx.db.row(select(calendar_writes).where(calendar_writes.c.key == ctx.key))
    if not row:
        return None
    return StoredEvent(**row.event | {"scope": row.scope, "outline": Outline.from_json(row.event["outline"])})


async def finish_write(change: Change, record_for_undo: JsonObject) -> None:
    await drop_unfinished_write(change.tx, change.ctx.key)
    change.note_elsewhere(events, record_for_undo)


async def drop_unfinished_write(writer: Database | Transaction, key: str) -> None:
    await writer.execute(delete(calendar_writes).where(calendar_writes.c.key == key))


async def _ids(ctx: Context, which: ColumnElement[bool]) -> dict[str, int]:
    query = select(*events.c["id", "uid"]).where(ctx.keeps(events), which)
    return {row.uid: row.id async for page in pages(ctx.db, query, READ_PAGE) for row in page}


def _imported_columns(ctx: Context, event: ParsedEvent) -> dict[str, object]:
    return columns_of(event) | {"outside": True, "written": ctx.now.timestamp(), "topic": ctx.topic_in_space}


async def _event_row(ctx: Context, reader: Reader, event_id: int) -> Record | None:
    return await reader.row(select(events).where(ctx.sees(events), events.c.id == event_id))


async def _require_unchanged(change: Change, event: StoredEvent) -> Record:
    """Read an event's row again, and raise a ToolError if it is no longer what an edit was based on."""
    row = await _event_row(change.ctx, change.tx, event.id)
    if not row or stored_event(row) != event:
        raise ToolError(CHANGED)
    return row


def _between(start: float, end: float, months: Collection[int]) -> Select[*tuple[Any, ...]]:
    in_season = events.c.month.is_(None) | events.c.month.in_(months)
    return OUTLINES.where(events.c.ends > start, events.c.starts < end, in_season)


def columns_of(event: ParsedEvent) -> dict[str, object]:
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


def stored_event(row: Record) -> StoredEvent:
    columns = row._asdict()
    columns["outline"] = Outline.from_json(row.outline)
    return StoredEvent(**columns)


class CalendarData(StoredData):
    name = "calendar"
    tables = (feeds, events, calendar_codes, calendar_writes)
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
                columns = columns_of(event) | {"rewordings": remaining or None}
                await tx.execute(update(events).where(events.c.id == row.id).values(columns))
                tx.changed(events)

    async def before_move(self, tx: Transaction, old: int, new: int) -> None:
        doubled = await clashing_ids(tx, feeds, "url", old, new)
        await tx.execute(delete(feeds).where(feeds.c.id.in_(doubled)))
        await tx.execute(delete(events).where(events.c.feed.in_(doubled)))

    async def after_leaving(self, tx: Transaction, user: int, group: int) -> list[str]:
        """End the calendars that the user connected or subscribed the group to, since one may be their own."""
        theirs = (calendar_codes.c.scope == group) & (calendar_codes.c.author == user)
        await tx.execute(update(calendar_codes).where(theirs).values(tries_left=0))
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
