"""The tools for reminders, timers and tasks, and for moving or cancelling anything on the schedule."""

from dataclasses import replace
from datetime import timedelta
from typing import Annotated, NotRequired, TypedDict

from babel.units import format_unit
from pydantic import Field

from memory.transcripts import stock_phrase
from tools.kit.abilities import Ability
from tools.kit.changes import REMOVED_BY, changing
from tools.kit.context import Context
from tools.kit.language import N_, _
from tools.kit.phrases import Reading
from tools.kit.results import Outcome, ToolResult
from tools.kit.spaces import in_space
from tools.kit.times import locale_for
from tools.kit.tool import tool

from . import api, display, editing, skipping, store
from .display import ShownEntry
from .doing import PastRing, mark_done, past_rings
from .entry import DONE, OPEN, TASK, EntryData
from .nagging_phrase import MOST_MINUTES
from .reminders import set_reminder, tell_sender
from .ringing import closed
from .timing import check_pace, read_day_and_time, read_new_time, timing_of

MOST_LISTED = 100
WILL_BE_SENT = stock_phrase("It will be sent. You need say nothing more.")
NagMinutes = Annotated[int, Field(ge=0, le=MOST_MINUTES)]
REMINDERS = Ability("create_reminder", "⏰", N_("Reminders and timers"), N_("Remind me at 6pm to call Mum"), place=10)
STANDING_ORDERS = Ability("schedule_task", "🤖", N_("Standing orders"), N_("Send me the news daily at 8am"), place=90)


class Listing(TypedDict):
    reminders: list[ShownEntry]
    done: NotRequired[list[PastRing]]
    unanswered: NotRequired[list[PastRing]]
    note: NotRequired[str]


@tool(example=N_("Remind me to take the bins out every Tuesday at 7pm."), words=("task", "space"))
async def create_reminder(
    ctx: Context, task: str, when: str, repeat: str = "", who: str = "", nag_minutes: NagMinutes = 0, space: str = ""
) -> ToolResult[ShownEntry]:
    """Set a reminder.

    Args:
        when: Local ISO 8601, or the user's words: "in 20 minutes", "Friday 6pm". The first time, if it repeats.
        repeat: RRULE
        who: Someone else to remind, by name. In a group also several, or "everyone".
        nag_minutes: Ask again this often until it is done.
    """
    data = EntryData(nag_minutes=nag_minutes)
    return await set_reminder(in_space(ctx, space), task, read_day_and_time(ctx, when), repeat, who, data)


@tool(example=N_("Set a timer for 12 minutes for the pasta."), words=("label",))
async def set_timer(
    ctx: Context, duration_minutes: Annotated[float, Field(gt=0, lt=10**6)], label: str = ""
) -> ToolResult[ShownEntry]:
    """Start a timer."""
    length = format_unit(duration_minutes, "duration-minute", locale=locale_for(ctx.user.zone))
    text = label.strip() or _("Timer: {length}", length=length)
    return await set_reminder(
        ctx, text, Reading(ctx.now + timedelta(minutes=duration_minutes)), data=EntryData(is_timer=True)
    )


@tool(example=N_("Every Friday at 6pm, sum up my stocks."), words=("instruction", "only_if"))
async def schedule_task(
    ctx: Context, instruction: str, when: str, repeat: str = "", only_if: str = ""
) -> ToolResult[ShownEntry]:
    """Have yourself carry out an instruction later, with tools. Times as in create_reminder.

    For a daily briefing, point the user to /briefing.

    Args:
        only_if: A condition. The run then says nothing unless it holds.
    """
    timing = timing_of(ctx, read_day_and_time(ctx, when), repeat)
    check_pace(timing)
    details = {"only_if": api.checked_text(only_if)} if only_if.strip() else None
    async with changing(ctx) as change:
        change.stakes.steers = True
        return await api.add(change, TASK, instruction, timing, details=details)


