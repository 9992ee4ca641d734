"""Reminders and timers, and moving or cancelling anything on the schedule."""

import re
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Annotated, Any

from babel.units import format_unit
from pydantic import Field
from sqlalchemy import select, update

from memory.store.database import Record, Transaction
from memory.store.tables import turns, users
from memory.store.tables.subjects.schedule import schedule
from tools.kit import rewording
from tools.kit.changes import Change, changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.phrases import Reading
from tools.kit.repeats import next_occurrence, occurrences, parts_of
from tools.kit.results import ToolResult
from tools.kit.rewording import Rewording
from tools.kit.times import locale_for, reading, show
from tools.kit.tool import tool

from . import timetable
from .timetable import RANG, find, for_model, line, start_of, timing

MOST_LISTED = 100
ASKER = {
    "",
    "me",
    "myself",
    "i",
    "self",
    "user",
    "the user",
    "you",
    "none",
    "mich",
    "ich",
    "yo",
    "mí",
    "moi",
    "меня",
    "мне",
}
MOST_RUNS_A_DAY = 96  # Each run of a task spends the model's quota.


@tool(example=N_("Remind me to take the bins out every Tuesday at 7pm."))
async def create_reminder(
    ctx: Context, task: str, when: str, repeat: str = "", who: str = ""
) -> ToolResult[dict[str, Any]]:
    """Ring a reminder in this chat.

    Args:
        when: Local ISO 8601, or "in 20 minutes". The first time, if it repeats.
        repeat: RRULE
        who: Another group member to remind: name or @username.
    """
    return await remind(ctx, task, _with_clock(ctx, when), repeat, who)


@tool(example=N_("Set a timer for 12 minutes for the pasta."))
async def set_timer(
    ctx: Context, duration_minutes: Annotated[float, Field(gt=0, lt=10**6)], label: str = ""
) -> ToolResult[dict[str, Any]]:
    """Start a countdown."""
    length = format_unit(duration_minutes, "duration-minute", locale=locale_for(ctx.user.zone))
    label = label.strip() or _("Timer: {length}", length=length)
    return await remind(ctx, label, Reading(ctx.now + timedelta(minutes=duration_minutes)))


@tool(example=N_("Every Friday at 6pm, sum up my stocks."))
async def schedule_task(ctx: Context, instruction: str, when: str, repeat: str = "") -> ToolResult[dict[str, Any]]:
    """Have yourself carry out an instruction later, with tools. Times as in create_reminder.

    For a daily briefing, point the user to /briefing.
    """
    due, data = timing(ctx, _with_clock(ctx, when), repeat)
    _check_pace(due, data)
    async with changing(ctx) as change:
        change.guarded = True
        return await timetable.add(change, "task", instruction, due, data)


@tool(example=N_("Which reminders do I have?"))
async def list_reminders(ctx: Context, containing: str = "") -> dict[str, Any]:
    """This chat's reminders, timers, tasks and price watches."""
    matching = timetable.listed(ctx).where(schedule.c.text.icontains(containing, autoescape=True))
    rows = await ctx.db.rows(matching.limit(MOST_LISTED + 1))
    more = {"note": "There are more. Narrow them down with `containing`."} if len(rows) > MOST_LISTED else {}
    return {"reminders": [for_model(ctx, row) for row in rows[:MOST_LISTED]], **more}


@tool(example=N_("Move that reminder to six."))
async def update_reminder(
    ctx: Context, id: int, task: str = "", when: str = "", repeat: str = "", next_only: bool = False
) -> ToolResult[dict[str, Any]]:
    """Move or change a reminder or task, even one that just rang. Give only what changes.

    Args:
        repeat: RRULE, or "none".
        next_only: Move one ring, not the series.
    """
    timetable.refuse_in_scheduled_run(ctx)
    start = _with_clock(ctx, when) if when else None
    async with changing(ctx) as change:
        row = await find(ctx, change.tx, id)
        if row.kind == "watch":
            raise ToolError(N_("To change a price watch, cancel it and set another."))
        if row.kind == RANG and not start:
            raise ToolError("That one has rung, so give it a new time.")
        values: dict[str, Any] = {}
        if task:
            values["text"] = timetable.checked_text(task)
            values |= rewording.noted(row, [Rewording(ctx.user.id, "text", row.text, values["text"])])
        is_one_ring = "series" in (row.data or {}) and not (repeat or (start and start.rule))
        if start and (next_only or is_one_ring):
            return await move_ring(change, row, timing(ctx, start)[0], **values)
        if start or repeat:
            values |= _retimed(ctx, row, start, repeat)
        return await _store(change, row, **values)


