"""Expanding events into their occurrences, and describing those for the user and for the model."""

import asyncio
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from itertools import chain
from typing import NotRequired, TypedDict
from zoneinfo import ZoneInfo

from babel.units import format_unit

from tools.kit.context import Context, User
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.repeats import show_rule
from tools.kit.spaces import tag
from tools.kit.times import iso, locale_for, show, show_day, show_time

from . import store
from .dates import DAY, DAY_SECONDS
from .rows import Entry, Outline, OutlinedEvent

MORNING = time(9)
ALERT_UNITS = {"week": 7 * DAY_SECONDS, "day": DAY_SECONDS, "hour": 3600, "minute": 60}
MOST_OCCURRENCES = 20_000
LONGEST_LABEL_PART = 200
MONTH_MARGIN_DAYS = 3  # A yearly event's month is that of its own zone, and it may last a day.


class EventDetails(TypedDict):
    """An occurrence, as the model gets it."""

    id: str
    title: str
    start: str
    end: str
    who: NotRequired[str]
    space: NotRequired[str]
    place: NotRequired[str]
    notes: NotRequired[str]
    repeat: NotRequired[str]
    alert_minutes: NotRequired[list[float]]


class Occurrence:
    """An entry of an event, placed in its reader's zone."""

    def __init__(self, event: OutlinedEvent, entry: Entry, zone: ZoneInfo | None) -> None:
        self.event = event
        self.entry = entry
        self.zone = zone
        self.start = _instant(entry.start, zone)
        self.end = _instant(entry.end, zone)
        self.all_day = "T" not in entry.start

    def overlaps(self, start: float, end: float) -> bool:
        return self.start < end and (self.end > start or self.start >= start)

    @property
    def label(self) -> str:
        title = _one_line(self.entry.title) or _("(no title)")
        if self.entry.who:
            title = f"{_one_line(self.entry.who)}: {title}"
        place = _one_line(self.entry.place)
        return f"{title} ({place})" if place else title

    def show_times(self) -> str:
        if self.all_day:
            return self._show_days()
        start = show(self.start, self.zone)
        if self.end <= self.start:
            return start
        same_day = iso(self.start, self.zone)[:10] == iso(self.end, self.zone)[:10]
        if same_day:
            return f"{start}–{show_time(self.end, self.zone)}"
        return f"{start} – {show(self.end, self.zone)}"

    def alert_due(self, seconds: float) -> float:
        """When an alert rings. One that is whole days before an all-day event does so in the morning."""
        if not self._rings_in_the_morning(seconds):
            return self.start - seconds
        day = date.fromisoformat(self.entry.start) - timedelta(seconds=seconds)
        return datetime.combine(day, MORNING, self.zone or UTC).timestamp()

    def show_alert(self, seconds: float) -> str:
        """Such as "Alert: 1 week before, at 09:00"."""
        at = show_time(self.alert_due(seconds), self.zone)
        if seconds <= 0:
            return _("Alert: at {time}", time=at)
        unit, length = next(each for each in ALERT_UNITS.items() if seconds % each[1] == 0 or each[0] == "minute")
        lead = format_unit(int(seconds // length), f"duration-{unit}", "long", locale=locale_for(self.zone))
        if self._rings_in_the_morning(seconds):
            return _("Alert: {lead} before, at {time}", lead=lead, time=at)
        return _("Alert: {lead} before", lead=lead)

    def receipt_line(self) -> str:
        """The label and the times, and the rule if this stands for a whole series."""
        line = f"{self.label}, {self.show_times()}"
        rule = self.event.outline.rule
        if rule and not self.entry.key:
            until_noon = re.sub(r"UNTIL=\d{8}\b", r"\g<0>T120000Z", rule)
            line += ", 🔁 " + show_rule(until_noon, self.zone)
        return line + tag(self.event.group)

    def for_model(self, longest_notes: int | None = None) -> EventDetails:
        entry = self.entry
        details: EventDetails = {
            "id": f"{self.event.id}@{entry.key}" if entry.key else str(self.event.id),
            "title": entry.title,
            "start": entry.start if self.all_day else iso(self.start, self.zone),
            "end": entry.end if self.all_day else iso(self.end, self.zone),
        }
        if entry.who:
            details["who"] = entry.who
        if self.event.group:
            details["space"] = self.event.group
        if entry.place:
            details["place"] = entry.place
        notes = entry.notes[:longest_notes]
        if notes:
            details["notes"] = notes
        if self.event.outline.rule:
            details["repeat"] = self.event.outline.rule
        if entry.alerts:
            details["alert_minutes"] = [seconds // 60 for seconds in entry.alerts]
        return details

    def _rings_in_the_morning(self, seconds: float) -> bool:
        return self.all_day and seconds % DAY_SECONDS == 0

    def _show_days(self) -> str:
        first = date.fromisoformat(self.entry.start)
        last = date.fromisoformat(self.entry.end) - DAY
        if last <= first:
            return show_day(first, self.zone)
        return f"{show_day(first, self.zone)} – {show_day(last, self.zone)}"


async def occurrences_between(ctx: Context, start: float, end: float) -> list[Occurrence]:
    events = await store.events_between(ctx, start, end, _months_around(start, end))
    return await asyncio.to_thread(expand, events, start, end, ctx.user.zone)


async def private_occurrences(ctx: Context, member: User, start: float, end: float) -> list[Occurrence]:
    """Those of a member's own calendar, without their groups'. Only their times may leave this."""
    events = await store.private_events_between(ctx.db, member.id, start, end, _months_around(start, end))
    return await asyncio.to_thread(expand, events, start, end, member.zone)


def expand(events: Iterable[OutlinedEvent], start: float, end: float, zone: ZoneInfo | None) -> list[Occurrence]:
    """List the events' occurrences between two instants, in order. Call this in a thread.

    An event that was both imported and subscribed to comes once.
    """
    found = {}
    for event in events:
        for entry in _entries_near(event.outline, start, end, zone):
            occurrence = Occurrence(event, entry, zone)
            if occurrence.overlaps(start, end):
                found[occurrence.start, entry.title, event.uid, entry.key] = occurrence
            if len(found) > MOST_OCCURRENCES:
                raise ToolError(N_("There are too many events in that time."), hint="Ask for a shorter range.")
    return [found[key] for key in sorted(found)]


def _entries_near(outline: Outline, start: float, end: float, zone: ZoneInfo | None) -> Iterable[Entry]:
    """All the fixed entries, and those that the series gives between two instants."""
    if not outline.series:
        return outline.fixed
    from .parsers.series import repeated_entries  # Only a series needs icalendar.

    first = datetime.fromtimestamp(start, zone or UTC)
    last = datetime.fromtimestamp(end, zone or UTC)
    return chain(outline.fixed, repeated_entries(outline, first, last))


def _months_around(start: float, end: float) -> set[int]:
    first = datetime.fromtimestamp(start, UTC)
    days = min(int((end - start) / DAY_SECONDS), 366)
    return {(first + number * DAY).month for number in range(-MONTH_MARGIN_DAYS, days + MONTH_MARGIN_DAYS)}


def _instant(text: str, zone: ZoneInfo | None) -> float:
    """Read an entry's start or end. A date or a floating time is placed in the zone."""
    moment = datetime.fromisoformat(text)
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=zone or UTC)
    return moment.timestamp()


def _one_line(text: str) -> str:
    return " ".join(text.split())[:LONGEST_LABEL_PART]
