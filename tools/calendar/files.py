"""The calendar to and from an .ics file."""

import asyncio

from sqlalchemy import ColumnElement, select

from memory.store.batches import batches, pages
from memory.store.tables.subjects.calendar import events, feeds
from tools.kit.changes import changing
from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File

from . import rewording
from .events import one_at_a_time
from .feeds import BATCH, CALDAV, READ_SECONDS, synced
from .parsers.ics import Row, read_calendar

MOST_STORED = 50_000


async def import_calendar(ctx: Context, content: bytes) -> str:
    """Events are matched by UID, so a second import only brings changes."""
    _name, rows = await in_child(read_calendar, content, seconds=READ_SECONDS)
    if not rows:
        raise ToolError(N_("There are no events in that calendar."))
    common = {"outside": True, "written": ctx.now.timestamp(), "topic": ctx.chat.topic}
    mine = ctx.sees(events) & events.c.feed.is_(None)
    async with one_at_a_time(ctx):
        stored = await _texts(ctx, mine)
        new = [row for row in rows if row["uid"] not in stored]
        if len(stored) + len(new) > MOST_STORED:
            raise ToolError(N_("A calendar holds {count} events at the most."), count=MOST_STORED)
        changed = await asyncio.to_thread(_changed, rows, stored)
        async with changing(ctx) as change:
            for batch in batches(new, BATCH):
                await change.insert_many(events, [row | common for row in batch])
            for uids in batches(list(changed), BATCH):
                for row in await change.tx.rows(select(events).where(mine, events.c.uid.in_(uids))):
                    values = changed[row.uid]
                    noted = await asyncio.to_thread(rewording.noted, row, values["ical"], ctx.user.id)
                    await change.update(events, row, **values, **common, **noted)
            counts = {"new": len(new), "changed": len(changed), "same": len(rows) - len(new) - len(changed)}
            receipt = _("Calendar import. New events: {new}. Changed: {changed}. Already there: {same}.", **counts)
            return change.done(
                f"A calendar file was imported: {counts}. list_calendar_events shows it.", f"📅 {receipt}"
            ).output


async def export_calendar(ctx: Context) -> File:
    """Everything but subscriptions, which have a home of their own."""
    await synced(ctx)
    own = events.c.feed.is_(None) | events.c.feed.in_(select(feeds.c.id).where(feeds.c.url == CALDAV))
    if not (texts := await _texts(ctx, ctx.sees(events) & own)):
        raise ToolError(N_("Your calendar has no events of its own to export."))

    def write() -> bytes:
        from .parsers.series import calendar_file

        return calendar_file(texts.values())

    return File("calendar.ics", await asyncio.to_thread(write))


async def _texts(ctx: Context, which: ColumnElement[bool]) -> dict[str, str]:
    query = select(*events.c["id", "uid", "ical"]).where(which)
    return {row.uid: row.ical async for page in pages(ctx.db, query, 2000) for row in page}


def _changed(rows: list[Row], stored: dict[str, str]) -> dict[str, Row]:
    differing = [row for row in rows if stored.get(row["uid"], row["ical"]) != row["ical"]]
    if not differing:
        return {}
    from .parsers.editing import merge

    merged = (merge(stored[row["uid"]], row) for row in differing)
    return {row["uid"]: row for row in merged if row["ical"] != stored[row["uid"]]}
