"""/log, and the buttons under a log."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from tools.kit.buttons import ButtonData, button
from tools.kit.changes import changing
from tools.kit.commands import ALREADY_ACTED, Reply, Request, command
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.listings import ShownLine, line_about, text_of
from tools.kit.messages import Outgoing
from tools.kit.spaces import meant_by_name, split_off_group, tag
from tools.kit.times import show_day

from . import editing, store
from .charting import chart_of
from .display import month_total, what_of
from .parsing import LogCommand, parse_command, split_off_name
from .store import Log
from .tables import csv_file
from .units import Measure, measure_of

LATEST = 8
LONGEST_NOTE = 50
MOST_LOGS_SHOWN = 50
USAGE = N_("To add to a log, or to start one: /log expenses 3,50 coffee\nTo see it, with a chart: /log expenses")
WORDS_ONLY = N_("For words alone: /log mood: cheerful")


@dataclass(frozen=True)
class OpenLog(ButtonData):
    action = "log"
    entry_id: int  # A log's name may not fit in a button, so one of its entries stands for it.


@dataclass(frozen=True)
class ExportLog(ButtonData):
    action = "logcsv"
    entry_id: int


@dataclass(frozen=True)
class RemoveEntry(ButtonData):
    action = "unlog"
    entry_id: int


@dataclass(frozen=True)
class OfferDeletion(ButtonData):
    action = "logdel"
    entry_id: int


@dataclass(frozen=True)
class DeleteLog(ButtonData):
    action = "logdelete"
    entry_id: int
    shown_count: int


@command("log", N_("Note down expenses, weight or anything else"), takes_edits=True)
async def show_or_add(request: Request) -> Reply:
    seen = await store.logs_of(request.ctx, request.ctx.db)
    names = {log.name for log in seen}
    ctx, text = split_off_group(request.ctx, request.text, lambda head: split_off_name(head, names)[0] in names)
    if ctx.named_space:
        seen = [log for log in seen if log.space == ctx.space]
    asked = parse_command(text, {log.name for log in seen}, ctx.user.language)
    wants_file = asked.value is None and asked.note.casefold() in ("export", "csv")
    wants_deletion = asked.value is None and asked.note.casefold() == "delete"
    if asked.adds and not wants_file and not wants_deletion:
        return await _add(request, ctx, seen, asked)
    log = meant_by_name(ctx, asked.name, [log for log in seen if log.name == asked.name])
    if not log:
        return _overview(ctx, seen, asked.name)
    if wants_file:
        return Outgoing(file=await csv_file(ctx, log))
    if wants_deletion:
        return _deletion_question(ctx, log)
    return await _show(request, ctx, log)


@button(OpenLog)
async def open_log(request: Request, data: OpenLog) -> Reply:
    return await _show(request, request.ctx, await _log_with(request.ctx, data.entry_id))


@button(ExportLog)
async def export_log(request: Request, data: ExportLog) -> Reply:
    return Outgoing(file=await csv_file(request.ctx, await _log_with(request.ctx, data.entry_id)))


@button(RemoveEntry)
async def remove_entry(request: Request, data: RemoveEntry) -> Reply:
    async with changing(request.ctx) as change:
        await editing.remove(change, await editing.require_entry(change, data.entry_id))
    return None


@button(OfferDeletion)
async def offer_deletion(request: Request, data: OfferDeletion) -> Reply:
    return _deletion_question(request.ctx, await _log_with(request.ctx, data.entry_id))


@button(DeleteLog, spent=True)
async def delete_log(request: Request, data: DeleteLog) -> Reply:
    log = await _log_with(request.ctx, data.entry_id)
    async with changing(request.ctx.within(log.space)) as change:
        await editing.delete_log(change, log, data.shown_count)
    return None


def _deletion_question(ctx: Context, log: Log) -> Outgoing:
    text = _("Delete the whole log “{name}”? Entries: {count}", name=log.name, count=log.count)
    text += tag(ctx.title_of(log.space))
    if log.count > editing.MOST_UNDONE:
        text += "\n" + _("That is too many for Undo, so export it first if you may need it.")
    return Outgoing(text, [[DeleteLog(log.last_id, log.count).button("🗑 " + _("Delete all entries"))]])


async def _add(request: Request, ctx: Context, seen: Sequence[Log], asked: LogCommand) -> str | None:
    """Add an entry. For an edited message, it takes the place of the one that was added before."""
    if not asked.name:
        raise ToolError(N_("Name the log first: /log expenses 3,50 coffee"))
    log = editing.log_to_write(ctx, seen, asked.name)
    earlier = await store.find_added(ctx.within(log.space), request.corrects) if request.corrects else None
    if request.corrects and not earlier:
        raise ToolError(ALREADY_ACTED)
    at = ctx.now.astimezone(ctx.user.zone or UTC) - timedelta(days=1 if asked.is_yesterday else 0)
    async with changing(ctx.within(log.space)) as change:
        if earlier:
            await store.remove(change, earlier)
        mark = editing.CORRECTED if earlier else editing.ADDED
        await editing.add(change, log, at.timestamp(), asked.value, asked.unit, asked.note, mark)
    namesake = next((each for each in seen if each.name == log.name), None)
    if log.count or not namesake:
        return None
    hint = N_("This starts a log of your own. For that of {group}, tap Undo and send: /log {group} {text}")
    return _(hint, group=ctx.title_of(namesake.space), text=request.text)


def _overview(ctx: Context, seen: Sequence[Log], unknown_name: str = "") -> Outgoing:
    """How /log is used, and a button for each log."""
    text = f"{_(USAGE)}\n{_(WORDS_ONLY)}"
    if unknown_name:
        text = _("There is no log called “{name}”.", name=unknown_name[:LONGEST_NOTE]) + f"\n\n{text}"
    buttons = []
    for log in seen[:MOST_LOGS_SHOWN]:
        buttons.append([OpenLog(log.last_id).button(f"{log.name} ({log.count}){tag(ctx.title_of(log.space))}")])
    return Outgoing(text, buttons)


async def _show(request: Request, ctx: Context, log: Log) -> Outgoing:
    """The latest entries under a chart, each with a button that removes it."""
    entries = await store.latest_entries(ctx, ctx.db, log, LATEST)
    if not entries:
        return _overview(ctx, [])
    lines = [line_about(ctx, entries[0], f"📒 {log.name}{tag(ctx.title_of(log.space))}")]
    valued = next((entry for entry in entries if entry.value is not None), None)
    if valued and measure_of(log.name, valued.unit) is not Measure.LEVEL:
        lines.append(ShownLine(await month_total(ctx, ctx.db, valued)))
    lines.append(ShownLine(""))
    for number, entry in enumerate(entries, 1):
        day = show_day(datetime.fromtimestamp(entry.at, ctx.user.zone or UTC), ctx.user.zone)
        who = f" ({entry.speaker})" if log.space != ctx.user.id and entry.speaker else ""
        lines.append(line_about(ctx, entry, f"{number}. {day}: {what_of(ctx, entry, LONGEST_NOTE)}{who}", entry.id))
    request.note_listing("log", lines)
    removals = [RemoveEntry(entry.id).button(f"🗑 {number}") for number, entry in enumerate(entries, 1)]
    rows = [removals[start : start + 4] for start in range(0, len(removals), 4)]
    rows.append([ExportLog(entries[-1].id).button("📄 " + _("Export as CSV"))])
    rows.append([OfferDeletion(entries[-1].id).button(_("Delete this log…"))])
    message = Outgoing(text_of(lines), rows)
    with suppress(ToolError):  # The entries are worth having without it.
        message.file = await chart_of(ctx, log)
    return message


async def _log_with(ctx: Context, entry_id: int) -> Log:
    entry = await store.find_entry(ctx, ctx.db, entry_id)
    for log in await store.logs_of(ctx, ctx.db):
        if entry and (log.space, log.name) == (entry.space, entry.log):
            return log
    raise ToolError(N_("That entry is no longer in its log."))
