"""Reminders."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select

from memory.store.database import Record
from memory.store.tables import schedule

from .kit.changes import changing
from .kit.clock import iso, moment, show
from .kit.context import Context
from .kit.errors import ToolError
from .kit.language import N_, _
from .kit.tool import tool


@tool(example=N_("Remind me to call mum tomorrow at six."))
async def create_reminder(ctx: Context, task: str, when: str) -> dict[str, Any]:
    """Ring a reminder in this chat.

    Args:
        when: Local ISO 8601, or "in 20 minutes".
    """
    due = moment(ctx, when).timestamp()
    if due <= ctx.now.timestamp():
        raise ToolError(N_("{time} is in the past."), time=show(due, ctx.user.zone))
    async with changing(ctx) as change:
        row = await change.insert(schedule, topic=ctx.chat.topic, kind="reminder", text=task, due=due)
        return change.done(_for_model(ctx, row), line(ctx, row))


@tool(example=N_("Which reminders do I have?"))
async def list_reminders(ctx: Context) -> dict[str, Any]:
    """The reminders of this chat."""
    return {"reminders": [_for_model(ctx, row) for row in await upcoming(ctx)]}


@tool(example=N_("Cancel the reminder about mum."))
async def cancel(ctx: Context, id: int) -> str:
    """Cancel a reminder."""
    async with changing(ctx) as change:
        if not (row := await change.tx.row(select(schedule).where(ctx.sees(schedule), schedule.c.id == id))):
            raise ToolError(N_("That is no longer scheduled."), hint="Call list_reminders for the ids.")
        await change.delete(schedule, row)
        return change.done("Cancelled.", "🗑 " + _("Cancel: {item}", item=line(ctx, row)))


async def upcoming(ctx: Context) -> Sequence[Record]:
    return await ctx.db.rows(select(schedule).where(ctx.sees(schedule)).order_by(schedule.c.due).limit(100))


def line(ctx: Context, row: Record) -> str:
    return f"⏰ {row.text}, {show(row.due, ctx.user.zone)}"


def _for_model(ctx: Context, row: Record) -> dict[str, Any]:
    return {"id": row.id, "task": row.text, "due": iso(row.due, ctx.user.zone), "repeat": None}
