"""The buttons of /reminders and of a reminder that has rung."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from babel.units import format_unit

from tools.kit.buttons import ButtonData
from tools.kit.context import Context
from tools.kit.language import _
from tools.kit.messages import Button
from tools.kit.times import locale_for

from .entry import Entry

EVENING = time(19)
SHIFTS = [(-1, "hour"), (15, "minute"), (1, "hour"), (1, "day"), (1, "week")]


@dataclass(frozen=True)
class TurnPage(ButtonData):
    action = "reminders"
    start: int


@dataclass(frozen=True)
class Cancel(ButtonData):
    action = "cancel"
    entry_id: int


@dataclass(frozen=True)
class OfferMoves(ButtonData):
    action = "move"
    entry_id: int


@dataclass(frozen=True)
class MoveTo(ButtonData):
    """Names an instant and not a shift, so that a double tap moves the ring once."""

    action = "moveto"
    entry_id: int
    due: int
    shown_due: int | None = None  # When the entry was due as the button was made. Old buttons lack it.


@dataclass(frozen=True)
class Snooze(ButtonData):
    action = "snooze"
    entry_id: int
    minutes: int


@dataclass(frozen=True)
class Done(ButtonData):
    action = "done"
    entry_id: int


@dataclass(frozen=True)
class DoneInList(ButtonData):
    action = "did"
    entry_id: int


@dataclass(frozen=True)
class SnoozeUntil(ButtonData):
    action = "later"
    entry_id: int
    until: Literal["evening", "tomorrow"]


@dataclass(frozen=True)
class Skip(ButtonData):
    action = "skip"
    entry_id: int
    shown_due: int  # So that a double tap skips one ring.


def listing_buttons(entry: Entry, number: int) -> list[Button]:
    buttons = []
    if entry.has_rung:
        buttons.append(DoneInList(entry.id).button(f"{_('Done')} {number}"))
    if entry.data.repeat:
        buttons.append(Skip(entry.id, round(entry.due_time)).button(f"{_('Skip')} {number}"))
    if entry.due:
        buttons.append(OfferMoves(entry.id).button(f"{_('Move')} {number}"))
    buttons.append(Cancel(entry.id).button(f"{_('Cancel')} {number}"))
    return buttons


def move_buttons(ctx: Context, entry: Entry) -> list[Button]:
    """A button for each of SHIFTS that leads to a time still to come."""
    due = ctx.now if entry.has_rung else datetime.fromtimestamp(entry.due_time, UTC)
    shown_due = None if entry.has_rung else round(entry.due_time)
    local_zone = ctx.user.zone or UTC
    buttons = []
    for count, unit in SHIFTS:
        clock = UTC if unit in ("minute", "hour") else local_zone  # A day later is the same time of day.
        moved = due.astimezone(clock) + timedelta(**{f"{unit}s": count})
        if moved > ctx.now:
            sign = "+" if count > 0 else ""
            data = MoveTo(entry.id, round(moved.timestamp()), shown_due)
            buttons.append(data.button(sign + _duration(count, unit, ctx.user.zone)))
    return buttons


def ring_buttons(ring_id: int, zone: ZoneInfo | None, now: float) -> list[list[Button]]:
    soon = [
        Done(ring_id).button(_("Done")),
        Snooze(ring_id, 10).button(f"{_('Snooze')} {_duration(10, 'minute', zone)}"),
        Snooze(ring_id, 60).button(f"{_('Snooze')} {_duration(1, 'hour', zone)}"),
    ]
    later = [SnoozeUntil(ring_id, "tomorrow").button(_("Tomorrow"))]
    if zone and datetime.fromtimestamp(now, zone).time() < EVENING:
        later.insert(0, SnoozeUntil(ring_id, "evening").button(_("This evening")))
    return [soon, later]


def _duration(count: int, unit: str, zone: ZoneInfo | None) -> str:
    return format_unit(count, f"duration-{unit}", "short", locale=locale_for(zone))
