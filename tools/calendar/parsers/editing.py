"""Making and changing the VEVENTs of one UID. This loads icalendar, so import it in a thread."""

import re
from datetime import UTC, date, datetime, timedelta
from typing import Any

from icalendar import Alarm, Component, Event, vDDDTypes, vRecur
from recurring_ical_events import EventAdapter

from tools.calendar.occurrences import LAST_YEAR
from tools.kit.errors import ToolError
from tools.kit.repeats import check_rule, next_occurrence
from tools.kit.rewording import Rewording, reversed_text

from .series import (
    DAY,
    TEXTS,
    Entry,
    clock,
    entry_of,
    every,
    key_of,
    master_of,
    parse,
    repeated,
    row_of,
    text_of,
    time_of,
)

Wishes = dict[str, Any]  # What to set: any of title, place, notes, start, end, repeat and alert. None clears one.
Revision = tuple[dict[str, Any], Entry]  # The row's new columns, and the occurrence or series that was meant.
HOUR = timedelta(hours=1)
LAST_CALL = "X-SCRUBJAY-CALL"
NO_OCCURRENCE = "That series has no such occurrence. Call list_calendar_events for the ids."


def create(uid: str, wishes: Wishes) -> Revision:
    event = Event()
    event.add("UID", uid)
    _apply(event, wishes)
    _repeat([event], wishes.get("repeat"))
    return row_of([event]), entry_of(event, event)


def revise(row: Any, key: str, whole: bool, wishes: Wishes) -> Revision:
    events = parse(row.ical)
    master = master_of(events)
    if "call" in wishes:
        if master.get(LAST_CALL) == wishes["call"]:
            return row_of(events), entry_of(_occurrence(row, [*events], key) if key and not whole else master, master)
        master[LAST_CALL] = wishes["call"]
    if (key and not whole) or "RECURRENCE-ID" in master:
        if "repeat" in wishes:
            raise ToolError("A repeat belongs to the whole series. Set series to true.")
        target = _occurrence(row, events, key)
        _apply(target, wishes)
    else:
        seen = _occurrence(row, [*events], key) if key else master
        _revise_series(events, target := master, seen, wishes)
    target["SEQUENCE"] = max(event.get("SEQUENCE", 0) for event in events) + 1
    return row_of(events), entry_of(target, master)


def remove(row: Any, key: str) -> tuple[dict[str, Any] | None, Entry]:
    """Without the occurrence, or without anything if no key is given."""
    events = parse(row.ical)
    master = master_of(events)
    target = _occurrence(row, events, key) if key else master
    rest = [event for event in events if key and (event is not target or EventAdapter(event).this_and_future)]
    if key and "RECURRENCE-ID" not in master:
        master.add("EXDATE", _slot(key, master))
        master["SEQUENCE"] = master.get("SEQUENCE", 0) + 1
    return row_of(rest) if rest else None, entry_of(target, master)


def merge(stored: str, row: dict[str, Any]) -> dict[str, Any]:
    """An invitation to single occurrences replaces just those. Anything else replaces the whole."""
    arriving = parse(row["ical"])
    if "RECURRENCE-ID" not in master_of(arriving):
        return row
    events = [*parse(stored), *arriving]
    master = master_of(events)
    return row_of(list({entry_of(event, master)["key"]: event for event in events}.values()))


def rewordings(old: str, new: str, user: int) -> list[Rewording]:
    """How the title, place and notes of each VEVENT differ. A new exception is compared with its series."""
    before = _texts_by_key(parse(old))
    found = []
    for key, texts in _texts_by_key(parse(new)).items():
        earlier = before.get(key) or next(iter(before.values()))
        found += [Rewording(user, name, earlier[name], text) for name, text in texts.items()]
    return found


def reverse_rewordings(ical: str, undone: list[Rewording]) -> dict[str, Any]:
    events = parse(ical)
    for event in events:
        _apply(event, {name: reversed_text(undone, name, text_of(event, field)) for name, field in TEXTS.items()})
    return row_of(events)


