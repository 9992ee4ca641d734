"""Leaving out one ring of a series."""

from dataclasses import replace
from datetime import date, datetime
from zoneinfo import ZoneInfo

from tools.kit.changes import CHANGED_BY, Change
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.results import ToolResult
from tools.kit.times import moment, show, zone_of

from . import display, store
from .display import ShownEntry
from .entry import OPEN, Entry, Repeat
from .kinds import require_may_change
from .ringing import closed

MOST_SKIPPED = 100


async def skip(change: Change, entry: Entry, when: str = "") -> ToolResult[ShownEntry]:
    """Skip a series' next ring, or the one on the day or at the time of `when`. An open ring is closed."""
    ctx = change.ctx
    require_may_change(ctx, entry)
    repeat = entry.data.repeat
    if entry.kind == OPEN and entry.data.ring:
        skipped_at = entry.data.ring.at
        saved = await store.save(change, closed(entry, ctx.now.timestamp()))
    elif not repeat:
        raise ToolError(N_("That does not repeat, so there is no ring to skip. Cancel it instead."))
    else:
        skipped_at = _ring_meant(change, entry, repeat, when) if when else entry.due_time
        if skipped_at == entry.due_time:
            saved = await without_next_ring(change, entry)
        else:
            saved = await _without_later_ring(change, entry, repeat, skipped_at)
    line = "⏭ " + _("Skipped: {item}, {time}", item=entry.text, time=show(skipped_at, ctx.user.zone))
    await change.tell_group(CHANGED_BY, line, entry.topic)
    if saved.data.repeat:
        line += f"\n{display.for_user(ctx, saved)}"
    return change.done(display.for_model(ctx, saved), line, outside=ctx.is_outside(entry))


async def without_next_ring(change: Change, series: Entry) -> Entry:
    """Move a series on to the ring after its next. If there is none, it is removed, and returned with no time."""
    repeat = series.data.repeat
    assert repeat
    due = repeat.first_ring_after(series.due_by_rule)
    if not due:
        await store.remove(change, series)
        return replace(series, due=None, data=replace(series.data, repeat=None))
    data = replace(series.data, repeat=replace(repeat, replaces=None))
    return await store.save(change, replace(series, due=due, data=data))


async def _without_later_ring(change: Change, series: Entry, repeat: Repeat, instant: float) -> Entry:
    still_ahead = [time for time in repeat.skipped if time > repeat.wall_time(series.due_by_rule)]
    if len(still_ahead) >= MOST_SKIPPED:
        raise ToolError(f"At most {MOST_SKIPPED} rings can be skipped ahead. Move the series' start instead.")
    skipping = replace(repeat, skipped=(*still_ahead, repeat.wall_time(instant)))
    return await store.save(change, replace(series, data=replace(series.data, repeat=skipping)))


def _ring_meant(change: Change, series: Entry, repeat: Repeat, when: str) -> float:
    """The series' first ring on a bare date, or its ring at a time."""
    ctx = change.ctx
    zone: ZoneInfo = zone_of(ctx)
    try:
        day = date.fromisoformat(when.strip())
    except ValueError:
        start = moment(ctx, when).timestamp()
        end = start + 60
    else:
        start = datetime.combine(day, datetime.min.time(), zone).timestamp()
        end = datetime.combine(day, datetime.max.time(), zone).timestamp()
    if start <= series.due_time < end:
        return series.due_time
    ring = repeat.first_ring_after(max(start - 1, series.due_by_rule))
    if not ring or ring >= end:
        raise ToolError("The series has no ring then. Give the day of one, or omit when for the next.")
    return ring
