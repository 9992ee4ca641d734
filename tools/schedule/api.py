"""What every subject uses to add, list, remove and ring its entries on the schedule."""

from dataclasses import replace

from memory.json_types import JsonObject
from memory.store.database import Database, Reader, Transaction
from tools.kit.changes import ADDED_BY, Change
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.results import ToolResult

from . import display, store
from .display import ShownEntry
from .entry import Addressee, Entry, EntryData, FormerState
from .kinds import RAN, Firing, kind_named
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
    addressee: Addressee | None = None,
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
    data = EntryData(repeat, addressee or Addressee(), details=details or {})
    entry = await store.insert(change, kind, checked_text(text), due, data, recipient)
    return await display.confirm(change, entry, ADDED_BY)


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
    return await store.list_untimed(db, kind)


async def take_untimed(tx: Transaction, entry: Entry) -> Entry | None:
    """Delete such an entry in order to ring it, and return it as it is now. None if it is gone or paused."""
    return await store.take_untimed(tx, entry)


async def advance(firing: Firing, kind_when_over: str = RAN) -> str:
    """Move an entry that is due past all the rings that it missed, and return the name of its series for the outbox.

    An entry with no further ring is retired, and the name is empty.
    """
    entry = firing.entry
    repeat = entry.data.repeat
    if repeat:
        due = repeat.first_ring_after(max(firing.now, entry.due_by_rule))
        if due:
            data = replace(entry.data, repeat=replace(repeat, replaces=None))
            await store.save_state(firing.tx, replace(entry, due=due, data=data, rang_at=firing.now))
            return f"schedule:{entry.id}"
    await _retire(firing, kind_when_over)
    return ""


async def _retire(firing: Firing, kind: str) -> None:
    """Keep an entry that is over for a while: for Snooze, and in case the clock that ended it was wrong."""
    entry = firing.entry
    was = FormerState(entry.kind, entry.due, replace(entry.data, was=None))
    data = replace(entry.data, repeat=None, was=was)
    retired = replace(entry, kind=kind, due=firing.now + KEPT_SECONDS, data=data, rang_at=firing.now)
    await store.save_state(firing.tx, retired)
