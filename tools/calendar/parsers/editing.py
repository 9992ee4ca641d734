"""Creating, changing and removing the VEVENTs of one UID."""

import re
from datetime import UTC, datetime, timedelta

from icalendar import Alarm, Component, Event, vDDDTypes
from recurring_ical_events import EventAdapter

from tools.calendar.dates import DAY
from tools.calendar.rows import Entry, Outline, ParsedEvent
from tools.calendar.wishes import KEEP, Wishes
from tools.kit.errors import ToolError

from .outlining import build_event
from .series import repeated_entries
from .texts import set_text
from .timing import HOUR, move_series, on_series_clock, set_repeat, set_span, start_of_key, wished_span
from .versions import is_older, note_edit, received_sequence
from .vevents import as_datetime, entry_of, exception_key, is_cancelled, is_exception, master_of, parse, time_of

NO_OCCURRENCE = "That series has no such occurrence. Call list_calendar_events for the ids."


def create(uid: str, wishes: Wishes) -> tuple[ParsedEvent, Entry]:
    """Make a new event, and return it with its entry."""
    event = Event()
    event.add("UID", uid)
    _apply(event, wishes)
    if wishes.repeat is not KEEP:
        set_repeat([event], wishes.repeat)
    return build_event([event]), entry_of(event, event)


def revise(stored: ParsedEvent, key: str, wishes: Wishes, *, whole_series: bool) -> tuple[ParsedEvent, Entry]:
    """Change an event, and return it with the entry of the occurrence or series that was meant."""
    events = parse(stored.ical)
    master = master_of(events)
    one_occurrence = bool(key) and not whole_series
    if one_occurrence or is_exception(master):
        if wishes.repeat is not KEEP:
            raise ToolError("A repeat belongs to the whole series. Set series to true.")
        target = _occurrence_vevent(stored, events, key)
        if not any(event is target for event in events):
            events.append(target)
        _apply(target, wishes)
    else:
        target = master
        meant = _occurrence_vevent(stored, events, key) if key else master
        _revise_series(events, master, meant, wishes)
    note_edit(target, max(event.get("SEQUENCE", 0) for event in events) + 1)
    return build_event(events), entry_of(target, master)


def remove(stored: ParsedEvent, key: str) -> tuple[ParsedEvent | None, Entry]:
    """Remove an occurrence, or with no key everything. Return what is left, if any, and the entry that went."""
    events = parse(stored.ical)
    master = master_of(events)
    if not key:
        return None, entry_of(master, master)
    target = _occurrence_vevent(stored, events, key)
    rest = [event for event in events if event is not target or EventAdapter(event).this_and_future]
    if not is_exception(master):
        master.add("EXDATE", start_of_key(key, master))
        note_edit(master, master.get("SEQUENCE", 0) + 1)
    remainder = build_event(rest) if rest else None
    return remainder, entry_of(target, master)


def merge(stored_ical: str, arriving: ParsedEvent) -> ParsedEvent:
    """Merge an imported event into the stored one with its UID.

    An invitation to single occurrences replaces just those, and anything else the whole. What is older than the
    stored version replaces nothing.
    """
    stored = parse(stored_ical)
    events = parse(arriving.ical)
    master = master_of([*events, *stored])
    by_key = {exception_key(event, master): event for event in stored}
    for event in events:
        if is_cancelled(event) and "SEQUENCE" not in event:  # Some booking systems do not count.
            event["SEQUENCE"] = max(map(received_sequence, stored))
    newer = [event for event in events if not _has_later_version(event, by_key, master)]
    if not is_exception(master_of(events)):
        if not any(event is master for event in newer):
            return build_event(stored)
        latest = max(event.get("SEQUENCE", 0) for event in events)
        # Occurrences that were changed after this was sent stay as they are.
        by_key = {key: event for key, event in by_key.items() if key and received_sequence(event) > latest}
        if is_cancelled(master) or not by_key:
            return build_event(events)
    by_key |= {exception_key(event, master): event for event in newer}
    return build_event(list(by_key.values()))


def is_outdated(stored_ical: str, arriving: ParsedEvent) -> bool:
    """Whether a later version of some part of an imported event is stored."""
    stored = parse(stored_ical)
    master = master_of(stored)
    by_key = {exception_key(event, master): event for event in stored}
    return any(_has_later_version(event, by_key, master) for event in parse(arriving.ical))