@tool(example=N_("Cancel the reminder about the bins."))
async def cancel(ctx: Context, id: int) -> ToolResult[str]:
    """Cancel anything that list_reminders shows."""
    async with changing(ctx) as change:
        await change.delete(schedule, row := await find(ctx, change.tx, id))
        return change.done("Cancelled.", "🗑 " + _("Cancel: {item}", item=line(ctx, row)))


async def remind(ctx: Context, task: str, when: Reading, repeat: str = "", who: str = "") -> ToolResult[dict[str, Any]]:
    if ctx.viewer.private and not _is_asker(ctx, who):
        reason = N_("From a private chat I can remind only you. To remind {name}, ask me in a group that you share.")
        raise ToolError(reason, name=who.strip()[:100], hint="Nothing was set. If the user meant themselves, omit who.")
    due, data = timing(ctx, when, repeat)
    data |= {} if ctx.viewer.private else await _member(ctx, who.strip(), task)
    async with changing(ctx) as change:
        return await timetable.add(change, "reminder", task, due, data)


async def move_ring(change: Change, row: Record, due: float, **values: Any) -> ToolResult[dict[str, Any]]:
    """Move the next ring, and leave the rest of a series where it is. Where the series rings anyway, it rings once."""
    data = row.data or {}
    text = values.get("text", row.text)
    if "rule" not in data:
        ours = select(schedule).where(change.ctx.sees(schedule), schedule.c.id == data.get("series", 0))
        series = await change.tx.row(ours)
        if not (series and _rings_anyway(series, due, text)):
            return await _store(change, row, due=due, **values)
        if row.kind != RANG:
            await change.delete(schedule, row)
        return _merged(change, series, due)
    following = next_occurrence(data["rule"], start_of(data), data.get("replaces", row.due))
    if not following or due // 60 < following // 60:
        return await _store(change, row, due=due, data={"replaces": row.due} | data, **values)
    # Past the ring after it, it has to become a row of its own.
    own = timetable.ring_of(row) | {"kind": row.kind, "due": due} | values
    twin = {name: own[name] for name in ("author", "topic", "kind", "text", "due")}
    ring = await change.tx.row(select(schedule).filter_by(scope=row.scope, **twin))
    if not ring:  # Or else this is a second tap.
        await _store(change, row, due=following, data=timetable.without(data, "replaces"))
        series = await find(change.ctx, change.tx, row.id)
        if _rings_anyway(series, due, text):
            return _merged(change, series, due)
        ring = await change.insert(schedule, **own)
    return change.done(for_model(change.ctx, ring), line(change.ctx, ring))


async def take_back_words(tx: Transaction, user: int) -> None:
    """For Erase: give other members' reminders the words that they had before this user changed them."""
    for row in await tx.rows(select(schedule).where(schedule.c.rewordings.is_not(None))):
        theirs, remaining = rewording.take_back(row, user)
        values = {"text": rewording.reversed_text(theirs, "text", row.text), "rewordings": remaining or None}
        await tx.execute(update(schedule).where(schedule.c.id == row.id).values(values))


def _rings_anyway(series: Record, due: float, text: str) -> bool:
    """Whether the series has a ring with these words within a minute of `due`."""
    data = series.data or {}
    if "rule" not in data or series.text != text:
        return False
    after = max(due - 60, data.get("replaces", series.due))
    rings = (series.due, next_occurrence(data["rule"], start_of(data), after))
    return any(ring and abs(ring - due) < 60 for ring in rings)


