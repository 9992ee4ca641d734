"""Deriving an event's outline and its other columns from the VEVENTs of its UID."""

from datetime import datetime

from icalendar import Component
from recurring_ical_events import EventAdapter

from tools.calendar.dates import DAY_SECONDS
from tools.calendar.rows import Entry, Outline, ParsedEvent
from tools.kit.errors import ToolError

from .series import FOR_EVER, TOO_OFTEN, last_start, only_month
from .vevents import (
    LISTED_CHARACTERS,
    TEXT_LINES,
    EscapedText,
    dump,
    entry_of,
    exception_key,
    instant_of,
    is_cancelled,
    is_exception,
    key_of,
    master_of,
    text_of,
    values_of,
)

LISTED_LINES = ("DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "RECURRENCE-ID", "STATUS", "TRANSP")
LONGEST_SERIES_CHARACTERS = 100_000


def build_event(events: list[Component]) -> ParsedEvent:
    master = master_of(events)
    deleted = {key_of(moment, master) for moment in EventAdapter(master).exdates}
    repeating, single = _split_repeating(events, master)
    fixed = [entry_of(event, master) for event in single if not is_cancelled(event)]
    fixed = [entry for entry in fixed if entry.key not in deleted]
    replaced = {exception_key(event, master) for event in single if is_exception(event)}
    entries = fixed + [entry_of(event, master) for event in repeating]
    bounds = _edges(entries)
    outline = Outline(fixed)
    month = None
    if repeating:
        bounds += _series_bounds(master, is_shifted=len(repeating) > 1)
        rule = min(EventAdapter(master).rrules, default="")
        outline = Outline(fixed, _bare_series(repeating), sorted(deleted | replaced), rule)
        if len(events) == 1:
            month = only_month(master)
    leads = [seconds for entry in entries for seconds in entry.alerts]
    return ParsedEvent(
        uid=str(master["UID"]),
        ical=dump(events),
        outline=outline,
        # A day more on each side, since dates and floating times are placed in their reader's zone.
        starts=min(bounds, default=0) - DAY_SECONDS,
        ends=max(bounds, default=0) + DAY_SECONDS,
        month=month,
        notice=max(leads, default=None),
    )


def _split_repeating(events: list[Component], master: Component) -> tuple[list[Component], list[Component]]:
    """Part the VEVENTs that give many occurrences from those that give one."""
    has_repeat = "RRULE" in master or "RDATE" in master
    if is_exception(master) or not has_repeat:
        return [], events
    repeating = []
    single = []
    for event in events:
        if event is master or EventAdapter(event).this_and_future:
            repeating.append(event)
        else:
            single.append(event)
    return repeating, single


def _edges(entries: list[Entry]) -> list[float]:
    edges = []
    for entry in entries:
        edges.append(instant_of(datetime.fromisoformat(entry.start)))
        edges.append(instant_of(datetime.fromisoformat(entry.end)))
    return edges


def _series_bounds(master: Component, *, is_shifted: bool) -> list[float]:
    """Instants that enclose a series' later occurrences. One shifted for "this and future" is given no end."""
    series = EventAdapter(master)
    starts = [instant_of(added[0] if isinstance(added, tuple) else added) for added in series.rdates]
    starts += [last_start(rule, series) for rule in values_of(master, "RRULE")]
    if is_shifted:
        return [*starts, FOR_EVER]
    return [*starts, max(starts) + series.duration.total_seconds()]


def _bare_series(events: list[Component]) -> str:
    text = dump(_bare_copy(event) for event in events)
    if len(text) > LONGEST_SERIES_CHARACTERS:
        raise ToolError(TOO_OFTEN)
    return text


def _bare_copy(event: Component) -> Component:
    """Copy a VEVENT with only the lines that listing reads."""
    bare = type(event)({name: event[name] for name in LISTED_LINES if name in event})
    for name in TEXT_LINES.values():
        if name in event:
            bare[name] = EscapedText(text_of(event, name)[:LISTED_CHARACTERS])
    bare.subcomponents = event.subcomponents
    return bare
