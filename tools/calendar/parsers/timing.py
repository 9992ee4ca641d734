"""Changing when VEVENTs happen: the start and end of one, and the times and the rule of a series."""

from datetime import UTC, date, datetime, timedelta

from icalendar import Component, vDDDTypes, vRecur
from recurring_ical_events import EventAdapter

from tools.calendar.dates import DAY, LAST_YEAR
from tools.calendar.wishes import KEEP, Wishes
from tools.kit.errors import ToolError
from tools.kit.repeats import check_rule, next_occurrence

from .vevents import as_aware, as_datetime, key_of, master_of, time_of, values_of

HOUR = timedelta(hours=1)


def start_of_key(key: str, master: Component) -> date:
    """The start that a series gives the occurrence with this key."""
    if "T" not in key:
        return date.fromisoformat(key)
    series_zone = as_datetime(time_of(master)).tzinfo
    return datetime.fromisoformat(key).replace(tzinfo=series_zone)


def on_series_clock(moment: date, master: Component) -> date:
    """A moment in the series' zone, or as a date if the series is for all day."""
    return start_of_key(key_of(moment, master), master)


def wished_span(wishes: Wishes, old_start: date | None, length: timedelta) -> tuple[date, date]:
    """The new start and end. What is not given follows from the old start and length."""
    start = old_start if wishes.start is KEEP else wishes.start
    assert start  # A new event is always given one.
    end = wishes.end
    if end is KEEP:
        if type(start) is not type(old_start):
            length = HOUR if isinstance(start, datetime) else DAY
        return start, _end_after(start, length)
    if type(start) is not type(end):
        raise ToolError("Give start and end both as dates, or both with times.")
    if isinstance(start, datetime) and not start.tzinfo:
        start = start.replace(tzinfo=as_datetime(end).tzinfo)
    if _in_utc(end) < _in_utc(start):
        raise ToolError("The end must come after the start.")
    if isinstance(start, datetime):
        return start, end
    return start, max(end, start + DAY)


def set_span(event: Component, start: date, end: date) -> None:
    event.pop("DURATION", None)
    for name, edge in (("DTSTART", start), ("DTEND", end)):
        if as_datetime(edge).fold:  # A local time cannot name a doubled hour.
            edge = _in_utc(edge)
        event[name] = vDDDTypes(edge)


def move_series(events: list[Component], master: Component, start: date, length: timedelta) -> None:
    """Give a series a new start, and take its exceptions and its end along."""
    old_master = master.copy()
    old = EventAdapter(old_master)
    old_start = as_datetime(old.start)
    shift = as_datetime(start).replace(tzinfo=None) - old_start.replace(tzinfo=None)
    set_span(master, start, start + length)

    def moved(moment: date) -> date:
        key = key_of(moment, old_master)
        local = datetime.fromisoformat(key)
        if "T" not in key:
            local = datetime.combine(local, old_start.time())
        return on_series_clock(local + shift, master)

    for name, moments in (("EXDATE", old.exdates), ("RDATE", old.rdates)):
        master.pop(name, None)
        for moment in moments:
            master.add(name, moved(moment[0] if isinstance(moment, tuple) else moment))
    for rule in values_of(master, "RRULE"):
        if "UNTIL" in rule and rule["UNTIL"][0].year < LAST_YEAR:
            rule["UNTIL"] = [_in_utc(moved(rule["UNTIL"][0]))]
    for event in events:
        if event is master:
            continue
        old_slot = time_of(event, "RECURRENCE-ID")
        slot = moved(old_slot)
        only_reworded = time_of(event) == old_slot and EventAdapter(event).duration == old.duration
        if only_reworded:
            set_span(event, slot, slot + length)
        parameters = {}
        if EventAdapter(event).this_and_future:
            parameters["RANGE"] = "THISANDFUTURE"
        event["RECURRENCE-ID"] = vDDDTypes(slot, params=parameters)


def set_repeat(events: list[Component], repeat: str | None) -> None:
    """Give a series a new rule, or none. The exceptions to occurrences that a new rule does not give are dropped."""
    master = master_of(events)
    master.pop("RRULE", None)
    master.pop("RDATE", None)
    if not repeat:
        master.pop("EXDATE", None)
        return
    span = EventAdapter(master)
    start = as_aware(span.start)
    checked = check_rule(repeat, start)
    rule = vRecur.from_ical(checked)
    master["RRULE"] = rule
    if "UNTIL" in rule:
        rule["UNTIL"] = [_in_utc(on_series_clock(rule["UNTIL"][0], master))]
    # The format counts the start as an occurrence, so it has to be one that the rule gives.
    first_due = next_occurrence(checked, start, start.timestamp() - 1)
    if first_due and first_due != start.timestamp():
        first = on_series_clock(datetime.fromtimestamp(first_due, start.tzinfo), master)
        set_span(master, first, first + span.duration)

    def is_given_by_rule(exception: Component) -> bool:
        slot = on_series_clock(time_of(exception, "RECURRENCE-ID"), master)
        instant = as_datetime(slot).replace(tzinfo=start.tzinfo).timestamp()
        return next_occurrence(checked, start, instant - 1) == instant

    events[:] = [event for event in events if event is master or is_given_by_rule(event)]


def _end_after(start: date, length: timedelta) -> date:
    if isinstance(start, datetime) and start.tzinfo:  # An hour stays an hour when the clocks change.
        return (start.astimezone(UTC) + length).astimezone(start.tzinfo)
    return start + length


def _in_utc(moment: date) -> date:
    """Convert a time that has a zone. A date or a floating time stays as it is."""
    if isinstance(moment, datetime) and moment.tzinfo:
        return moment.astimezone(UTC)
    return moment
