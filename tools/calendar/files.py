"""Importing and exporting an .ics file."""

import asyncio
from collections.abc import Iterable

from tools.kit.changes import changing
from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File

from . import store
from .parsers.ics import READ_SECONDS, read_calendar
from .rows import ParsedEvent
from .syncing import sync_and_warn
from .writing import calendar_lock

MOST_STORED = 50_000


async def import_calendar(ctx: Context, content: bytes) -> str:
    """Store a file's events, and return what the model should know.

    Events are matched by UID, so a second import only brings changes.
    """
    calendar = await in_child(read_calendar, content, seconds=READ_SECONDS)
    events = calendar.events
    if not events:
        raise ToolError(N_("There are no events in that calendar."))
    async with calendar_lock(ctx):
        stored = await store.local_texts(ctx)
        new = [event for event in events if event.uid not in stored]
        if len(stored) + len(new) > MOST_STORED:
            raise ToolError(N_("A calendar holds {count} events at the most."), count=MOST_STORED)
        changed = await asyncio.to_thread(_merge_changed, events, stored)
        counts = {"new": len(new), "changed": len(changed), "same": len(events) - len(new) - len(changed)}
        receipt = _("Calendar import. New events: {new}. Changed: {changed}. Already there: {same}.", **counts)
        output = f"A calendar file was imported: {counts}. list_calendar_events shows it."
        async with changing(ctx) as change:
            await store.import_events(change, new, changed)
            change.done(output, f"📅 {receipt}")
    return output


async def export_calendar(ctx: Context) -> File:
    """Write the chat's events to a file, but for those of subscriptions, which have a home of their own."""
    await sync_and_warn(ctx)
    texts = await store.local_and_connected_texts(ctx)
    if not texts:
        raise ToolError(N_("Your calendar has no events of its own to export."))
    content = await asyncio.to_thread(_write_file, texts.values())
    return File("calendar.ics", content)


# These two run in a thread, since their import loads icalendar.


def _merge_changed(events: list[ParsedEvent], stored: dict[str, str]) -> dict[str, ParsedEvent]:
    """The new form, by UID, of each stored event that the arriving ones change."""
    changed = {}
    for event in events:
        stored_ical = stored.get(event.uid)
        if stored_ical is None or stored_ical == event.ical:
            continue
        from .parsers.editing import merge

        merged = merge(stored_ical, event)
        if merged.ical != stored_ical:
            changed[merged.uid] = merged
    return changed


def _write_file(texts: Iterable[str]) -> bytes:
    from .parsers.vevents import calendar_file

    return calendar_file(texts)
