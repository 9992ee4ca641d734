"""Reading the events of a file that another program wrote, with that program's quirks."""

import hashlib
import re
from collections import defaultdict
from datetime import UTC, datetime, time
from typing import TypeAlias

from icalendar import Calendar, Component, vDDDTypes, vInt, vRecur, vText
from x_wr_timezone import to_standard

from tools.calendar.rows import ParsedEvent
from tools.kit.decoding import WESTERN, CodePage, decode
from tools.kit.errors import ToolError
from tools.kit.language import N_

from .outlining import build_event
from .versions import SENT
from .vevents import (
    CONTROL,
    TIME_LINES,
    as_datetime,
    instant_of,
    is_cancelled,
    is_exception,
    text_of,
    time_of,
    values_of,
)
from .zones import use_iana_zones

Parts: TypeAlias = dict[str, Component]  # The VEVENTs of one UID, by RECURRENCE-ID. The series itself is under "".
LONGEST_NAME = 60
# What icalendar raises on a damaged file. It looks a zone's name up as a path.
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, OverflowError, OSError, RecursionError)
NO_START = datetime(2000, 1, 1, tzinfo=UTC)
# Real files have other lines that are broken.
VITAL_LINE = re.compile("(" + "|".join([*TIME_LINES, "DURATION", "RRULE", "SUMMARY"]) + ")[;:]")


def parse_calendars(content: bytes, code_page: CodePage = WESTERN) -> list[Component]:
    """The VCALENDARs of a file, or none if it is damaged or cut short."""
    text = decode(unfolded(content), code_page).text
    text = re.sub(r"(?m)^RRULE:[^\r\n]*", lambda rule: rule[0].replace(" ", ""), text)  # Exchange writes "MO, TU".
    if text.upper().count("BEGIN:VCALENDAR") > text.upper().count("END:VCALENDAR"):
        return []
    try:
        stripped = b"\n".join(line.strip() for line in CONTROL.sub(" ", text).encode().splitlines())
        components = Calendar.from_ical(stripped, multiple=True)
    except UNREADABLE:
        return []
    return [component for component in components if component.name == "VCALENDAR"]


def unfolded(content: bytes) -> bytes:
    """Join folded lines before they are decoded, since a fold may fall inside a character."""
    return re.sub(rb"(\r\n?|\n)[ \t]", b"", content)


def calendar_name(calendar: Component) -> str:
    return text_of(calendar, "X-WR-CALNAME")[:LONGEST_NAME]


def read_events(calendars: list[Component], keep_alarms: bool) -> list[ParsedEvent]:
    """Build an event for each UID. A ToolError names the `event` that was being read when anything failed."""
    by_uid: defaultdict[str, Parts] = defaultdict(dict)
    built = []
    try:
        for calendar in calendars:
            for event in calendar.walk("VEVENT"):
                _apply_method(event, text_of(calendar, "METHOD").upper())
                _normalise(event, keep_alarms)
            if not calendar.get("X-WR-TIMEZONE"):
                calendar.pop("X-WR-TIMEZONE", None)
            for event in to_standard(calendar).walk("VEVENT"):
                _add_to_its_uid(event, by_uid)
        for parts in by_uid.values():
            event = next(iter(parts.values()))
            built.append(build_event(_without_leftovers(parts)))
    except ToolError:
        message = N_("“{title}” repeats too often, or by a rule that never comes true.")
        raise _error_about(event, message) from None
    except UNREADABLE:
        message = N_("“{title}” has a date, a time zone, a repeat or a line that I cannot read.")
        raise _error_about(event, message) from None
    return built


def _error_about(event: Component, message: str) -> ToolError:
    return ToolError(message, title=text_of(event, "SUMMARY")[:LONGEST_NAME])


def _apply_method(event: Component, method: str) -> None:
    """Write into a VEVENT what its file says of it as a message: when it was sent, and whether it cancels."""
    if method in ("REQUEST", "CANCEL") and "DTSTAMP" in event:
        event[SENT] = values_of(event, "DTSTAMP")[0].to_ical().decode()
    if method == "CANCEL":
        event["STATUS"] = vText("CANCELLED")
    if is_cancelled(event) and "DTSTART" not in event:  # A cancellation needs to name nothing but its UID.
        event["DTSTART"] = event.get("RECURRENCE-ID") or vDDDTypes(NO_START)


