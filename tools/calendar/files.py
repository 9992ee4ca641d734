"""Importing and exporting an .ics file."""

import asyncio
import pickle
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from memory.store.batches import batches
from tools.kit.buttons import ButtonData
from tools.kit.changes import CHANGED, Change, changing
from tools.kit.child_process import ALL_MEGABYTES, SMALL_JOB_MEGABYTES, child_place
from tools.kit.context import Context
from tools.kit.decoding import CHECK_THE_LETTERS, OTHER_CODE_PAGE, READ_AS, CodePage, code_page_of
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File
from tools.kit.receipts import rows_written
from tools.kit.spool import Content, Spool, spooled

from . import store
from .event_files import EventFile, read_event_file
from .rows import ParsedEvent
from .syncing import sync_and_warn
from .writing import calendar_lock

NO_UNDO = N_("It changed too many events for me to keep their old versions, so this has no Undo.")
MOST_STORED = 50_000
# Undo keeps every overwritten row in one record, which is held in memory.
MOST_UNDONE_EVENTS = 2000
MOST_UNDONE_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class RecodeImport(ButtonData):
    action = "recode"
    code_page: CodePage
    key: str  # Of the import's receipt.


class Merged(NamedTuple):
    changed: dict[str, ParsedEvent]  # The new form, by UID, of each stored event that the arriving ones change.
    outdated: int  # How many arrived in an older version than is stored.


@dataclass
class Comparison:
    """How a file's events stand to the stored ones."""

    added: int = 0  # Cancellations too.
    new: int = 0
    changed: int = 0
    same: int = 0
    cancelled: int = 0
    outdated: int = 0
    overwritten: int = 0
    overwritten_characters: int = 0
    packed_changes: list[Content] = field(default_factory=list)  # Each is a pickled `Merged.changed`.

    def note_changes(self, stored: dict[str, str], changed: dict[str, ParsedEvent]) -> None:
        self.overwritten += len(changed)
        self.overwritten_characters += sum(len(stored[uid]) for uid in changed)
        self.packed_changes.append(spooled(pickle.dumps(changed)))

    @property
    def can_be_undone(self) -> bool:
        return self.overwritten <= MOST_UNDONE_EVENTS and self.overwritten_characters <= MOST_UNDONE_CHARACTERS


async def import_calendar(ctx: Context, content: Content) -> str:
    """Store a file's events, and return what the model should know.

    Events are matched by UID, so a second import only brings changes.
    """
    code_page = code_page_of(ctx.user.language)
    calendar = await read_event_file(content, keep_alarms=True, code_page=code_page)
    megabytes = SMALL_JOB_MEGABYTES if len(calendar.packed) == 1 else ALL_MEGABYTES
    async with calendar_lock(ctx), child_place(megabytes):  # The place is for what this process holds meanwhile.
        stored_ids = await store.local_ids(ctx)
        found = Comparison()
        for events in calendar.batches():
            await _compare(ctx, events, stored_ids, found)
        if not (found.added or found.overwritten or found.same or found.outdated):
            raise ToolError(N_("There are no events in that calendar."))
        if len(stored_ids) + found.added > MOST_STORED:
            raise ToolError(N_("A calendar holds {count} events at the most."), count=MOST_STORED)
        counts = {"new": found.new, "changed": found.changed, "same": found.same}
        lines = ["📅 " + _("Calendar import. New events: {new}. Changed: {changed}. Already there: {same}.", **counts)]
        if found.cancelled:
            counts["cancelled"] = found.cancelled
            lines.append(_("Cancelled: {count}.", count=found.cancelled))
        if found.outdated:
            counts["ignored as older versions"] = found.outdated
            lines.append(_("Left out, since I have a later version: {count}.", count=found.outdated))
        if not found.can_be_undone:
            lines.append(_(NO_UNDO))
        if calendar.telling_line:
            lines.append(_(CHECK_THE_LETTERS, line=calendar.telling_line))
        output = f"A calendar file was imported: {counts}. list_calendar_events shows it."
        async with changing(ctx) as change:
            await _store(change, calendar, stored_ids, found)
            if calendar.telling_line and change.steps:
                other = OTHER_CODE_PAGE[code_page]
                change.buttons = [[RecodeImport(other, ctx.key).button(_(READ_AS[other]))]]
            change.done(output, "\n".join(lines), outside=bool(calendar.telling_line))
    return output


