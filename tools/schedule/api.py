"""What every subject uses to add, list, remove and ring its entries on the schedule."""

from dataclasses import replace

from memory.json_types import JsonObject
from memory.store.database import Database, Reader, Transaction
from tools.kit.changes import ADDED_BY, CHANGED_BY, Change
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.results import ToolResult

from . import display, queue_store, store
from .display import ShownEntry
from .entry import RAN, Entry, EntryData, FormerState
from .kinds import Firing, kind_named
from .timing import Timing

LONGEST_TEXT = 1000
KEPT_SECONDS = 14 * 86400  # How long an entry that is over is kept.


def checked_text(text: str) -> str:
    stripped = text.strip()
    if not 0 < len(stripped) <= LONGEST_TEXT:
        raise ToolError(N_("That needs a text of 1 to {count} characters."), count=LONGEST_TEXT)
    return stripped


async def add(
    change: Change,
    kind: str,
    text: str,
    timing: Timing | None = None,
    *,
    data: EntryData | None = None,
    recipient: int | None = None,
    details: JsonObject | None = None,
) -> ToolResult[ShownEntry]:
    """Add an entry to the schedule of the context's space, and give the change its result and receipt.

    An entry with no `timing` never falls due: its subject ends it with `take_untimed`.
    """
    ctx = change.ctx
    ctx.refuse_if_scheduled()
    limit = kind_named(ctx, kind).limit
    if await store.count_own(ctx, change.tx, kind) >= limit:
        raise ToolError(N_("You have reached the limit of {count}. Cancel some in /reminders."), count=limit)
    due = timing.due if timing else None
    repeat = timing.repeat if timing else None
    data = replace(data or EntryData(), repeat=repeat, details=details or {})
    entry = await store.insert(change, kind, checked_text(text), due, data, recipient)
    return await display.confirm(change, entry, CHANGED_BY if change.stakes.overwritten else ADDED_BY)


async def find(ctx: Context, reader: Reader, entry_id: int) -> Entry:
    """Find and lock an entry of this chat that is listed or has just rung. Raises a ToolError if there is none."""
    entry = await store.find(ctx, reader, entry_id)
    if not entry:
        raise ToolError(N_("That is no longer scheduled."), hint="Call list_reminders for the ids.")
    return entry


async def list_entries(ctx: Context, reader: Reader, kind: str, *, due_before: float | None = None) -> list[Entry]:
    """This chat's entries of one kind, the soonest first."""
    return await store.list_of_kind(ctx, reader, kind, due_before)


async def remove(change: Change, *entries: Entry) -> None:
    await store.remove(change, *entries)


def cancel_receipt(ctx: Context, entry: Entry) -> str:
    return "🗑 " + _("Cancel: {item}", item=display.for_user(ctx, entry))


async def list_untimed(db: Database, kind: str) -> list[Entry]:
    """Every chat's entries of one kind that have no due time and are not paused."""
    return await queue_store.list_untimed(db, kind)


async def take_untimed(tx: Transaction, entry: Entry) -> Entry | None:
    """Delete such an entry in order to ring it, and return it as it is now. None if it is gone or paused."""
    return await queue_store.take_untimed(tx, entry)


async def advance(firing: Firing) -> str:
    """Move an entry that is due on, as `move_on` does, or retire it if it has no further ring."""
    series = await move_on(firing)
    if not series:
        await store.save_state(firing.tx, retired(firing.entry, RAN, firing.now))
    return series


async def move_on(firing: Firing) -> str:
    """Move an entry that is due past all the rings that it missed, and return the name of its series for the outbox.

    An entry with no further ring is left as it is, and the name is empty.
    """
    entry = firing.entry
    repeat = entry.data.repeat
    due = repeat.first_ring_after(max(firing.now, entry.due_by_rule)) if repeat else None
    if not repeat or not due:
        return ""
    data = replace(entry.data, repeat=replace(repeat, replaces=None))
    await store.save_state(firing.tx, replace(entry, due=due, data=data, rang_at=firing.now))
    return f"schedule:{entry.id}"


def retired(entry: Entry, kind: str, now: float) -> Entry:
    """An entry that is over, as it is kept for a while: for Snooze, and in case the clock that ended it was wrong."""
    was = FormerState(entry.kind, entry.due, replace(entry.data, was=None))
    data = replace(entry.data, repeat=None, was=was)
    return replace(entry, kind=kind, due=now + KEPT_SECONDS, data=data, rang_at=now)


def ring_of(series: Entry) -> Entry:
    """A series' next ring as an entry of its own, which is still to be stored."""
    return replace(series, data=replace(series.data, repeat=None, was=None, series=series.id), rang_at=None)
