"""Parsing and writing VEVENTs, and reading their lines."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, cast

from icalendar import Component, Timezone, vText
from recurring_ical_events import EventAdapter

from tools.calendar.dates import DAY_SECONDS
from tools.calendar.rows import Entry

TEXT_LINES = {"title": "SUMMARY", "place": "LOCATION", "notes": "DESCRIPTION", "who": "X-SCRUBJAY-WHO"}
TIME_LINES = ("DTSTART", "DTEND", "RECURRENCE-ID", "RDATE", "EXDATE")
FILE_END = "END:VCALENDAR\r\n"
LONGEST_NOTICE_DAYS = 31
LISTED_CHARACTERS = 2000
CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")  # The format forbids these.


class EscapedText(vText):
    r"""Text whose backslashes are all escaped. vText alone breaks the line in "C:\Notes"."""

    def to_ical(self) -> bytes:
        parts = CONTROL.sub(" ", self).split("\\")
        return b"\\\\".join(vText(part).to_ical() for part in parts)


def parse(ical: str) -> list[Component]:
    return Component.from_ical(ical.encode(), multiple=True)


def dump(events: Iterable[Component]) -> str:
    written = []
    for event in events:
        for part in event.walk():
            for name, value in list(part.items()):
                if type(value) is vText:
                    part[name] = EscapedText(value, params=value.params)
        written.append(event.to_ical().decode())
    return "".join(written)


def calendar_file(texts: Iterable[str]) -> bytes:
    """Wrap the texts of VEVENTs in a whole file, with a DTSTAMP in each and the zones that they name."""
    body = stamped(texts)
    return (file_start(zones_in(body)) + body + FILE_END).encode()


def stamped(texts: Iterable[str]) -> str:
    stamp = f"DTSTAMP:{datetime.now(UTC):%Y%m%dT%H%M%SZ}\r\n"
    return "".join(re.sub(r"(?m)^BEGIN:VEVENT\r\n", rf"\g<0>{stamp}", text) for text in texts)


def zones_in(body: str) -> set[str]:
    return set(re.findall(rf"(?m)^(?:{'|'.join(TIME_LINES)});[^:\n]*TZID=([^:;\r]+)", body))


def file_start(zone_names: set[str]) -> str:
    zones = "".join(Timezone.from_tzid(name).to_ical().decode() for name in sorted(zone_names))
    return f"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Scrubjay//EN\r\n{zones}"


def values_of(event: Component, name: str) -> list[Any]:
    """The values of all the lines with this name."""
    found = event.get(name, [])
    return found if isinstance(found, list) else [found]


def text_of(event: Component, name: str) -> str:
    values = values_of(event, name)
    return CONTROL.sub(" ", str(values[0])) if values else ""


def time_of(event: Any, name: str = "DTSTART") -> date:
    return cast(date, event[name].dt)


def is_exception(event: Component) -> bool:
    """Whether a VEVENT stands for an occurrence of a series, and not for the series."""
    return "RECURRENCE-ID" in event


def is_cancelled(event: Component) -> bool:
    return text_of(event, "STATUS").upper() == "CANCELLED"


def master_of(events: list[Component]) -> Component:
    """The VEVENT of the series itself, or else the first: an invitation to some occurrences comes without it."""
    return next((event for event in events if not is_exception(event)), events[0])


def as_datetime(moment: date) -> datetime:
    return moment if isinstance(moment, datetime) else datetime.combine(moment, time())


def as_aware(moment: date) -> datetime:
    """A datetime with a zone. A date or a floating time is taken to be in UTC."""
    timed = as_datetime(moment)
    return timed if timed.tzinfo else timed.replace(tzinfo=UTC)


def instant_of(moment: date) -> float:
    return as_aware(moment).timestamp()


def key_of(moment: date, master: Component) -> str:
    """The key that names an occurrence: the start that the series gives it, on the series' own clock."""
    first = time_of(master)
    if not (isinstance(first, datetime) and isinstance(moment, datetime)):
        return moment.isoformat()[:10]
    if first.tzinfo and moment.tzinfo:
        moment = moment.astimezone(first.tzinfo)
    return moment.isoformat()[:19]


def exception_key(event: Component, master: Component) -> str:
    """The key of the occurrence that a VEVENT stands for, or nothing if it is no exception."""
    if not is_exception(event):
        return ""
    return key_of(time_of(event, "RECURRENCE-ID"), master)


def entry_of(event: Component, master: Component) -> Entry:
    span = EventAdapter(event)
    start = span.start
    title = text_of(event, "SUMMARY") or text_of(master, "SUMMARY")  # Outlook does not repeat it in an exception.
    usual_transparency = "OPAQUE" if isinstance(start, datetime) else "TRANSPARENT"
    return Entry(
        title=title[:LISTED_CHARACTERS],
        place=text_of(event, "LOCATION")[:LISTED_CHARACTERS],
        notes=text_of(event, "DESCRIPTION")[:LISTED_CHARACTERS],
        key=exception_key(event, master),
        start=start.isoformat(),
        end=span.end.isoformat(),
        busy=event.get("TRANSP", usual_transparency) == "OPAQUE",
        alerts=_alert_seconds(event, master, span),
        who=text_of(event, TEXT_LINES["who"])[:LISTED_CHARACTERS],
    )


def _alert_seconds(event: Component, master: Component, span: EventAdapter) -> list[float]:
    """How long before its start each alarm comes."""
    alarms = [alarm for alarm in event.subcomponents if alarm.get("ACTION") != "NONE"]
    leads = {_lead_seconds(trigger, master, span) for alarm in alarms for trigger in values_of(alarm, "TRIGGER")}
    return sorted(lead for lead in leads if lead is not None and -1 <= lead // DAY_SECONDS < LONGEST_NOTICE_DAYS)


def _lead_seconds(trigger: Any, master: Component, span: EventAdapter) -> float | None:
    """None for a fixed time on an event that has no one instant to count from."""
    if isinstance(trigger.dt, timedelta):
        length = instant_of(span.end) - instant_of(span.start) if trigger.params.get("RELATED") == "END" else 0
        return -(length + trigger.dt.total_seconds())
    has_instant = isinstance(span.start, datetime) and span.start.tzinfo
    if not has_instant or not isinstance(trigger.dt, datetime) or "RRULE" in master or "RDATE" in master:
        return None
    return instant_of(span.start) - instant_of(trigger.dt)