async def recode_import(ctx: Context, tap: RecodeImport) -> None:
    """Read what an import stored in the other code page. Its file is not kept, but its letters tell its bytes."""
    written = await rows_written(ctx.db, ctx.viewer, tap.key, "events")
    async with calendar_lock(ctx), child_place():
        stored_ids = await store.local_ids(ctx)
        found = Comparison()
        for ids in batches(sorted(written.intersection(stored_ids.values()))):
            stored = await store.texts_of(ctx.db, ids)
            found.note_changes(stored, await asyncio.to_thread(_recode_all, stored, tap.code_page))
        if not found.overwritten:
            raise ToolError(CHANGED)
        lines = ["📅 " + _("Events read anew: {count}", count=found.overwritten)]
        if not found.can_be_undone:
            lines.append(_(NO_UNDO))
        async with changing(ctx) as change:
            await _store(change, EventFile(), stored_ids, found)
            change.done(None, "\n".join(lines))


async def export_calendar(ctx: Context) -> File:
    """Write the chat's events to a file, but for those of subscriptions, which have a home of their own."""
    await sync_and_warn(ctx)
    ids = sorted((await store.local_and_connected_ids(ctx)).values())
    if not ids:
        raise ToolError(N_("Your calendar has no events of its own to export."))
    with Spool() as body:
        zones: set[str] = set()
        for batch in batches(ids):
            texts = await store.texts_of(ctx.db, batch)
            zones |= await asyncio.to_thread(_write_events, body, list(texts.values()))
        return File("calendar.ics", await asyncio.to_thread(_whole_file, body, zones))


async def _compare(ctx: Context, events: list[ParsedEvent], stored_ids: dict[str, int], found: Comparison) -> None:
    """Add a batch of a file's events to the comparison."""
    stored = await store.texts_of(ctx.db, (stored_ids[event.uid] for event in events if event.uid in stored_ids))
    changed, outdated = await asyncio.to_thread(_merge_all, events, stored)
    added = {event.uid for event in events if event.uid not in stored_ids}
    arrived = added | changed.keys()
    cancelled = {event.uid for event in events if event.uid in arrived and _is_cancellation(event)}
    found.added += len(added)
    found.new += len(added - cancelled)
    found.changed += len(changed.keys() - cancelled)
    found.same += len(events) - len(arrived) - outdated
    found.cancelled += len(cancelled)
    found.outdated += outdated
    found.note_changes(stored, changed)


async def _store(change: Change, calendar: EventFile, stored_ids: dict[str, int], found: Comparison) -> None:
    for events in calendar.batches():
        await store.insert_imported(change, [event for event in events if event.uid not in stored_ids])
        await asyncio.sleep(0)
    for packed in found.packed_changes:
        by_id = {stored_ids[uid]: event for uid, event in pickle.loads(packed).items()}
        await store.overwrite_imported(change, by_id, with_undo=found.can_be_undone)
    if not found.can_be_undone:
        change.steps.clear()


def _is_cancellation(event: ParsedEvent) -> bool:
    """Whether each of its VEVENTs is cancelled. It is stored even so, or an older invitation would bring it back."""
    return event.ical.count("\nSTATUS:CANCELLED") == event.ical.count("BEGIN:VEVENT")


# These run in a thread, since their import loads icalendar.


def _merge_all(events: list[ParsedEvent], stored: dict[str, str]) -> Merged:
    changed = {}
    outdated = 0
    for event in events:
        stored_ical = stored.get(event.uid)
        if stored_ical is None or stored_ical == event.ical:
            continue
        from .parsers.editing import is_outdated, merge

        merged = merge(stored_ical, event)
        if merged.ical != stored_ical:
            changed[merged.uid] = merged
        elif is_outdated(stored_ical, event):
            outdated += 1
    return Merged(changed, outdated)


def _recode_all(stored: dict[str, str], code_page: CodePage) -> dict[str, ParsedEvent]:
    """The new form of each event that the code page bears on, by its stored UID."""
    from .parsers.outlining import build_event
    from .parsers.vevents import parse

    changed = {}
    for uid, ical in stored.items():
        with suppress(UnicodeError):  # It has been reworded since.
            recoded = ical.encode(OTHER_CODE_PAGE[code_page]).decode(code_page)
            if recoded != ical:
                changed[uid] = build_event(parse(recoded))
    return changed


def _write_events(body: Spool, texts: list[str]) -> set[str]:
    """Write events as a file has them, and return the zones that they name."""
    from .parsers.vevents import stamped, zones_in

    written = stamped(texts)
    body.write(written.encode())
    return zones_in(written)


def _whole_file(body: Spool, zones: set[str]) -> Content:
    from .parsers.vevents import FILE_END, file_start

    with Spool() as file:
        file.write(file_start(zones).encode())
        body.seek(0)
        shutil.copyfileobj(body, file)
        file.write(FILE_END.encode())
        return file.content()