def _texts_by_key(events: list[Component]) -> dict[str, dict[str, str]]:
    """The series itself comes first."""
    master = master_of(events)
    return {
        entry_of(event, master)["key"]: {name: text_of(event, field) for name, field in TEXTS.items()}
        for event in (master, *events)
    }


def _slot(key: str, master: Component) -> date:
    if "T" not in key:
        return date.fromisoformat(key)
    return datetime.fromisoformat(key).replace(tzinfo=clock(time_of(master)).tzinfo)


def _occurrence(row: Any, events: list[Component], key: str) -> Component:
    """The VEVENT of that occurrence alone, which is added to `events` if it had none."""
    master = master_of(events)
    entries = list(row.outline["fixed"])
    if "series" in row.outline:
        near = datetime.fromisoformat(key).replace(tzinfo=UTC)
        entries += repeated(row.outline, near - 31 * DAY, near + 31 * DAY)
    if not (entry := next((entry for entry in entries if entry["key"] == key), None)):
        raise ToolError(NO_OCCURRENCE)
    for event in events:
        if "RECURRENCE-ID" in event and key_of(time_of(event, "RECURRENCE-ID"), master) == key:
            return event
    event = master_of(parse(row.ical))
    for name in ("RRULE", "RDATE", "EXDATE"):
        event.pop(name, None)
    event.add("RECURRENCE-ID", _slot(key, master))
    start, end = (_slot(key_of(datetime.fromisoformat(entry[edge]), master), master) for edge in ("start", "end"))
    _set_span(event, start, end)
    events.append(event)
    return event


def _revise_series(events: list[Component], master: Component, seen: Component, wishes: Wishes) -> None:
    """New times are those of the occurrence `seen`, and the others move as far on the clock."""
    times: Wishes = {edge: wishes[edge] for edge in ("start", "end") if edge in wishes}
    rule = min(EventAdapter(master).rrules, default="")
    if not (rule or "RDATE" in master) or wishes.get("repeat", rule) is None:
        _set_span(master, EventAdapter(seen).start, EventAdapter(seen).end)  # Only the one that was meant stays.
        events[:] = [master]
        _apply(master, wishes)
    elif times:
        slot = _slot(key_of(time_of(seen, "RECURRENCE-ID" if seen is not master else "DTSTART"), master), master)
        start, end = _span(times, slot, EventAdapter(master).duration)
        if isinstance(start, datetime) and clock(slot).tzinfo:
            start = start.astimezone(clock(slot).tzinfo)
        if clock(start).date() != clock(slot).date() and "repeat" not in wishes and re.search("DAY=|BYMONTH", rule):
            raise ToolError(f"The series repeats by {rule}. To move it to another day, give a new repeat as well.")
        _move(events, master, start - (clock(slot).date() - clock(time_of(master)).date()), end - start)
    for event in events:
        _apply(event, {name: value for name, value in wishes.items() if name not in times})
    if "repeat" in wishes:
        _repeat(events, wishes["repeat"])


def _move(events: list[Component], master: Component, start: date, length: timedelta) -> None:
    """Give a series a new start, and take its exceptions and its end along."""
    before = master.copy()
    was = EventAdapter(before)
    shift = clock(start).replace(tzinfo=None) - clock(was.start).replace(tzinfo=None)
    _set_span(master, start, start + length)

    def moved(moment: date) -> date:
        local = datetime.fromisoformat(key := key_of(moment, before))
        local = local if "T" in key else datetime.combine(local, clock(was.start).time())
        return _slot(key_of(local + shift, master), master)

    for name, moments in (("EXDATE", was.exdates), ("RDATE", was.rdates)):
        master.pop(name, None)
        for moment in moments:
            master.add(name, moved(moment[0] if isinstance(moment, tuple) else moment))
    for rule in every(master, "RRULE"):
        if "UNTIL" in rule and rule["UNTIL"][0].year < LAST_YEAR:
            rule["UNTIL"] = [_utc(moved(rule["UNTIL"][0]))]
    for event in (event for event in events if event is not master):
        slot = moved(old := time_of(event, "RECURRENCE-ID"))
        if (time_of(event), EventAdapter(event).duration) == (old, was.duration):  # It was only reworded.
            _set_span(event, slot, slot + length)
        onward = {"RANGE": "THISANDFUTURE"} if EventAdapter(event).this_and_future else {}
        event["RECURRENCE-ID"] = vDDDTypes(slot, params=onward)


