"""/remind, /reminders, and the buttons of a reminder that has rung."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from babel.units import format_unit
from sqlalchemy import delete

from memory.store.tables.subjects.schedule import schedule
from tools.kit.buttons import button
from tools.kit.changes import CHANGED, changing
from tools.kit.commands import AskAgent, Reply, Request, command
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import Button, Outgoing
from tools.kit.paging import page_of
from tools.kit.phrases import Reading, read_reminder
from tools.kit.times import locale_for, zone_of

from . import tools as reminders
from .timetable import RANG, find, line, listed, timing

PAGE, LONGEST_SHOWN = 10, 200
SHIFTS = [(-1, "hour"), (15, "minute"), (1, "hour"), (1, "day"), (1, "week")]
USAGE = N_(
    "Say when and what, in either order:\n/remind in 20 minutes check the oven\n"
    "/remind call the dentist tomorrow 9am\n/remind every Monday at 18:30 swimming"
)


@command("remind", N_("Set a reminder"), usage=USAGE)
async def remind(request: Request) -> Reply:
    ctx, text, who = request.ctx, request.text, ""
    members = "|".join([r"@\w+", *map(re.escape, ctx.mentioned)])
    if named := re.match(rf"({members})[,:]?\s(?!and\b|@)", text):
        who, text = named[1], f"me {text[named.end() :]}"
    languages = {ctx.user.language, request.app_language}
    if not (read := read_reminder(text, ctx.now, lambda: zone_of(ctx), languages)):
        return AskAgent(f"Set a reminder: {request.text}")
    await reminders.remind(ctx, read.task, read, who=who)
    return None


@command("reminders", N_("See, move or cancel your reminders"))
async def show_reminders(request: Request) -> Reply:
    if moving := re.fullmatch(r"#?(\d{1,18})\s+(.+)", request.text):
        await reminders.update_reminder(request.ctx, int(moving[1]), when=moving[2])
        return None
    return await _page(request, 0)


@button("reminders")
async def turn_page(request: Request) -> Reply:
    return await _page(request, int(request.text), edit=request.message_id)


@button("cancel", spent=True)
async def cancel(request: Request) -> Reply:
    await reminders.cancel(request.ctx, int(request.text))
    return None


@button("move")
async def offer_moves(request: Request) -> Reply:
    """Each button names an instant, so that a double tap moves it once."""
    ctx = request.ctx
    row, buttons = await find(ctx, ctx.db, int(request.text)), []
    due = ctx.now if row.kind == RANG else datetime.fromtimestamp(row.due, UTC)
    for count, unit in SHIFTS:
        clock = UTC if unit in ("minute", "hour") else ctx.user.zone or UTC
        if (moved := due.astimezone(clock) + timedelta(**{f"{unit}s": count})) > ctx.now:
            label = ("+" if count > 0 else "") + _length(count, unit, ctx.user.zone)
            buttons.append(Button(label, f"moveto:{row.id}:{moved.timestamp():.0f}:{row.due:.0f}"))
    event = f"The user wants to move id {row.id}: {line(ctx, row)}"
    request.tell_model(event)
    how = _("Move its next ring with a button, or give it a new time: /reminders {id} tomorrow 9am", id=row.id)
    return Outgoing(f"{line(ctx, row)}\n\n{how}", [buttons])


@button("moveto", spent=True)
async def move_to(request: Request) -> Reply:
    ctx = request.ctx
    row_id, due, *shown = map(int, request.text.split(":"))
    async with changing(ctx) as change:
        row = await find(ctx, change.tx, row_id)
        if row.due in (due, None):
            return None
        if shown and abs(row.due - shown[0]) > 1:
            raise ToolError(CHANGED)
        await reminders.move_ring(change, row, timing(ctx, Reading(datetime.fromtimestamp(due, UTC)))[0])
    return None


def ring_buttons(ring: int, zone: ZoneInfo | None) -> list[Button]:
    return [
        Button(_("Done"), f"done:{ring}"),
        Button(f"{_('Snooze')} {_length(10, 'minute', zone)}", f"snooze:{ring}:10"),
        Button(f"{_('Snooze')} {_length(1, 'hour', zone)}", f"snooze:{ring}:60"),
    ]


@button("snooze", spent=True)
async def snooze(request: Request) -> Reply:
    ctx, (ring, minutes) = request.ctx, map(int, request.text.split(":"))
    async with changing(ctx) as change:
        if (row := await find(ctx, change.tx, ring)).kind == RANG:  # Or else an earlier tap has snoozed it.
            await reminders.move_ring(change, row, ctx.now.timestamp() + 60 * minutes)
    return None


@button("done", spent=True)
async def done(request: Request) -> Reply:
    ctx = request.ctx
    async with changing(ctx) as change:
        ring = delete(schedule).where(ctx.sees(schedule), schedule.c.id == int(request.text), schedule.c.kind == RANG)
        if text := await change.tx.value(ring.returning(schedule.c.text)):
            change.done(None, f"✅ {text}")
            return Outgoing(edit=request.message_id)
    return None


async def _page(request: Request, start: int, edit: int | None = None) -> Outgoing:
    ctx = request.ctx
    ids = await ctx.db.rows(listed(ctx).with_only_columns(schedule.c.id))
    page, arrows = page_of([row.id for row in ids], start, PAGE, "reminders:")
    lines, buttons = [], []
    for number, row in zip(page, await ctx.db.rows(listed(ctx).where(schedule.c.id.in_(page.values()))), strict=False):
        lines.append(f"{number}. {line(ctx, row, LONGEST_SHOWN)}")
        move = [Button(f"{_('Move')} {number}", f"move:{row.id}")] if row.due else []
        buttons.append([*move, Button(f"{_('Cancel')} {number}", f"cancel:{row.id}")])
    return Outgoing("\n".join(lines) or _("Nothing is scheduled."), buttons + arrows, edit=edit)


def _length(count: int, unit: str, zone: ZoneInfo | None) -> str:
    return format_unit(count, f"duration-{unit}", "short", locale=locale_for(zone))
