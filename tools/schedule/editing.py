"""Changing an entry's text, time or repeat, and moving one ring of a series."""

from dataclasses import replace
from datetime import UTC, datetime

from tools.kit.changes import Change
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.phrases import Reading
from tools.kit.repeats import join_parts, parse_rule
from tools.kit.results import ToolResult
from tools.kit.rewording import Rewording, made_by_others
from tools.kit.times import show

from . import api, display, store
from .display import ShownEntry
from .entry import OPEN, RANG, REMINDER, Entry, Repeat
from .kinds import kind_named, require_may_change
from .ringing import next_attention
from .timing import Timing, check_pace, timing_of


async def edit(
    change: Change, entry: Entry, *, text: str, start: Reading | None, rule: str, next_only: bool
) -> ToolResult[ShownEntry]:
    """Change what is given, and leave the rest of the entry as it is."""
    ctx = change.ctx
    refusal = kind_named(ctx, entry.kind).change_refusal
    if refusal:
        raise ToolError(refusal)
    if entry.has_rung and not start:
        raise ToolError("That one has rung, so give it a new time.")
    if text:
        text = api.checked_text(text)
    if start:
        stays_one_ring = entry.data.series is not None and not rule and not start.rule
        if next_only or stays_one_ring:
            return await move_ring(change, entry, timing_of(ctx, start).due, text)
    edited = _reworded(ctx, entry, text)
    if start or rule:
        timing = _new_timing(ctx, entry, start, rule)
        if kind_named(ctx, entry.kind).limits_pace:
            check_pace(timing)
        edited = replace(edited, due=timing.due, data=replace(entry.data, repeat=timing.repeat, series=None))
    return await display.confirm(change, await _save(change, edited))


async def set_nagging(change: Change, entry: Entry, minutes: int) -> Entry:
    """Return a reminder with another interval for asking again. Its rings that are open take that at once."""
    if entry.kind != REMINDER and not entry.has_rung:
        raise ToolError("Only a reminder can ask again.")
    for ring in await store.open_rings_of(change.tx, entry):
        await store.save(change, await set_nagging(change, ring, minutes))
    entry = replace(entry, data=replace(entry.data, nag_minutes=minutes))
    if entry.kind == OPEN:
        return replace(entry, due=next_attention(entry, change.ctx.now.timestamp()))
    return entry


async def move_ring(change: Change, entry: Entry, due: float, text: str = "") -> ToolResult[ShownEntry]:
    """Move the next ring, and leave the rest of a series where it is. Where the series rings anyway, it rings once."""
    moved = replace(_reworded(change.ctx, entry, text), due=due)
    repeat = entry.data.repeat
    if not repeat:
        return await _move_single_ring(change, moved)
    following = repeat.first_ring_after(entry.due_by_rule)
    if not following or due // 60 < following // 60:
        data = replace(entry.data, repeat=replace(repeat, replaces=entry.due_by_rule))
        return await display.confirm(change, await _save(change, replace(moved, data=data)))
    # Past the ring after it, it has to become an entry of its own. A second tap finds that it is one already.
    ring = await store.find_ring(change.tx, moved, due)
    if not ring:
        data = replace(entry.data, repeat=replace(repeat, replaces=None))
        series = await _save(change, replace(entry, due=following, data=data))
        if _rings_anyway(series, moved):
            return await _confirm_merged(change, series, due)
        ring = await store.insert_entry(change, api.ring_of(moved))
    return await display.confirm(change, ring)


async def _move_single_ring(change: Change, moved: Entry) -> ToolResult[ShownEntry]:
    """Store an entry that does not repeat at its new time, unless the series that it came from rings then."""
    series = await store.find_series(change.ctx, change.tx, moved)
    if not series or not _rings_anyway(series, moved):
        return await display.confirm(change, await _save(change, moved))
    if moved.kind != RANG:
        await store.remove(change, moved)
    return await _confirm_merged(change, series, moved.due_time)


def _rings_anyway(series: Entry, ring: Entry) -> bool:
    """Whether the series has a ring with the same words within a minute of this one."""
    repeat = series.data.repeat
    if not repeat or series.text != ring.text:
        return False
    nearest = repeat.first_ring_after(max(ring.due_time - 60, series.due_by_rule))
    return any(due and abs(due - ring.due_time) < 60 for due in (series.due, nearest))


async def _confirm_merged(change: Change, series: Entry, due: float) -> ToolResult[ShownEntry]:
    ctx = change.ctx
    remark = _("It rings at {time} anyway, so it will ring once.", time=show(due, ctx.user.zone))
    confirmed = await display.confirm(change, series)
    confirmed.output["note"] = remark
    return change.done(confirmed.output, f"{change.receipt}\n{remark}", outside=confirmed.outside)


def _reworded(ctx: Context, entry: Entry, text: str) -> Entry:
    """The entry with a new text, if one is given."""
    if not text:
        return entry
    added = made_by_others(entry, [Rewording(ctx.user.id, "text", entry.text, text)])
    return replace(entry, text=text, rewordings=(*entry.rewordings, *added), outside=ctx.writes_outside_text)


async def _save(change: Change, entry: Entry) -> Entry:
    """Store a changed entry. One that had rung becomes a reminder again."""
    require_may_change(change.ctx, entry)
    if entry.has_rung:
        entry = replace(entry, kind=REMINDER, data=replace(entry.data, was=None, ring=None), rang_at=None)
    return await store.save(change, entry)


def _new_timing(ctx: Context, entry: Entry, start: Reading | None, rule: str) -> Timing:
    """The timing for a new start, a new rule or both. With only a new start, a series keeps its repeat."""
    if not start:
        return timing_of(ctx, Reading(datetime.fromtimestamp(entry.due_time, UTC)), rule)
    repeat = entry.data.repeat
    if rule or start.rule or not repeat:
        return timing_of(ctx, start, rule)
    timing = timing_of(ctx, start, _rule_for_new_start(repeat, entry.due_by_rule))
    if timing.due > start.start.timestamp() > ctx.now.timestamp():
        hint = "Give a new repeat too, or next_only."
        raise ToolError(N_("That day is not part of the repeat. Name the new repeat in full."), hint=hint)
    return timing


def _rule_for_new_start(repeat: Repeat, next_ring: float) -> str:
    """The rule without its old time of day, and without the rings that are over."""
    parts = parse_rule(repeat.rule)
    if "COUNT" in parts:
        later_rings = list(repeat.rings_after(next_ring))
        parts["COUNT"] = str(1 + len(later_rings))
    for name in ("BYHOUR", "BYMINUTE"):
        if name in parts and "," not in parts[name]:
            del parts[name]
    return join_parts(parts)
