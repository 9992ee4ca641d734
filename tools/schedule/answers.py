"""Answering a ring: Done and Snooze, as buttons and in a word."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from tools.kit import panels
from tools.kit.buttons import button
from tools.kit.changes import changing
from tools.kit.commands import Reply, Request, shortcut
from tools.kit.context import Context
from tools.kit.language import _
from tools.kit.messages import Outgoing
from tools.kit.phrases import Reading
from tools.kit.times import show_time

from . import api, store
from .buttons import EVENING, Done, DoneInList, Snooze, SnoozeUntil
from .doing import mark_done, says_done
from .editing import move_ring
from .entry import DONE, Entry
from .ringing import RING
from .timing import timing_of

MOST_OFFERED = 10
LONGEST_LABEL = 40


@button(Done)
async def done(request: Request, data: Done) -> Reply:
    """Record it, and have the ring's message say so."""
    async with changing(request.ctx) as change:
        entry = await store.lock_by_id(request.ctx, change.tx, data.entry_id)
        if entry and entry.kind == DONE:  # Its message says so already.
            return None
        await mark_done(change, await api.find(request.ctx, change.tx, data.entry_id), tapped=request.message_id)
    return Outgoing(edit=request.message_id)


@button(DoneInList, spent=True)
async def done_in_list(request: Request, data: DoneInList) -> Reply:
    async with changing(request.ctx) as change:
        await mark_done(change, await api.find(request.ctx, change.tx, data.entry_id))
    return None


@button(Snooze)
async def snooze(request: Request, data: Snooze) -> Reply:
    return await _snooze(request, data.entry_id, lambda _entry: request.ctx.now + timedelta(minutes=data.minutes))


@button(SnoozeUntil)
async def snooze_until(request: Request, data: SnoozeUntil) -> Reply:
    return await _snooze(request, data.entry_id, lambda entry: _later_today_or_tomorrow(request.ctx, entry, data))


@shortcut("done")
async def take_done(request: Request) -> bool:
    """Take "done" for the button of the ring that it replies to, or of what has rung since the last conversation."""
    ctx = request.ctx
    if not says_done(request.text, in_reply=bool(request.replied_message)):
        return False
    rings = await _rings_meant(request)
    if len(rings) > 1:
        buttons = [[DoneInList(ring.id).button(_label_of(ctx, ring))] for ring in rings[:MOST_OFFERED]]
        request.also_send(Outgoing(_("Which one is done?"), buttons))
    elif rings:
        async with changing(ctx) as change:
            await mark_done(change, await api.find(ctx, change.tx, rings[0].id))
    return bool(rings)


def _label_of(ctx: Context, entry: Entry) -> str:
    """The time comes first, since two rings may have the same words."""
    assert entry.data.ring
    return f"✅ {show_time(entry.data.ring.at, ctx.user.zone)} {entry.text[:LONGEST_LABEL]}"


async def _rings_meant(request: Request) -> list[Entry]:
    ctx = request.ctx
    if not request.replied_message:
        return await store.rung_since_last_turn(ctx)
    name = await panels.name_of_message(ctx.db, RING, ctx.chat, request.replied_message)
    entry = await store.find(ctx, ctx.db, int(name)) if name else None
    return [entry] if entry else []


async def _snooze(request: Request, entry_id: int, time_for: Callable[[Entry], datetime]) -> Reply:
    ctx = request.ctx
    async with changing(ctx) as change:
        entry = await api.find(ctx, change.tx, entry_id)
        if entry.has_rung:  # After an earlier tap, it is a reminder again.
            await move_ring(change, entry, timing_of(ctx, Reading(time_for(entry))).due)
    request.also_send(Outgoing(edit=request.message_id))  # All of the ring's buttons go.
    return None


def _later_today_or_tomorrow(ctx: Context, entry: Entry, data: SnoozeUntil) -> datetime:
    """This evening, or in half an hour if that has begun. Tomorrow is at the ring's own time of day."""
    now = ctx.now.astimezone(ctx.user.zone or UTC)
    if data.until == "evening":
        return max(datetime.combine(now.date(), EVENING, now.tzinfo), now + timedelta(minutes=30))
    rang = datetime.fromtimestamp(entry.data.ring.at, now.tzinfo) if entry.data.ring else now
    return datetime.combine(now.date() + timedelta(days=1), rang.time(), now.tzinfo)
