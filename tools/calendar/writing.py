"""Writing an edit of one event, to the database or to the CalDAV server."""

import asyncio
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from tools.kit.changes import changing, digest_of
from tools.kit.context import Card, Context
from tools.kit.exposure import Exposure, Stakes
from tools.kit.guarding import guard
from tools.kit.results import ToolResult

from . import dav, store
from .rewording import find_rewordings
from .rows import Feed, FeedEvent, ParsedEvent, StoredEvent
from .settings import CalendarSettings

Output = TypeVar("Output")
_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()


@dataclass(frozen=True)
class Edit(Generic[Output]):
    """A change to one event, and what to say of it."""

    old: StoredEvent | None  # With none, the event is created.
    new: ParsedEvent | None  # With none, it is deleted.
    key: str  # The occurrence that was meant, if only one was.
    line: str  # The event alone. A group hears this, since the receipt may name private events that clash.
    told_as: str
    receipt: str
    outside: bool
    output_for: Callable[[int], Output]  # Takes the event's id, which a new one has only once it is stored.


def calendar_lock(ctx: Context) -> asyncio.Lock:
    """The lock for changing the calendar of the context's space.

    The calls of one step run side by side, and two of them may change the same series, or clash.
    """
    return _locks.setdefault(ctx.space, asyncio.Lock())


def call_id(ctx: Context) -> str:
    """A UUID that is the same when the call is run again, and unlike that of any other call to any bot."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{ctx.user.id}:{ctx.now.timestamp()}:{ctx.key}"))


async def write(ctx: Context, edit: Edit[Output], caldav_feed: Feed | None) -> ToolResult[Output]:
    if caldav_feed:
        return await _write_to_server(ctx, edit, caldav_feed)
    return await _write_locally(ctx, edit)


async def _write_locally(ctx: Context, edit: Edit[Output]) -> ToolResult[Output]:
    rewordings = []
    if edit.old and edit.new:
        rewordings = await find_rewordings(edit.old, edit.new, ctx.user.id)
    basis = _card_basis(edit.old, edit.key) if edit.old else ""
    async with changing(ctx) as change:
        event_id = edit.old.id if edit.old else 0
        if edit.old and edit.new:
            await store.update_event(change, edit.old, edit.new, rewordings)
        elif edit.old:
            await store.delete_event(change, edit.old)
        elif edit.new:
            event_id = await store.insert_event(change, edit.new)
        change.basis = [basis]
        await change.tell_group(edit.told_as, edit.line, edit.old.topic if edit.old else 0)
        return change.done(edit.output_for(event_id), edit.receipt, outside=edit.outside)


async def _write_to_server(ctx: Context, edit: Edit[Output], feed: Feed) -> ToolResult[Output]:
    """Write to the CalDAV server, and then to the copy here. What goes to the server has no Undo."""
    settings = ctx.settings_of(CalendarSettings)
    if edit.old:
        await guard(ctx, ctx.db, Stakes(overwritten=1), Card(edit.receipt, _card_basis(edit.old, edit.key)))
        assert edit.old.href  # Only an event that has one is found on the server.
        href = edit.old.href
        old_etag = edit.old.etag
    else:
        folder = await dav.ask(settings, lambda server: server.folder)
        href = f"{folder}{call_id(ctx)}.ics"
        old_etag = None
    ical = edit.new.ical if edit.new else None
    etag = await dav.ask(settings, lambda server: server.write(href, old_etag, ical))
    written = {}
    gone = set()
    if edit.new:
        written[href] = FeedEvent(edit.new, href, etag)
    else:
        gone.add(href)
    # It has been guarded above, and is only counted here.
    async with changing(replace(ctx, card=None, exposure=Exposure())) as change:
        change.stakes.overwritten = int(bool(edit.old))
        ids = await store.save_caldav_events(change.tx, feed, written, gone, version=None)
        return change.done(edit.output_for(ids.get(href, 0)), edit.receipt, outside=edit.outside)


def _card_basis(event: StoredEvent, key: str) -> str:
    """A digest of what a card rests on. One for a single occurrence still holds after a change to another."""
    if not key:
        return digest_of({"ical": event.ical})
    own = [entry.to_json() for entry in event.outline.fixed if entry.key == key]
    return digest_of({"series": event.outline.series, "own": own})
