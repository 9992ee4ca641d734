"""Importing and exporting an .ics file."""

import asyncio
from collections.abc import Iterable
from typing import NamedTuple

from tools.kit.changes import changing
from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.decoding import code_page_of
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File

from . import store
from .parsers.ics import READ_SECONDS, read_upload
from .rows import ParsedEvent
from .syncing import sync_and_warn
from .writing import calendar_lock

MOST_STORED = 50_000


class Merged(NamedTuple):
    changed: dict[str, ParsedEvent]  # The new form, by UID, of each stored event that the arriving ones change.
    outdated: int  # How many arrived in an older version than is stored.


async def import_calendar(ctx: Context, content: bytes) -> str:
    """Store a file's events, and return what the model should know.

    Events are matched by UID, so a second import only brings changes.
    """
    calendar = await in_child(read_upload, content, code_page_of(ctx.user.language), seconds=READ_SECONDS)
    events = calendar.events
    if not events:
        raise ToolError(N_("There are no events in that calendar."))
    async with calendar_lock(ctx):
        stored = await store.local_texts(ctx)
        new = [event for event in events if event.uid not in stored]
        if len(stored) + len(new) > MOST_STORED:
            raise ToolError(N_("A calendar holds {count} events at the most."), count=MOST_STORED)
        changed, outdated = await asyncio.to_thread(_merge_all, events, stored)
        arrived = [event for event in events if event.uid in changed or event.uid not in stored]
        cancelled = {event.uid for event in arrived if _is_cancellation(event)}
        counts = {
            "new": len({event.uid for event in new} - cancelled),
            "changed": len(changed.keys() - cancelled),
            "same": len(events) - len(arrived) - outdated,
        }
        lines = ["📅 " + _("Calendar import. New events: {new}. Changed: {changed}. Already there: {same}.", **counts)]
        if cancelled:
            counts["cancelled"] = len(cancelled)
            lines.append(_("Cancelled: {count}.", count=len(cancelled)))
        if outdated:
            counts["ignored as older versions"] = outdated
            lines.append(_("Left out, since I have a later version: {count}.", count=outdated))
        if calendar.telling_line:
            advice = _("If “{line}” looks wrong, save the file as UTF-8 and send it again.", line=calendar.telling_line)
            lines.append(f"⚠️ {advice}")
        output = f"A calendar file was imported: {counts}. list_calendar_events shows it."
        async with changing(ctx) as change:
            await store.import_events(change, new, changed)
            change.done(output, "\n".join(lines), outside=bool(calendar.telling_line))
    return output


async def export_calendar(ctx: Context) -> File:
    """Write the chat's events to a file, but for those of subscriptions, which have a home of their own."""
    await sync_and_warn(ctx)
    texts = await store.local_and_connected_texts(ctx)
    if not texts:
        raise ToolError(N_("Your calendar has no events of its own to export."))
    content = await asyncio.to_thread(_write_file, texts.values())
    return File("calendar.ics", content)


def _is_cancellation(event: ParsedEvent) -> bool:
    """Whether each of its VEVENTs is cancelled. It is stored even so, or an older invitation would bring it back."""
    return event.ical.count("\nSTATUS:CANCELLED") == event.ical.count("BEGIN:VEVENT")


# These two run in a thread, since their import loads icalendar.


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


def _write_file(texts: Iterable[str]) -> bytes:
    from .parsers.vevents import calendar_file

    return calendar_file(texts)
