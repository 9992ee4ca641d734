"""Creating, changing and deleting an event, here or on the CalDAV server."""

import asyncio
import re
import uuid
from collections.abc import Callable
from importlib import import_module
from types import SimpleNamespace
from typing import Annotated, Any
from weakref import WeakValueDictionary

from pydantic import Field
from sqlalchemy import select

from memory.store.database import Reader, Record
from memory.store.tables.subjects.calendar import events
from tools.kit.changes import CHANGED, changing, digest_of
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.results import ToolResult
from tools.kit.tool import tool
from tools.schedule.timetable import refuse_in_scheduled_run

from . import dav, feeds, rewording
from .occurrences import DAY, Occurrence, between, day_or_time, expand
from .parsers.ics import Row

Title = Annotated[str, Field(max_length=500)]
Notes = Annotated[str, Field(max_length=20_000)]
CLASH_DAYS, MOST_CLASHES, LONGEST_ALERT_MINUTES = 60, 3, 30 * 24 * 60
SECONDS = 45  # A write to a slow CalDAV server takes several requests.
_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()


def one_at_a_time(ctx: Context) -> asyncio.Lock:
    """The calls of one step run side by side, and two of them may change the same series, or clash."""
    return _locks.setdefault(ctx.chat.id, asyncio.Lock())


@tool(example=N_("Put lunch with the team on Friday at one."), timeout=SECONDS)
async def create_calendar_event(
    ctx: Context,
    title: Title,
    start: str,
    end: str = "",
    repeat: str = "",
    place: Title = "",
    notes: Notes = "",
    alert_minutes: int | None = None,
) -> ToolResult[dict[str, Any]]:
    """Add an event. Times are local ISO 8601, or bare dates for all day.

    Args:
        end: Exclusive: for all day, the day after the last. Default: 1 hour or day.
        repeat: RRULE.
        alert_minutes: Alert this long before.
    """
    if not (title.strip() and start.strip()):
        raise ToolError("An event needs a title and a start.")
    wishes = _wishes(ctx, alert_minutes, title=title, start=start, end=end, repeat=repeat, place=place, notes=notes)
    async with one_at_a_time(ctx):
        values, entry = await _edit(lambda editing: editing.create(_call_name(ctx), wishes))
        return await _save(ctx, await feeds.synced(ctx), None, values, entry)


@tool(example=N_("Move Friday's lunch to two."), timeout=SECONDS)
async def update_calendar_event(
    ctx: Context,
    id: str,
    series: bool = False,
    title: Title = "",
    start: str = "",
    end: str = "",
    repeat: str = "",
    place: Title = "",
    notes: Notes = "",
    alert_minutes: int | None = None,
) -> ToolResult[dict[str, Any]]:
    """Change a listed event. Give only what changes; "none" or -1 clears.

    Args:
        series: Change every occurrence like this one.
    """
    wishes = _wishes(ctx, alert_minutes, title=title, start=start, end=end, repeat=repeat, place=place, notes=notes)
    if not wishes:
        raise ToolError("Give at least one thing to change.")
    async with one_at_a_time(ctx):
        feed, row, key = await _find(ctx, id)
        if feed:  # The server may have the change from before a kill, and a series must not move twice.
            wishes["call"] = _call_name(ctx)
        values, entry = await _edit(lambda editing: editing.revise(row, key, series, wishes))
        return await _save(ctx, feed, row, values, entry)


@tool(example=N_("Delete Friday's lunch."), timeout=SECONDS)
async def delete_calendar_event(ctx: Context, id: str, series: bool = False) -> ToolResult[str]:
    """Delete a listed event, or with series all its occurrences."""
    async with one_at_a_time(ctx):
        feed, row, key = await _find(ctx, id)
        values, entry = await _edit(lambda editing: editing.remove(row, "" if series else key))
        receipt = f"🗑 {Occurrence(row, entry, ctx.user.zone).line()}"
        return await _write(ctx, feed, row, values, entry["key"], receipt, lambda _id: "Deleted.", row.outside)


def _wishes(ctx: Context, alert: int | None, **given: str) -> dict[str, Any]:
    wishes: dict[str, Any] = {name: text.strip() for name, text in given.items() if text.strip()}
    wishes |= {name: None for name in ("repeat", "place", "notes") if given[name].strip().lower() == "none"}
    for name in wishes.keys() & {"start", "end"}:
        wishes[name] = day_or_time(ctx, wishes[name])
    if alert is not None:
        if alert > LONGEST_ALERT_MINUTES:
            raise ToolError("An alert can come at most 30 days before its event.")
        if alert >= 0:
            refuse_in_scheduled_run(ctx)
        wishes["alert"] = alert if alert >= 0 else None
    return wishes


