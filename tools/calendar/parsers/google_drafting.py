"""Turning an edit of an event's VEVENTs into the same edit of Google's items."""

from copy import deepcopy
from datetime import date

from icalendar import Component, Event
from recurring_ical_events import EventAdapter

from memory.json_types import JsonObject
from tools.calendar.google_items import ALERT, SERIES, WHO, by_slot, is_cancelled, plain_instance, slot_at, when_of
from tools.calendar.rows import Items, ServerEvent

from .google_reading import TEXT_FIELDS
from .vevents import TEXT_LINES, entry_of, is_exception, parse, text_of, time_of, values_of


def draft_items(href: str, old: ServerEvent | None, ical: str) -> Items:
    stored = by_slot(old.items if old else None)
    before = _vevents_by_slot(old.ical if old else "")
    after = _vevents_by_slot(ical)
    items = {}
    if SERIES in after:
        items = _draft_series(stored, before.get(SERIES), after[SERIES])
        items[SERIES].setdefault("id", href)
    for slot, event in after.items():
        if slot == SERIES:
            continue
        original_start = when_of(time_of(event, "RECURRENCE-ID"))
        if slot in before:
            items[slot] = _edited(stored[slot], _fields_of(before[slot]), _fields_of(event))
        else:
            plain = plain_instance(items[SERIES], original_start)
            items[slot] = _edited(plain, _fields_of(after[SERIES]) | {"times": None}, _fields_of(event))
    return list(items.values())


def _draft_series(stored: dict[str, JsonObject], before: Component | None, after: Component) -> dict[str, JsonObject]:
    """The series' own item, and those of its occurrences that do not take place."""
    series = _edited(stored.get(SERIES, {}), _fields_of(before) if before else {}, _fields_of(after))
    items = {SERIES: series}
    left_out_before = _left_out(before) if before else {}
    left_out = _left_out(after)
    is_reshaped = not before or _shape_of(before) != _shape_of(after)
    for slot, moment in left_out.items():
        if slot in stored and (slot in left_out_before or is_cancelled(stored[slot])):
            items[slot] = stored[slot]
        elif slot in stored or (slot not in left_out_before and not is_reshaped):
            items[slot] = {"status": "cancelled", "originalStartTime": when_of(moment)}
    if is_reshaped:  # Google forgets what was cancelled, so that goes into the rule.
        series.pop("recurrence", None)
        lines = _lines_of(after, "RRULE", "RDATE", "EXDATE")
        if lines:
            series |= {"recurrence": lines} | _fields_of(after)["times"]
    return items


def _vevents_by_slot(ical: str) -> dict[str, Component]:
    events = parse(ical) if ical else []
    return {slot_at(time_of(event, "RECURRENCE-ID")) if is_exception(event) else SERIES: event for event in events}


def _left_out(master: Component) -> dict[str, date]:
    """The start of each occurrence that a series leaves out, by its slot."""
    moments = [each.dt for line in values_of(master, "EXDATE") for each in line.dts]
    return {slot_at(moment): moment for moment in moments}


def _shape_of(master: Component) -> list[str]:
    """What decides when a series' occurrences start."""
    return _lines_of(master, "DTSTART", "RRULE", "RDATE")


def _lines_of(event: Component, *names: str) -> list[str]:
    bare = Event({name: event[name] for name in names if name in event})
    lines = [str(line) for line in bare.content_lines()]
    return [line for line in lines if line.startswith(names)]


def _fields_of(event: Component) -> JsonObject:
    """The values that a VEVENT gives to Google's fields."""
    entry = entry_of(event, event)
    span = EventAdapter(event)
    fields: JsonObject = {name: text_of(event, TEXT_LINES[field]) for field, name in TEXT_FIELDS.items()}
    fields["times"] = {"start": when_of(span.start), "end": when_of(span.end)}
    fields["transparency"] = "" if entry.busy else "transparent"
    fields[WHO] = entry.who
    fields[ALERT] = str(int(entry.alerts[0])) if entry.alerts else ""
    return fields


def _edited(item: JsonObject, before: JsonObject, after: JsonObject) -> JsonObject:
    """A copy of an item, with the fields that differ between `before` and `after` changed."""
    edited = deepcopy(item)
    for name, value in after.items():
        if value == before.get(name, ""):
            continue
        fields = edited
        if name in (WHO, ALERT):
            fields = edited.setdefault("extendedProperties", {}).setdefault("private", {})
        if name == "times":
            fields |= value
        elif value:
            fields[name] = value
        else:
            fields.pop(name, None)
    return edited
