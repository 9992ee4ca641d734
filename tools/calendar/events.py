"""Creating, changing and deleting an event: working out the edit, its clashes and its receipt."""

import asyncio
import re
from datetime import datetime
from typing import NamedTuple, TypeAlias, TypeVar
from zoneinfo import ZoneInfo

from tools.kit.changes import ADDED_BY, CHANGED_BY, REMOVED_BY
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import _
from tools.kit.phrases import is_time_of_day
from tools.kit.results import ToolResult
from tools.kit.rewording import writers_of
from tools.kit.times import moved, show

from . import store
from .arguments import DATE
from .connections import connected, home_of_new_events
from .dates import DAY_SECONDS
from .occurrences import EventDetails, Occurrence, expand, occurrences_between
from .rows import Entry, Feed, ParsedEvent, StoredEvent
from .server_writing import write_to_server
from .servers import open_backend
from .syncing import sync, sync_briefly
from .wishes import Wishes
from .writing import Edit, calendar_lock, call_id, write_locally

Output = TypeVar("Output")
CLASH_DAYS = 60
MOST_CLASHES = 3
LISTED_ID = re.compile(r"(?P<event>\d{1,15})(?:@(?P<key>\d{4}-\d\d-\d\d(?:T[\d:]{8})?))?")
NO_SUCH_EVENT = "There is no such event. Call list_calendar_events for the ids."


class ClashingEvent(EventDetails):
    clashes: list[EventDetails]


SavedEvent: TypeAlias = EventDetails | ClashingEvent


class Target(NamedTuple):
    """What an id from a listing names."""

    event: StoredEvent
    key: str  # Empty unless it names one occurrence.
    feed: Feed | None  # Set if the event is in a connected calendar.


async def create_event(ctx: Context, wishes: Wishes) -> ToolResult[SavedEvent]:
    async with calendar_lock(ctx):
        feeds = await connected(ctx.within(None))
        feed = home_of_new_events(feeds, ctx.space)
        await _catch_up(ctx, feeds, feed)
        event, entry = await asyncio.to_thread(_create, await _new_uid(ctx, feed), wishes)
        edit = await _describe_edit(ctx, None, event, entry, wishes)
        return await _write(ctx, edit, feed)


async def update_event(ctx: Context, listed_id: str, wishes: Wishes, *, whole_series: bool) -> ToolResult[SavedEvent]:
    ctx = await _in_space_of(ctx, listed_id)
    async with calendar_lock(ctx):
        target = await _find_target(ctx, listed_id)
        event, entry = await asyncio.to_thread(_revise, target, wishes, whole_series)
        edit = await _describe_edit(ctx, target.event, event, entry, wishes)
        return await _write(ctx, edit, target.feed)


async def delete_event(ctx: Context, listed_id: str, *, whole_series: bool) -> ToolResult[str]:
    ctx = await _in_space_of(ctx, listed_id)
    async with calendar_lock(ctx):
        target = await _find_target(ctx, listed_id)
        key = "" if whole_series else target.key
        remainder, entry = await asyncio.to_thread(_remove, target.event, key)
        deleted = Occurrence(target.event.outlined(), entry, ctx.user.zone)
        edit = Edit(
            old=target.event,
            new=remainder,
            key=entry.key,
            line=f"📅 {deleted.receipt_line()}",
            told_as=REMOVED_BY,
            receipt=f"🗑 {deleted.receipt_line()}",
            outside=_is_outside(ctx, target.event),
            output_for=lambda _event_id: "Deleted.",
        )
        return await _write(ctx, edit, target.feed)


async def completed_start(ctx: Context, listed_id: str, start: str) -> str:
    """A new start for a listed event, with the day or the time of day that it leaves out taken from the old one."""
    if DATE.fullmatch(start.strip()):  # That makes it an all-day event.
        return start
    event = await _event_before_call(ctx, listed_id)
    key = _read_id(listed_id)["key"] or ""
    old = next((entry.start for entry in event.outline.fixed if entry.key == key), key)
    if not start.strip() or not ctx.user.zone or not old or ("T" not in old and not is_time_of_day(start)):
        return start
    moment = datetime.fromisoformat(old)
    return moved(ctx, start, moment if moment.tzinfo else moment.replace(tzinfo=ctx.user.zone))


async def _write(ctx: Context, edit: Edit[Output], feed: Feed | None) -> ToolResult[Output]:
    if feed:
        return await write_to_server(ctx, edit, feed)
    return await write_locally(ctx, edit)


async def _catch_up(ctx: Context, feeds: list[Feed], written_to: Feed | None) -> None:
    """Sync the calendars in which an edit could clash. The one that it is written to has to answer."""
    others = asyncio.gather(*(sync_briefly(ctx.services, feed) for feed in feeds if feed != written_to))
    try:
        if written_to:
            await sync(ctx.services, written_to)
    finally:
        await others


async def _new_uid(ctx: Context, feed: Feed | None) -> str:
    if not feed:
        return call_id(ctx)
    async with open_backend(ctx.services, feed) as backend:
        return backend.uid_for(call_id(ctx))