def _call_name(ctx: Context) -> str:
    """The same when the call is run again, and unlike that of any other call to any bot."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{ctx.user.id}:{ctx.now.timestamp()}:{ctx.key}"))


async def _edit(work: Callable[[Any], Any]) -> Any:
    return await asyncio.to_thread(lambda: work(import_module(".parsers.editing", __package__)))


async def _find(ctx: Context, name: str) -> tuple[Record | None, Record, str]:
    """The CalDAV feed if the event is there, its row, and the key of the occurrence."""
    match = re.fullmatch(r"(\d{1,15})(?:@(\d{4}-\d\d-\d\d(?:T[\d:]{8})?))?", name.strip())
    row = match and await _row(ctx, ctx.db, int(match[1]))
    feed = await feeds.synced(ctx) if row and row.href else None
    if not (match and (row := await _row(ctx, ctx.db, row.id) if row and feed else row)):
        raise ToolError("There is no such event. Call list_calendar_events for the ids.")
    if row.feed and not feed:
        raise ToolError("That event belongs to a subscribed calendar, and can be changed only where that is kept.")
    return feed, row, match[2] or ""


async def _row(ctx: Context, reader: Reader, event_id: int) -> Record | None:
    return await reader.row(select(events).where(ctx.sees(events), events.c.id == event_id))


async def _save(
    ctx: Context, feed: Record | None, row: Record | None, values: Row, entry: Row
) -> ToolResult[dict[str, Any]]:
    draft = SimpleNamespace(**values, id=row and row.id)
    meant = Occurrence(draft, entry, ctx.user.zone)
    clashes = await _clashes(ctx, meant)
    outside = bool(row and row.outside) or any(clash.row.outside for clash in clashes)
    lines = [f"📅 {meant.line()}"]
    lines += ["🔔 " + _("Alert: {minutes} min before", minutes=int(lead // 60)) for lead in entry["alerts"]]
    lines += ["⚠️ " + _("Clashes with {event}", event=clash.line()) for clash in clashes]

    def output(event_id: int) -> dict[str, Any]:
        draft.id = event_id
        return meant.for_model() | ({"clashes": [clash.for_model(0) for clash in clashes]} if clashes else {})

    return await _write(ctx, feed, row, values, entry["key"], "\n".join(lines), output, outside)


async def _clashes(ctx: Context, meant: Occurrence) -> list[Occurrence]:
    start, end, own = *meant.span, [meant]
    if "series" in meant.row.outline and not meant.entry["key"]:
        end = (start := max(start, ctx.now.timestamp())) + CLASH_DAYS * DAY.total_seconds()
        own = await asyncio.to_thread(expand, [meant.row], start, end, ctx.user.zone)
    others = [o for o in await between(ctx, start, end) if o.entry["busy"] and o.row.uid != meant.row.uid]
    found: dict[int, Occurrence] = {}
    for mine in (each for each in own[:CLASH_DAYS] if each.entry["busy"]):
        for other in others:
            if other.start < mine.end and mine.start < other.end:
                found.setdefault(other.row.id, other)
    return list(found.values())[:MOST_CLASHES]


async def _write(
    ctx: Context,
    feed: Record | None,
    row: Record | None,
    values: Row | None,
    key: str,
    receipt: str,
    output: Callable[[int], Any],
    outside: bool,
) -> ToolResult[Any]:
    """With no row it creates, and with no values it deletes. What goes to the server has no Undo."""
    if feed:
        if row:
            ctx.guard(receipt, _basis(row, key))
        href = row.href if row else await dav.ask(ctx.settings, lambda server: f"{server.folder}{_call_name(ctx)}.ics")
        old, ical = row.etag if row else None, values["ical"] if values else None
        etag = await dav.ask(ctx.settings, lambda server: server.write(href, old, ical))
        async with changing(ctx) as change:
            rows = {href: values | {"href": href, "etag": etag}} if values else {}
            ids = await feeds.store(change.tx, feed, rows, set() if values else {href}, version=None)
            return change.done(output(ids.get(href, 0)), receipt, outside=outside)
    columns = (values or {}) | {"written": ctx.now.timestamp()}
    if row and values:
        columns |= await asyncio.to_thread(rewording.noted, row, values["ical"], ctx.user.id)
    basis = _basis(row, key) if row else ""
    async with changing(ctx) as change:
        if not row:
            row = await change.insert(events, **columns, topic=ctx.chat.topic)
        elif await _row(ctx, change.tx, row.id) != row:
            raise ToolError(CHANGED)
        elif values:
            await change.update(events, row, **columns)
        else:
            await change.delete(events, row)
        change.basis = [basis]
        return change.done(output(row.id), receipt, outside=outside)


def _basis(row: Record, key: str) -> str:
    """What a card rests on. One for a single occurrence still holds after a change to another."""
    if not key:
        return digest_of({"ical": row.ical})
    own = [entry for entry in row.outline["fixed"] if entry["key"] == key]
    return digest_of({"series": row.outline.get("series"), "own": own})