def _merged(change: Change, series: Record, due: float) -> ToolResult[dict[str, Any]]:
    ctx = change.ctx
    remark = _("It rings at {time} anyway, so it will ring once.", time=show(due, ctx.user.zone))
    return change.done(for_model(ctx, series) | {"note": remark}, f"{line(ctx, series)}\n{remark}")


async def _store(change: Change, row: Record, **values: Any) -> ToolResult[dict[str, Any]]:
    if row.kind == "task" and row.author != change.ctx.user.id:
        raise ToolError(N_("Only the person who set a task can change it."))
    if row.kind == RANG:
        values = {"data": timetable.without(row.data or {}, "was"), "rang_at": None} | values
    row = await change.update(schedule, row, kind="reminder" if row.kind == RANG else row.kind, **values)
    return change.done(for_model(change.ctx, row), line(change.ctx, row))


def _with_clock(ctx: Context, when: str) -> Reading:
    if re.fullmatch(r"[\d-]{8,10}", when.strip()):
        raise ToolError(N_("I cannot read “{text}” as a time."), text=when, hint="Give the time of day too.")
    return reading(ctx, when)


def _retimed(ctx: Context, row: Record, start: Reading | None, repeat: str) -> dict[str, Any]:
    old = row.data or {}
    if start and not start.rule and not repeat and "rule" in old:
        due, data = timing(ctx, start, _rest_of_rule(row))
        if due > start.start.timestamp() > ctx.now.timestamp():
            hint = "Give a new repeat too, or next_only."
            raise ToolError(N_("That day is not part of the repeat. Name the new repeat in full."), hint=hint)
    else:
        due, data = timing(ctx, start or Reading(datetime.fromtimestamp(row.due, UTC)), repeat)
    if row.kind in ("task", "briefing"):
        _check_pace(due, data)
    return {"due": due, "data": data | timetable.addressee(row)}


def _rest_of_rule(row: Record) -> str:
    """For a new start: without the old time of day, and without the rings that are over."""
    parts = parts_of(row.data["rule"])
    if "COUNT" in parts:
        left = occurrences(row.data["rule"], start_of(row.data), row.data.get("replaces", row.due))
        parts["COUNT"] = str(1 + len(list(left)))
    return ";".join(f"{name}={v}" for name, v in parts.items() if name not in ("BYHOUR", "BYMINUTE") or "," in v)


def _check_pace(due: float, data: dict[str, Any]) -> None:
    runs = occurrences(data["rule"], start_of(data), due) if data else iter(())
    if any(run < due + 23 * 3600 for run in islice(runs, MOST_RUNS_A_DAY - 1, MOST_RUNS_A_DAY)):
        raise ToolError(N_("That repeats too often. A task can run once in 15 minutes."))


def _is_asker(ctx: Context, who: str) -> bool:
    name = who.strip().casefold()
    return name in ASKER or f"{ctx.user.name} ".casefold().startswith(f"{name} ")


async def _member(ctx: Context, who: str, task: str) -> dict[str, Any]:
    """Whom a group's reminder calls: the member who is named, or else its author."""
    if re.fullmatch(r"@\w{1,32}", who):
        return {"who": who}  # Telegram makes a mention of this by itself.
    who = who or next((name for name in ctx.mentioned if f"{task} ".startswith(f"{name} ")), "")
    if who.casefold() in ("", "me", "us", "all", "everyone", ctx.user.name.casefold()):
        return {"mention": [ctx.user.id, ctx.user.name]} if ctx.user.name else {}
    spoke_here = select(users.c.name, users.c.id).where(users.c.id.in_(select(turns.c.author).where(ctx.sees(turns))))
    for people in (ctx.mentioned.items(), await ctx.db.rows(spoke_here)):
        named = [(name, user) for name, user in people if f"{name} ".casefold().startswith(f"{who} ".casefold())]
        if len(named) == 1:
            return {"who": named[0][0], "mention": [named[0][1], named[0][0]]}
    raise ToolError(N_("I cannot tell who “{name}” is. Mention them with @."), name=who[:100])