def _has_later_version(event: Component, stored_by_key: dict[str, Component], master: Component) -> bool:
    """Whether a later version of a VEVENT is stored, or a later cancellation of its whole series."""
    rival = stored_by_key.get(exception_key(event, master))
    if rival is None and is_cancelled(master):
        rival = master
    if rival is None:
        return False
    return is_older(event, rival)


def _occurrence_vevent(stored: ParsedEvent, events: list[Component], key: str) -> Component:
    """The VEVENT of one occurrence alone: its exception among `events`, or else a new one."""
    master = master_of(events)
    entry = _find_entry(stored.outline, key)
    for event in events:
        if is_exception(event) and exception_key(event, master) == key:
            return event
    event = master_of(parse(stored.ical))
    for name in ("RRULE", "RDATE", "EXDATE"):
        event.pop(name, None)
    event.add("RECURRENCE-ID", start_of_key(key, master))
    start = on_series_clock(datetime.fromisoformat(entry.start), master)
    end = on_series_clock(datetime.fromisoformat(entry.end), master)
    set_span(event, start, end)
    return event


def _find_entry(outline: Outline, key: str) -> Entry:
    entries = list(outline.fixed)
    if outline.series:
        near = datetime.fromisoformat(key).replace(tzinfo=UTC)
        entries += repeated_entries(outline, near - 31 * DAY, near + 31 * DAY)
    for entry in entries:
        if entry.key == key:
            return entry
    raise ToolError(NO_OCCURRENCE)


def _revise_series(events: list[Component], master: Component, meant: Component, wishes: Wishes) -> None:
    """Change a whole series, or an event that does not repeat. `meant` is the occurrence that the user named."""
    rule = min(EventAdapter(master).rrules, default="")
    repeats = bool(rule) or "RDATE" in master
    if not repeats or wishes.repeat is None:  # Only the one that was meant stays.
        span = EventAdapter(meant)
        set_span(master, span.start, span.end)
        events[:] = [master]
        _apply(master, wishes)
    elif wishes.has_times:
        _move_with_occurrence(events, master, meant, wishes, rule)
    for event in events:
        _apply(event, wishes.without_times())
    if wishes.repeat is not KEEP:
        set_repeat(events, wishes.repeat)


def _move_with_occurrence(
    events: list[Component], master: Component, meant: Component, wishes: Wishes, rule: str
) -> None:
    """Give the occurrence `meant` the new times, and move the others as far on the clock."""
    slot_line = "DTSTART" if meant is master else "RECURRENCE-ID"
    slot = on_series_clock(time_of(meant, slot_line), master)
    start, end = wished_span(wishes, slot, EventAdapter(master).duration)
    series_zone = as_datetime(slot).tzinfo
    if isinstance(start, datetime) and series_zone:
        start = start.astimezone(series_zone)
    slot_day = as_datetime(slot).date()
    changes_day = as_datetime(start).date() != slot_day
    rule_names_days = re.search("DAY=|BYMONTH", rule)
    if changes_day and rule_names_days and wishes.repeat is KEEP:
        raise ToolError(f"The series repeats by {rule}. To move it to another day, give a new repeat as well.")
    since_first = slot_day - as_datetime(time_of(master)).date()
    move_series(events, master, start - since_first, end - start)


def _apply(event: Component, wishes: Wishes) -> None:
    """Set one VEVENT's texts, times and alert."""
    texts = {"title": wishes.title, "place": wishes.place, "notes": wishes.notes, "who": wishes.who}
    for field, text in texts.items():
        if text is not KEEP:
            set_text(event, field, text)
    if "DTSTART" not in event:
        set_span(event, *wished_span(wishes, None, HOUR))
    elif wishes.has_times:
        old = EventAdapter(event)
        start, end = wished_span(wishes, old.start, old.duration)
        if type(start) is not type(old.start):  # Whether it takes up time follows its new kind.
            event.pop("TRANSP", None)
        set_span(event, start, end)
    if wishes.alert_minutes is not KEEP:
        _set_alert(event, wishes.alert_minutes)


def _set_alert(event: Component, minutes: int | None) -> None:
    event.subcomponents = []
    if minutes is not None:
        trigger = vDDDTypes(timedelta(minutes=-minutes))
        event.add_component(Alarm({"ACTION": "DISPLAY", "DESCRIPTION": "Alert", "TRIGGER": trigger}))
