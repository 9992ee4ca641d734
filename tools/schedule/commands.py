"""/remind, /reminders, and the handlers of their buttons."""

import re
from datetime import UTC, datetime

from tools.kit.buttons import button
from tools.kit.changes import CHANGED, changing
from tools.kit.commands import AskAgent, Reply, Request, command
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.listings import ShownLine, line_about, text_of
from tools.kit.messages import Outgoing
from tools.kit.paging import page_of
from tools.kit.phrases import Reading, read_reminder
from tools.kit.spaces import split_off_space
from tools.kit.times import zone_of
from tools.kit.undo import RedrawAfterUndo

from . import api, display, store, tools
from .addressees import begins_with_housemate
from .answers import done, done_in_list, snooze, snooze_until, take_done
from .buttons import Cancel, MoveTo, OfferMoves, Skip, TurnPage, listing_buttons, move_buttons
from .editing import move_ring
from .entry import EntryData
from .nagging_phrase import split_off_nagging
from .reminders import reminder_to_correct, set_reminder
from .ringing import redraw_rings
from .skipping import skip
from .timing import timing_of

__all__ = ["done", "done_in_list", "snooze", "snooze_until", "take_done"]  # Discovery looks only here.

PAGE_SIZE = 10
LONGEST_SHOWN = 200
USAGE = N_(
    "Say when and what, in either order:\n/remind in 20 minutes check the oven\n"
    "/remind call the dentist tomorrow 9am\n/remind every Monday at 18:30 swimming\n"
    "/remind at 8pm take the tablet until done"
)
REDRAW = RedrawAfterUndo("schedule", redraw_rings)


@command("remind", N_("Set a reminder"), usage=USAGE, takes_edits=True)
async def remind(request: Request) -> Reply:
    ctx, text = split_off_space(request.ctx, request.text)
    who, text = _split_off_members(ctx, text)
    nag_minutes, text = split_off_nagging(text)
    languages = {ctx.user.language, request.app_language}
    reading = read_reminder(text, ctx.now, lambda: zone_of(ctx), languages)
    # "Anna to school at 8" may be for Anna, or about her.
    if not reading or (not who and begins_with_housemate(ctx, text)):
        return await _hand_to_agent(request)
    await set_reminder(
        ctx, reading.task, reading, who=who, data=EntryData(nag_minutes=nag_minutes), corrects=request.corrects
    )
    return None


@command("reminders", N_("See, move or cancel your reminders"))
async def show_reminders(request: Request) -> Reply:
    move = re.fullmatch(r"#?(?P<id>\d{1,18})\s+(?P<when>.+)", request.text)
    if move:
        await tools.update_reminder(request.ctx, int(move["id"]), when=move["when"])
        return None
    return await _listing(request, 0)


@button(TurnPage)
async def turn_page(request: Request, data: TurnPage) -> Reply:
    return await _listing(request, data.start, edit=request.message_id)


@button(Cancel, spent=True)
async def cancel(request: Request, data: Cancel) -> Reply:
    await tools.cancel(request.ctx, data.entry_id)
    return None


@button(OfferMoves)
async def offer_moves(request: Request, data: OfferMoves) -> Reply:
    ctx = request.ctx
    entry = await api.find(ctx, ctx.db, data.entry_id)
    buttons = move_buttons(ctx, entry)
    line = display.in_listing(ctx, entry)
    request.tell_model(f"The user wants to move id {entry.id}: {'' if ctx.is_outside(entry) else line}")
    how = _("Move its next ring with a button, or give it a new time: /reminders {id} tomorrow 9am", id=entry.id)
    return Outgoing(f"{line}\n\n{how}", [buttons])


@button(MoveTo, spent=True)
async def move_to(request: Request, data: MoveTo) -> Reply:
    ctx = request.ctx
    async with changing(ctx) as change:
        entry = await api.find(ctx, change.tx, data.entry_id)
        if entry.due is None or entry.due == data.due:
            return None
        if data.shown_due is not None and abs(entry.due - data.shown_due) > 1:
            raise ToolError(CHANGED)
        timing = timing_of(ctx, Reading(datetime.fromtimestamp(data.due, UTC)))
        await move_ring(change, entry, timing.due)
    return None


@button(Skip, spent=True)
async def skip_ring(request: Request, data: Skip) -> Reply:
    async with changing(request.ctx) as change:
        entry = await api.find(request.ctx, change.tx, data.entry_id)
        if entry.due is None or abs(entry.due - data.shown_due) > 1:
            raise ToolError(CHANGED)
        await skip(change, entry)
    return None


async def _hand_to_agent(request: Request) -> AskAgent:
    if not request.corrects:
        return AskAgent(f"Set a reminder: {request.text}")
    earlier = await reminder_to_correct(request.ctx, request.ctx.db, request.corrects)
    return AskAgent(f"Correct the reminder with id {earlier.id}, and set no other: {request.text}")


def _split_off_members(ctx: Context, text: str) -> tuple[str, str]:
    """The members whom the text begins by mentioning, if any, and the text with "me" in their place."""
    member = "|".join([r"@\w+", *map(re.escape, ctx.mentioned)])
    people = rf"(?:{member})(?:(?:,? and |,? )(?:{member}))*"
    if ctx.space != ctx.user.id:
        people += "|(?i:everyone|everybody)"
    named = re.match(rf"({people})[,:]?\s(?!and\b|@)", text)
    if not named:
        return "", text
    return named[1], f"me {text[named.end() :]}"


async def _listing(request: Request, start: int, edit: int | None = None) -> Outgoing:
    ctx = request.ctx
    page = page_of(await store.list_ids(ctx), start, PAGE_SIZE, TurnPage)
    entries = await store.list_by_ids(ctx, list(page.items.values()))
    lines = []
    buttons = []
    for number, entry in zip(page.items, entries, strict=False):
        lines.append(line_about(ctx, entry, f"{number}. {display.in_listing(ctx, entry, LONGEST_SHOWN)}", entry.id))
        buttons.append(listing_buttons(entry, number))
    lines = lines or [ShownLine(_("Nothing is scheduled."))]
    request.note_listing("reminders", lines)
    return Outgoing(text_of(lines), buttons + page.arrows, edit=edit)
