"""Reading Google's items as VEVENTs, and mending the faults that its data is known to have."""

import re
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from icalendar import Alarm, Calendar, Component, Event, vDDDTypes

from memory.json_types import JsonObject
from tools.calendar.dates import DAY
from tools.calendar.google_items import ALERT, SERIES, WHO, by_slot, is_cancelled, moment_of, own_properties
from tools.calendar.rows import Items, ParsedEvent

from .reading import read_events
from .texts import set_text
from .vevents import as_datetime, parse, values_of

TEXT_FIELDS = {"title": "summary", "place": "location", "notes": "description"}
RECURRENCE_LINE = re.compile(r"(RRULE|RDATE|EXDATE)[;:][^\r\n]*", re.IGNORECASE)


def read_event(items: Items, calendar_zone: str) -> ParsedEvent | None:
    """The event that a series' items make. None if it shows nothing."""
    exceptions = by_slot(items)
    series = exceptions.pop(SERIES, None)
    zone = _zone(calendar_zone, ZoneInfo("UTC"))
    calendar = Calendar()
    master = None
    if series:
        zone = _zone(series["start"].get("timeZone"), zone)
    if series and _is_shown(series):
        master = _vevent(series, zone)
        calendar.add_component(master)
    for item in exceptions.values():
        original_start = _on_clock(item["originalStartTime"], zone)
        if _is_shown(item):
            exception = _vevent(item, zone)
            exception.add("RECURRENCE-ID", original_start)
            calendar.add_component(exception)
        elif master:
            master.add("EXDATE", original_start)
    uid = next((item.get("iCalUID", item["id"]) for item in items), "")
    for event in calendar.subcomponents:
        event.add("UID", uid)
    return next(iter(read_events([calendar], keep_alarms=True)), None)


def _is_shown(item: JsonObject) -> bool:
    """Whether it takes place for the calendar's owner. Where they work that day is no event."""
    is_declined = any(
        each.get("self") and each.get("responseStatus") == "declined" for each in item.get("attendees", [])
    )
    return not is_cancelled(item) and not is_declined and item.get("eventType") != "workingLocation"


def _vevent(item: JsonObject, series_zone: ZoneInfo) -> Component:
    zone = _zone(item["start"].get("timeZone"), series_zone)
    start = _on_clock(item["start"], zone)
    shortest = timedelta() if isinstance(start, datetime) else DAY
    event = _with_recurrence(item["recurrence"], start) if item.get("recurrence") else Event()
    event.add("DTSTART", start)
    event.add("DTEND", max(_on_clock(item["end"], zone), start + shortest))
    event.add("TRANSP", "TRANSPARENT" if item.get("transparency") == "transparent" else "OPAQUE")
    for field, name in TEXT_FIELDS.items():
        set_text(event, field, item.get(name))
    own = own_properties(item)
    set_text(event, "who", own.get(WHO))
    if own.get(ALERT):
        trigger = vDDDTypes(timedelta(seconds=-int(own[ALERT])))
        event.add_component(Alarm({"ACTION": "DISPLAY", "DESCRIPTION": "Alert", "TRIGGER": trigger}))
    return event


def _with_recurrence(lines: list[str], start: date) -> Component:
    """A VEVENT that has only these lines. Raises ValueError for one that listing cannot follow."""
    mended = [re.sub(r"^RRULE:DATE;", "RDATE;", line) for line in lines]
    if not all(map(RECURRENCE_LINE.fullmatch, mended)):
        raise ValueError
    (event,) = parse("\r\n".join(["BEGIN:VEVENT", *mended, "END:VEVENT", ""]))
    for rule in values_of(event, "RRULE"):
        # Google keeps such a rule to the month that it starts in.
        if rule["FREQ"] == ["YEARLY"] and "BYMONTHDAY" in rule:
            rule.setdefault("BYMONTH", [as_datetime(start).month])
    return event


def _on_clock(when: JsonObject, zone: ZoneInfo) -> date:
    moment = moment_of(when)
    if not isinstance(moment, datetime):
        return moment
    return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)


def _zone(name: str | None, otherwise: ZoneInfo) -> ZoneInfo:
    try:
        return ZoneInfo(name) if name else otherwise
    except (KeyError, ValueError, OSError):
        return otherwise
