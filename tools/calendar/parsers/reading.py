"""Reading the events of a file that another program wrote, with that program's quirks."""

import hashlib
import re
from collections import defaultdict
from datetime import UTC, datetime, time
from typing import TypeAlias

from icalendar import Calendar, Component, vRecur
from x_wr_timezone import to_standard

from tools.calendar.rows import ParsedEvent
from tools.files.parsers.formats import decode_text
from tools.kit.errors import ToolError
from tools.kit.language import N_

from .outlining import build_event
from .vevents import CONTROL, TIME_LINES, as_datetime, is_exception, text_of, time_of, values_of
from .zones import use_iana_zones

Parts: TypeAlias = dict[str, Component]  # The VEVENTs of one UID, by RECURRENCE-ID. The series itself is under "".
LONGEST_NAME = 60
# Real files have other lines that are broken.
VITAL_LINE = re.compile("(" + "|".join([*TIME_LINES, "DURATION", "RRULE", "SUMMARY"]) + ")[;:]")


def parse_calendars(content: bytes) -> list[Component]:
    """The VCALENDARs of a file, or none if it is damaged or cut short."""
    text = decode_text(re.sub(rb"(\r\n?|\n)[ \t]", b"", content))  # A fold may fall inside a character.
    text = re.sub(r"(?m)^RRULE:[^\r\n]*", lambda rule: rule[0].replace(" ", ""), text)  # Exchange writes "MO, TU".
    if text.upper().count("BEGIN:VCALENDAR") > text.upper().count("END:VCALENDAR"):
        return []
    try:
        stripped = b"\n".join(line.strip() for line in CONTROL.sub(" ", text).encode().splitlines())
        components = Calendar.from_ical(stripped, multiple=True)
    except ValueError:
        return []
    return [component for component in components if component.name == "VCALENDAR"]


def calendar_name(calendar: Component) -> str:
    return text_of(calendar, "X-WR-CALNAME")[:LONGEST_NAME]


def read_events(calendars: list[Component], keep_alarms: bool) -> list[ParsedEvent]:
    """Build an event for each UID. A ToolError names the `event` that was being read when anything failed."""
    by_uid: defaultdict[str, Parts] = defaultdict(dict)
    built = []
    try:
        for calendar in calendars:
            for event in calendar.walk("VEVENT"):
                _normalise(event, keep_alarms)
            if not calendar.get("X-WR-TIMEZONE"):
                calendar.pop("X-WR-TIMEZONE", None)
            for event in to_standard(calendar).walk("VEVENT"):
                _add_to_its_uid(event, by_uid)
        for parts in by_uid.values():
            events = list(parts.values())
            event = events[0]
            built.append(build_event(events))
    except ToolError:
        message = N_("“{title}” repeats too often, or by a rule that never comes true.")
        raise _error_about(event, message) from None
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError):
        message = N_("“{title}” has a date, a time zone, a repeat or a line that I cannot read.")
        raise _error_about(event, message) from None
    return built


def _error_about(event: Component, message: str) -> ToolError:
    return ToolError(message, title=text_of(event, "SUMMARY")[:LONGEST_NAME])


def _normalise(event: Component, keep_alarms: bool) -> None:
    """Bring a VEVENT into the form that is stored. Raises ValueError if it cannot be trusted."""
    for name, reason in event.errors:
        broken_line = f"{name}:" if name else reason
        if VITAL_LINE.search(broken_line):
            raise ValueError
    event.pop("DTSTAMP", None)  # Google writes the time of the download, which would make every event look changed.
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
