"""An edit of one event, and writing it to the database."""

import asyncio
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from tools.kit.changes import changing, digest_of
from tools.kit.context import Context
from tools.kit.results import ToolResult

from . import store
from .rewording import find_rewordings
from .rows import ParsedEvent, StoredEvent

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


async def write_locally(ctx: Context, edit: Edit[Output]) -> ToolResult[Output]:
    rewordings = []
    if edit.old and edit.new:
        rewordings = await find_rewordings(edit.old, edit.new, ctx.user.id)
    async with changing(ctx) as change:
        event_id = edit.old.id if edit.old else 0
        if edit.old and edit.new:
            await store.update_event(change, edit.old, edit.new, rewordings)
        elif edit.old:
            await store.delete_event(change, edit.old)
        elif edit.new:
            event_id = await store.insert_event(change, edit.new)
        change.basis = [card_basis(edit)]
        await change.tell_group(edit.told_as, edit.line, edit.old.topic if edit.old else 0)
        return change.done(edit.output_for(event_id), edit.receipt, outside=edit.outside)


def card_basis(edit: Edit[Output]) -> str:
    """A digest of what a card rests on. One for a single occurrence still holds after a change to another."""
    event = edit.old
    if not event:
        return ""
    if not edit.key:
        return digest_of({"ical": event.ical})
    own = [entry.to_json() for entry in event.outline.fixed if entry.key == edit.key]
    return digest_of({"series": event.outline.series, "own": own})
