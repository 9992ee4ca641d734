"""The calendar."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select

from memory.store.database import Reader, Record
from memory.store.tables import events

from .kit.changes import Change, changing
from .kit.clock import iso, moment, show
from .kit.context import Context
from .kit.errors import ToolError
from .kit.language import N_, _
from .kit.tool import tool


@tool(example=N_("Put lunch with the team on Friday at one."))
async def create_calendar_event(ctx: Context, title: str, start: str, end: str = "") -> dict[str, Any]:
    """Add an event. Times are local ISO 8601; it lasts an hour by default."""
    starts = moment(ctx, start).timestamp()
    ends = moment(ctx, end).timestamp() if end else starts + 3600
    async with changing(ctx) as change:
        return await _confirm(change, await change.insert(events, title=title, starts=starts, ends=ends))


@tool(example=N_("What is on my calendar next week?"))
async def list_calendar_events(ctx: Context, start: str, end: str) -> dict[str, Any]:
    """Events from start up to, not including, end."""
    found = await _between(ctx, ctx.db, moment(ctx, start).timestamp(), moment(ctx, end).timestamp())
    return {"events": [_for_model(ctx, row) for row in found]}


@tool(example=N_("Move Friday's lunch to two."))
async def update_calendar_event(
    ctx: Context, id: int, title: str = "", start: str = "", end: str = ""
) -> dict[str, Any]:
    """Change an event. Give only what changes."""
    async with changing(ctx) as change:
        row = await _find(change, id)
        starts = moment(ctx, start).timestamp() if start else row.starts
        ends = moment(ctx, end).timestamp() if end else starts + row.ends - row.starts
        return await _confirm(
            change, await change.update(events, row, title=title or row.title, starts=starts, ends=ends)
        )


@tool(example=N_("Delete Friday's lunch."))
async def delete_calendar_event(ctx: Context, id: int) -> str:
    """Delete an event."""
    async with changing(ctx) as change:
        await change.delete(events, row := await _find(change, id))
        return change.done("Deleted.", f"🗑 {row.title}, {show(row.starts, ctx.user.zone)}")


async def _find(change: Change, event_id: int) -> Record:
    if row := await change.tx.row(select(events).where(change.ctx.sees(events), events.c.id == event_id)):
        return row
    raise ToolError("There is no such event. Call list_calendar_events for the ids.")


async def _between(ctx: Context, reader: Reader, start: float, end: float) -> Sequence[Record]:
    overlapping = select(events).where(ctx.sees(events), events.c.starts < end, events.c.ends > start)
    return await reader.rows(overlapping.order_by(events.c.starts))


async def _confirm(change: Change, row: Record) -> dict[str, Any]:
    ctx = change.ctx
    if row.ends <= row.starts:
        raise ToolError("The end must come after the start.")
    clashes = [other for other in await _between(ctx, change.tx, row.starts, row.ends) if other.id != row.id]
    lines = [f"📅 {row.title}, {show(row.starts, ctx.user.zone)}"]
    lines += ["⚠️ " + _("Clashes with {title}", title=other.title) for other in clashes]
    return change.done(_for_model(ctx, row) | {"clashes": [_for_model(ctx, c) for c in clashes]}, "\n".join(lines))


def _for_model(ctx: Context, row: Record) -> dict[str, Any]:
    zone = ctx.user.zone
    return {"id": row.id, "title": row.title, "start": iso(row.starts, zone), "end": iso(row.ends, zone)}