def _utc(moment: Any) -> Any:
    return moment.astimezone(UTC) if isinstance(moment, datetime) and moment.tzinfo else moment


def _span(wishes: Wishes, old: date | None, length: timedelta) -> tuple[date, date]:
    """The new start and end. What is not given follows from the old start and length."""
    start: Any = wishes.get("start", old)
    timed, end = isinstance(start, datetime), wishes.get("end")
    if type(start) is not type(old):
        length = HOUR if timed else DAY
    if not end:  # An hour stays an hour when the clocks change.
        return start, (_utc(start) + length).astimezone(start.tzinfo) if timed and start.tzinfo else start + length
    if type(start) is not type(end):
        raise ToolError("Give start and end both as dates, or both with times.")
    start = start.replace(tzinfo=start.tzinfo or end.tzinfo) if timed else start
    if _utc(end) < _utc(start):
        raise ToolError("The end must come after the start.")
    return start, end if timed else max(end, start + DAY)


def _set_span(event: Component, start: date, end: date) -> None:
    event.pop("DURATION", None)
    for name, edge in (("DTSTART", start), ("DTEND", end)):
        event[name] = vDDDTypes(_utc(edge) if clock(edge).fold else edge)  # A local time cannot name a doubled hour.


def _apply(event: Component, wishes: Wishes) -> None:
    for name, field in TEXTS.items():
        if name in wishes:
            event.pop(field, None)
            if wishes[name]:
                event.add(field, wishes[name])
    if "DTSTART" not in event:
        _set_span(event, *_span(wishes, None, HOUR))
    elif wishes.keys() & {"start", "end"}:
        _set_span(event, *_span(wishes, EventAdapter(event).start, EventAdapter(event).duration))
    if "alert" in wishes:
        event.subcomponents = []
        if wishes["alert"] is not None:
            trigger = vDDDTypes(timedelta(minutes=-wishes["alert"]))
            event.add_component(Alarm({"ACTION": "DISPLAY", "DESCRIPTION": "Alert", "TRIGGER": trigger}))


def _repeat(events: list[Component], repeat: str | None) -> None:
    event = master_of(events)
    for name in ("RRULE", "RDATE") if repeat else ("RRULE", "RDATE", "EXDATE"):
        event.pop(name, None)
    if not repeat:
        return
    span = EventAdapter(event)
    start = clock(span.start).replace(tzinfo=clock(span.start).tzinfo or UTC)
    checked = check_rule(repeat, start)
    rule = event["RRULE"] = vRecur.from_ical(checked)
    if "UNTIL" in rule:
        rule["UNTIL"] = [_utc(_slot(key_of(rule["UNTIL"][0], event), event))]
    # The format counts the start as an occurrence, so it has to be one that the rule gives.
    due = next_occurrence(checked, start, start.timestamp() - 1) or start.timestamp()
    if due != start.timestamp():
        first = _slot(key_of(datetime.fromtimestamp(due, start.tzinfo), event), event)
        _set_span(event, first, first + span.duration)

    def given(other: Component) -> bool:
        slot = clock(_slot(key_of(time_of(other, "RECURRENCE-ID"), event), event)).replace(tzinfo=start.tzinfo)
        return next_occurrence(checked, start, slot.timestamp() - 1) == slot.timestamp()

    events[:] = [other for other in events if other is event or given(other)]