@tool(example=N_("Tell me each evening if it will rain tomorrow, and otherwise say nothing."), quiet_only=True)
async def notify(ctx: Context, text: Annotated[str, Field(min_length=1)]) -> ToolResult[str]:
    """Send the user this message, because the check's condition holds. They see nothing else of this run."""
    async with changing(replace(ctx, quiet_task=None)) as change:
        return change.done(WILL_BE_SENT, outcome=Outcome.NOTIFIED)


@tool(example=N_("Which reminders do I have?"))
async def list_reminders(
    ctx: Context, containing: str = "", done_days: Annotated[int, Field(ge=0)] = 0, space: str = ""
) -> ToolResult[Listing]:
    """List reminders, timers, tasks and watches.

    Args:
        done_days: Also what was done or missed in so many past days, by whom and when.
    """
    ctx = in_space(ctx, space)
    entries = await store.list_containing(ctx, containing, MOST_LISTED + 1)
    listing = Listing(reminders=[display.for_model(ctx, entry) for entry in entries[:MOST_LISTED]])
    if len(entries) > MOST_LISTED:
        listing["note"] = "There are more. Narrow them down with `containing`."
    if done_days:
        since = ctx.now.timestamp() - min(done_days + 1, 367) * 86400
        past = await store.list_past(ctx, containing, since, MOST_LISTED + 1)
        listing["done"] = await past_rings(ctx, [entry for entry in past[:MOST_LISTED] if entry.kind == DONE])
        listing["unanswered"] = await past_rings(ctx, [entry for entry in past[:MOST_LISTED] if entry.kind != DONE])
        if len(past) > MOST_LISTED:
            listing["note"] = "There are more. Narrow them down with `containing`."
        entries += past
    return ctx.showing(listing, entries)


@tool(example=N_("Move that reminder to six."), words=("task",))
async def update_reminder(
    ctx: Context,
    id: int,
    task: str = "",
    when: str = "",
    repeat: str = "",
    next_only: bool = False,
    done: bool = False,
    skip: bool = False,
    nag_minutes: NagMinutes | None = None,
    space: str = "",
) -> ToolResult[ShownEntry | PastRing]:
    """Move or change a reminder or task, even one that just rang. Give only what changes.

    Args:
        repeat: RRULE, or "none".
        next_only: Move one ring, not the series.
        done: The user has done it.
        skip: Leave out the next ring of a series, or the one on the date `when`.
    """
    ctx.refuse_if_scheduled()
    async with changing(ctx) as change:
        entry = await api.find(in_space(ctx, space), change.tx, id)
        if done:
            return await mark_done(change, entry)
        if skip:
            return await skipping.skip(change, entry, when)
        start = read_new_time(ctx, when, entry) if when else None
        change.stakes.steers = entry.kind == TASK
        change.stakes.crosses = entry.recipient is not None
        if nag_minutes is not None:
            entry = await editing.set_nagging(change, entry, nag_minutes)
            if entry.kind == OPEN and not (start or task or repeat):
                return await display.confirm(change, await store.save(change, entry))
        return await editing.edit(change, entry, text=task, start=start, rule=repeat, next_only=next_only)


@tool(example=N_("Cancel the reminder about the bins."), words=())
async def cancel(ctx: Context, id: int, space: str = "") -> ToolResult[str]:
    """Cancel a reminder, timer, task or watch."""
    async with changing(ctx) as change:
        entry = await api.find(in_space(ctx, space), change.tx, id)
        for ring in await store.open_rings_of(change.tx, entry):  # Or it would go on asking.
            await store.save(change, closed(ring, ctx.now.timestamp()))
        await api.remove(change, entry)
        await change.tell_group(REMOVED_BY, display.for_user(ctx, entry), entry.topic)
        await tell_sender(change, entry, N_("🗑 {name} cancelled your reminder: {item}"))
        return change.done("Cancelled.", api.cancel_receipt(ctx, entry), outside=ctx.is_outside(entry))