async def _in_space_of(ctx: Context, listed_id: str) -> Context:
    event = await _event_before_call(ctx, listed_id)
    return ctx.within(event.scope)


async def _event_before_call(ctx: Context, listed_id: str) -> StoredEvent:
    """The event that an id names, as it was before any run of this call that a kill cut off."""
    return await store.basis_of_unfinished_write(ctx) or await _require_event(ctx, int(_read_id(listed_id)["event"]))


def _read_id(listed_id: str) -> re.Match[str]:
    match = LISTED_ID.fullmatch(listed_id.strip())
    if not match:
        raise ToolError(NO_SUCH_EVENT)
    return match


def _is_outside(ctx: Context, event: StoredEvent) -> bool:
    return event.outside or ctx.distrusts(writers_of(event))


async def _find_target(ctx: Context, listed_id: str) -> Target:
    """Load the event that an id names. One in a connected calendar is brought up to date first."""
    match = _read_id(listed_id)
    # The server may have the change from before a kill, and a series must not move twice.
    unfinished = await store.basis_of_unfinished_write(ctx)
    event = unfinished or await _require_event(ctx, int(match["event"]))
    feeds = await connected(ctx.within(None))
    feed = next((feed for feed in feeds if feed.id == event.feed), None)
    if event.feed and (not feed or feed.read_only):
        raise ToolError(
            "That event belongs to a subscribed calendar, or a read-only one. Only its source can change it."
        )
    await _catch_up(ctx, feeds, feed)
    if feed and not unfinished:
        event = await _require_event(ctx, event.id)
    return Target(event, match["key"] or "", feed)


async def _require_event(ctx: Context, event_id: int) -> StoredEvent:
    event = await store.find_event(ctx, event_id)
    if not event or not event.ical:
        raise ToolError(NO_SUCH_EVENT)
    return event


async def _describe_edit(
    ctx: Context, old: StoredEvent | None, new: ParsedEvent, entry: Entry, wishes: Wishes
) -> Edit[SavedEvent]:
    """Give a new or changed event its receipt and its result. `entry` is the occurrence or series that was meant."""
    draft = Occurrence(new.outlined(), entry, ctx.user.zone)
    clashes = await _find_clashes(ctx.within(None), draft)
    lines = [f"📅 {draft.receipt_line()}"]
    lines += _other_clock(ctx, wishes)
    lines += [f"🔔 {draft.show_alert(seconds)}" for seconds in entry.alerts]
    lines += ["⚠️ " + _("Clashes with {event}", event=clash.receipt_line()) for clash in clashes]
    outside = any(ctx.is_outside(clash.event) for clash in clashes)
    if old and _is_outside(ctx, old):
        outside = True

    def output_for(event_id: int) -> SavedEvent:
        saved = Occurrence(new.outlined(event_id, group=ctx.title_of(ctx.space)), entry, ctx.user.zone)
        details = saved.for_model()
        if not clashes:
            return details
        return ClashingEvent(**details, clashes=[clash.for_model(longest_notes=0) for clash in clashes])

    return Edit(old, new, entry.key, lines[0], CHANGED_BY if old else ADDED_BY, "\n".join(lines), outside, output_for)


def _other_clock(ctx: Context, wishes: Wishes) -> list[str]:
    """The line that gives an event's start in the zone that it was set in, if that is not the user's."""
    start = wishes.start
    if not isinstance(start, datetime) or not isinstance(start.tzinfo, ZoneInfo) or start.tzinfo == ctx.user.zone:
        return []
    return ["🌍 " + _("That is {time} in {zone}.", time=show(start.timestamp(), start.tzinfo), zone=start.tzinfo.key)]


async def _find_clashes(ctx: Context, draft: Occurrence) -> list[Occurrence]:
    """The first few other events that overlap an occurrence, or a whole series in its next CLASH_DAYS."""
    if draft.event.outline.series and not draft.entry.key:
        start = max(draft.start, ctx.now.timestamp())
        end = start + CLASH_DAYS * DAY_SECONDS
        own = await asyncio.to_thread(expand, [draft.event], start, end, ctx.user.zone)
    else:
        start = draft.start
        end = draft.end
        own = [draft]
    nearby = await occurrences_between(ctx, start, end)
    others = [other for other in nearby if other.entry.busy and other.event.uid != draft.event.uid]
    clashes: dict[int, Occurrence] = {}
    for mine in own[:CLASH_DAYS]:
        if not mine.entry.busy:
            continue
        for other in others:
            if other.start < mine.end and mine.start < other.end:
                clashes.setdefault(other.event.id, other)
    return list(clashes.values())[:MOST_CLASHES]


# These three run in a thread, since their import loads icalendar.


def _create(uid: str, wishes: Wishes) -> tuple[ParsedEvent, Entry]:
    from .parsers.editing import create

    return create(uid, wishes)


def _revise(target: Target, wishes: Wishes, whole_series: bool) -> tuple[ParsedEvent, Entry]:
    from .parsers.editing import revise

    return revise(target.event, target.key, wishes, whole_series=whole_series)


def _remove(event: StoredEvent, key: str) -> tuple[ParsedEvent | None, Entry]:
    from .parsers.editing import remove

    return remove(event, key)
