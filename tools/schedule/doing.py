"""Marking a reminder as done, and the record of what was."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from typing import NotRequired, TypedDict

from tools.kit import panels
from tools.kit.changes import CHANGED_BY, Change
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.messages import Outgoing
from tools.kit.results import ToolResult
from tools.kit.times import iso, show
from tools.kit.users import load_user

from . import api, store
from .entry import DONE, REMINDER, Entry, Ring
from .reminders import tell_sender
from .ringing import RING
from .skipping import without_next_ring

KEPT_SECONDS = 366 * 86400
TICK = r"[✅✔☑]\ufe0f?"
BEFORE_DONE = r"ok|okay|yes|ja|sí|oui|да|it['’]?s|all|ist|schon|c['’]est|ya|está|уже"
DONE_WORD = r"done|did it|taken|took it|finished|erledigt|gemacht|hecho|listo|fait|готово|сделано|сделала?|выполнено"
AFTER_DONE = rf"thanks|thank you|thx|danke|gracias|merci|спасибо|👍|{TICK}"
SAYS_DONE = re.compile(rf"(?:(?:{BEFORE_DONE}),? )*(?:{DONE_WORD})(?:[,.!]?\s*(?:{AFTER_DONE}))?|{TICK}")
SAYS_YES = re.compile(r"yes|yep|ja|sí|si|oui|да|👍.?")  # These mean it only in reply to the ring.


class PastRing(TypedDict):
    task: str
    due: str
    done_at: NotRequired[str]
    done_by: NotRequired[str]
    space: NotRequired[str]


async def mark_done(change: Change, entry: Entry, *, tapped: int | None = None) -> ToolResult[PastRing]:
    """Record that a ring is done: the entry itself, a series' open one, or else its next if that is today.

    `tapped` is the message that the reply will replace.
    """
    ctx = change.ctx
    if entry.kind != REMINDER and not entry.has_rung:
        raise ToolError("Only a reminder can be done. To end anything else, cancel it.")
    if entry.data.repeat:
        open_rings = await store.open_rings_of(change.tx, entry)
        if not open_rings:
            return await _mark_next_ring_done(change, entry)
        entry = open_rings[-1]
    done = await store.save(change, _as_done(ctx, entry))
    receipt = _receipt(ctx, done)
    for shown in await panels.messages_of(change.tx, RING, entry.scope, [str(entry.id)]):
        if (shown.chat.id, shown.message) != (ctx.chat.id, tapped):
            edit = Outgoing(receipt, edit=shown.message, only_edit=True)
            await ctx.services.outbox.put(change.tx, shown.chat, ctx.user.id, edit)
    if not entry.has_rung:
        await change.tell_group(CHANGED_BY, receipt, entry.topic)
    return await _confirm(change, done)


async def past_rings(ctx: Context, entries: list[Entry]) -> list[PastRing]:
    """What the model is told of rings that were done, or went unanswered."""
    doers = {entry.data.ring.done_by for entry in entries if entry.data.ring and entry.data.ring.done_by}
    names = {doer: (await load_user(ctx.db, doer, None, private=False)).name for doer in doers}
    return [_past_ring(ctx, entry, names) for entry in entries]


def says_done(text: str, *, in_reply: bool) -> bool:
    said = text.casefold().strip(" .!¡")
    return bool(SAYS_DONE.fullmatch(said) or (in_reply and SAYS_YES.fullmatch(said)))


async def _mark_next_ring_done(change: Change, series: Entry) -> ToolResult[PastRing]:
    """Record a series' ring as done ahead of its time, so that it does not ring."""
    ctx = change.ctx
    zone = ctx.user.zone or UTC
    if datetime.fromtimestamp(series.due_time, zone).date() > ctx.now.astimezone(zone).date():
        raise ToolError("No ring of that series is open, or still to come today. See list_reminders with done_days.")
    done = await store.insert_entry(change, _as_done(ctx, api.ring_of(series)))
    await without_next_ring(change, series)
    await change.tell_group(CHANGED_BY, _receipt(ctx, done), series.topic)
    return await _confirm(change, done)


async def _confirm(change: Change, done: Entry) -> ToolResult[PastRing]:
    ctx = change.ctx
    await tell_sender(change, done, N_("✅ {name} has done this: {item}"))
    output = _past_ring(ctx, done, {ctx.user.id: ctx.user.name})
    return change.done(output, _receipt(ctx, done), outside=ctx.is_outside(done))


def _as_done(ctx: Context, entry: Entry) -> Entry:
    now = ctx.now.timestamp()
    ring = entry.data.ring
    if not ring:
        # One that rang under schema 0001 has only the time at which it is to be deleted.
        ring = Ring(entry.due_time - api.KEPT_SECONDS if entry.has_rung else entry.due_time)
    data = replace(entry.data, ring=replace(ring, done_at=now, done_by=ctx.user.id), was=None)
    return replace(entry, kind=DONE, due=now + KEPT_SECONDS, data=data, rang_at=None)


def _receipt(ctx: Context, done: Entry) -> str:
    return f"✅ {done.text}\n{ctx.user.name}, {show(ctx.now.timestamp(), ctx.user.zone)}"


def _past_ring(ctx: Context, entry: Entry, names: dict[int, str]) -> PastRing:
    ring = entry.data.ring
    assert ring
    shown = PastRing(task=entry.text, due=iso(ring.at, ctx.user.zone))
    if ring.done_at:
        shown["done_at"] = iso(round(ring.done_at // 60 * 60), ctx.user.zone)
        shown["done_by"] = names.get(ring.done_by or 0) or "someone"
    if ctx.title_of(entry.scope):
        shown["space"] = ctx.title_of(entry.scope)
    return shown
