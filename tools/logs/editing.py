"""Adding, correcting and removing a log's entries."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from typing import NotRequired, TypedDict

from tools.kit.changes import CHANGED, REMOVED_BY, Change
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.phrases.patterns import WEEKDAY
from tools.kit.results import ToolResult
from tools.kit.spaces import meant_by_name
from tools.kit.times import iso, moment, period

from . import store
from .display import figures_beside, line_of
from .store import Log, LogEntry

MOST_ENTRIES = 100_000  # for each user
MOST_UNDONE = 2000  # Undo's record holds every deleted entry, and is read whole.
LONGEST_NAME = 30
LONGEST_UNIT = 20
LONGEST_NOTE = 1000
LARGEST_VALUE = 1e15
YEARS = range(1900, 2200)
ADDED = "📒"
CORRECTED = "✏️"


class Logged(TypedDict):
    id: int
    log: str
    at: str
    shown: list[str]
    space: NotRequired[str]


def log_to_write(ctx: Context, seen: Sequence[Log], name: str) -> Log:
    """The chat's own log of this name, a group's that the user has written to, or else a new one."""
    if not 0 < len(name) <= LONGEST_NAME or not any(map(str.isalpha, name)):
        raise ToolError(N_("Give the log a name of up to {count} characters."), count=LONGEST_NAME)
    writable = [log for log in seen if log.name == name and (log.space == ctx.space or ctx.user.id in log.writers)]
    return meant_by_name(ctx, name, writable) or Log(ctx.space, name)


def read_when(ctx: Context, when: str) -> float:
    """Read when something happened. A day alone is its noon, or now if it is today, and "Monday" is the last one."""
    days = period(ctx, when)
    today = ctx.now.astimezone(ctx.user.zone or UTC).date()
    if not days or days.days > 1:
        read = moment(ctx, when)
    else:
        day = days.first
        if day > today and re.fullmatch(f"(?:on )?{WEEKDAY}", when.strip().lower()):
            day -= timedelta(weeks=1)
        read = ctx.now if day == today else datetime.combine(day, time(12), ctx.user.zone or UTC)
    if read.year not in YEARS:
        raise ToolError(N_("The year {year} is too far from now."), year=read.year)
    return read.timestamp()


async def add(
    change: Change, log: Log, at: float, value: float | None, unit: str, note: str, mark: str = ADDED
) -> ToolResult[Logged]:
    """Add an entry. With no unit, it has the log's usual one."""
    ctx = change.ctx
    _check(value, unit, note)
    if await store.count_by(change.tx, ctx.user.id) >= MOST_ENTRIES:
        raise ToolError(N_("Your logs can hold up to {count} entries."), count=MOST_ENTRIES)
    if not unit and value is not None:
        unit = await _usual_unit(change, log)
    return await _confirm(change, await store.add(change, log, at, value, unit, note), mark)


async def correct(change: Change, old: LogEntry, new: LogEntry) -> ToolResult[Logged]:
    _check(new.value, new.unit, new.note)
    return await _confirm(change, await store.correct(change, old, new), CORRECTED)


async def remove(change: Change, entry: LogEntry) -> ToolResult[Logged]:
    await store.remove(change, entry)
    return await _confirm(change, entry, "🗑")


async def delete_log(change: Change, log: Log, shown_count: int) -> None:
    """Remove all of a log's entries, unless it has more or fewer than the user was told."""
    if await store.count_in(change.ctx, change.tx, log) != shown_count:
        raise ToolError(CHANGED)
    await store.remove_all(change, log, can_undo=shown_count <= MOST_UNDONE)
    deleted = _("The log “{name}”. Entries: {count}", name=log.name, count=shown_count)
    await change.tell_group(REMOVED_BY, deleted)
    change.done(None, f"🗑 {deleted}", outside=log.outside)


async def require_entry(change: Change, entry_id: int) -> LogEntry:
    entry = await store.find_entry(change.ctx, change.tx, entry_id)
    if not entry:
        raise ToolError(N_("That entry is no longer in its log."), hint="Select rowid with query_table for the ids.")
    return entry


async def _usual_unit(change: Change, log: Log) -> str:
    """The unit that most of the last entries have, so that one coffee abroad does not change the currency."""
    latest = await store.latest_entries(change.ctx, change.tx, log, 9)
    units = [entry.unit for entry in latest if entry.value is not None]
    return max(reversed(units), key=units.count, default="")


async def _confirm(change: Change, entry: LogEntry, mark: str) -> ToolResult[Logged]:
    ctx = change.ctx
    figures = await figures_beside(ctx, change.tx, entry)
    logged = Logged(id=entry.id, log=entry.log, at=iso(entry.at // 60 * 60, ctx.user.zone), shown=figures)
    if ctx.title_of(entry.space):
        logged["space"] = ctx.title_of(entry.space)
    receipt = "\n".join([f"{mark} {line_of(ctx, entry)}", *figures])
    # The model is not given the note, but a command's receipt goes into the history.
    return change.done(logged, receipt, outside=ctx.is_outside(entry) and not ctx.step)


def _check(value: float | None, unit: str, note: str) -> None:
    if value is None and not note:
        raise ToolError("Give a value, a note or both.")
    if len(unit) > LONGEST_UNIT or len(note) > LONGEST_NOTE or abs(value or 0) >= LARGEST_VALUE:
        problem = N_("An entry can have a value of up to 15 digits, and a note of up to {count} characters.")
        raise ToolError(problem, count=LONGEST_NOTE)