def _normalise(event: Component, keep_alarms: bool) -> None:
    """Bring a VEVENT into the form that is stored. Raises ValueError if it cannot be trusted."""
    for name, reason in event.errors:
        broken_line = f"{name}:" if name else reason
        if VITAL_LINE.search(broken_line):
            raise ValueError
    if len(values_of(event, "DTSTART")) > 1:
        raise ValueError
    event.pop("DTSTAMP", None)  # Google writes the time of the download, which would make every event look changed.
    if not isinstance(event.get("SEQUENCE", 0), int):  # It is broken, or there twice.
        counts = [count for count in values_of(event, "SEQUENCE") if isinstance(count, int)]
        event["SEQUENCE"] = max(counts, default=vInt(0))
    if keep_alarms:
        event.subcomponents = [part for part in event.subcomponents if part.name == "VALARM" and not part.errors]
    else:
        event.subcomponents = []
    use_iana_zones(event)
    rules = {rule.to_ical(): rule for rule in values_of(event, "RRULE") if rule}
    event.pop("RRULE", None)
    if rules:
        (rule,) = rules.values()  # The format has withdrawn its support for several.
        event["RRULE"] = rule
        _place_until(rule, event)
        _include_start(rule, event)


def _place_until(rule: vRecur, event: Component) -> None:
    """Rewrite an UNTIL that has no zone, which means the event's local time."""
    until = rule.get("UNTIL", [None])[0]
    if not until:
        return
    start = time_of(event)
    if not isinstance(start, datetime) or as_datetime(until).tzinfo:
        return
    last = until if isinstance(until, datetime) else datetime.combine(until, time(23, 59, 59))
    last = last.replace(year=min(last.year, 9998), tzinfo=start.tzinfo)
    rule["UNTIL"] = [last.astimezone(UTC) if start.tzinfo else last]


def _include_start(rule: vRecur, event: Component) -> None:
    """Have a rule that ends before it starts give its start, which the format counts as an occurrence."""
    start = time_of(event)
    if "UNTIL" in rule and instant_of(rule["UNTIL"][0]) < instant_of(start):
        has_zone = isinstance(start, datetime) and start.tzinfo
        rule["UNTIL"] = [as_datetime(start).astimezone(UTC) if has_zone else start]


def _without_leftovers(parts: Parts) -> list[Component]:
    """Drop what is left of a series from before it was cut short: an older exception with a rule, past its end."""
    master = parts.get("")
    until = master.get("RRULE", {}).get("UNTIL") if master else None
    if master is None or not until:
        return list(parts.values())

    def is_leftover(event: Component) -> bool:
        if "RRULE" not in event or event.get("SEQUENCE", 0) >= master.get("SEQUENCE", 0):
            return False
        return instant_of(time_of(event, "RECURRENCE-ID")) > instant_of(until[0])

    return [event for event in parts.values() if not is_leftover(event)]


def _add_to_its_uid(event: Component, by_uid: defaultdict[str, Parts]) -> None:
    """Put a VEVENT with the others of its UID, where the latest version of each part wins."""
    part = time_of(event, "RECURRENCE-ID").isoformat() if is_exception(event) else ""
    uid = text_of(event, "UID")
    rival = by_uid.get(uid, {}).get(part)
    if not uid or (rival and _is_another_event(event, rival)):  # Some programs give no UID, or the same one to all.
        event.pop("UID", None)
        uid = hashlib.sha256(event.to_ical()).hexdigest()[:32]
        event.add("UID", uid)
    elif rival and rival.get("SEQUENCE", 0) > event.get("SEQUENCE", 0):
        return
    by_uid[uid][part] = event


def _is_another_event(event: Component, rival: Component) -> bool:
    """Whether two VEVENTs with one UID are different events, and not two versions of one."""
    if is_exception(event) or rival.get("SEQUENCE", 0) != event.get("SEQUENCE", 0):
        return False
    return bool(rival["DTSTART"] != event["DTSTART"])
