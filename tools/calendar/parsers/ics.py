"""Reading iCalendar files into rows. What comes out names only IANA zones, and its rules expand quickly."""

import hashlib
import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from functools import cache
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo, available_timezones

from tools.files.parsers.formats import decoded
from tools.kit.errors import ToolError
from tools.kit.language import N_

if TYPE_CHECKING:
    from icalendar import Component

Row = dict[str, Any]
MOST_BYTES, MOST_EVENTS = 16 << 20, 25_000


def read_calendar(content: bytes, alarms: bool = True) -> tuple[str, list[Row]]:
    """Its name and its rows. One event that cannot be trusted refuses the whole file."""
    from icalendar import Calendar
    from x_wr_timezone import to_standard

    from .series import CONTROL, row_of, text_of

    if len(content) > MOST_BYTES or content.upper().count(b"\nBEGIN:VEVENT") > MOST_EVENTS:
        message = N_("That calendar is too large. The most is {size} MB and {count} events.")
        raise ToolError(message, size=MOST_BYTES >> 20, count=MOST_EVENTS)
    text = decoded(re.sub(rb"(\r\n?|\n)[ \t]", b"", content))  # A fold may fall inside a character.
    text = re.sub(r"(?m)^RRULE:[^\r\n]*", lambda rule: rule[0].replace(" ", ""), text)  # Exchange writes "MO, TU".
    calendars = []
    if text.upper().count("BEGIN:VCALENDAR") <= text.upper().count("END:VCALENDAR"):
        with suppress(ValueError):
            lines = b"\n".join(line.strip() for line in CONTROL.sub(" ", text).encode().splitlines())
            calendars = [c for c in Calendar.from_ical(lines, multiple=True) if c.name == "VCALENDAR"]
    if not calendars:
        raise ToolError(N_("That is not a whole iCalendar file. It may be damaged or cut short."))
    series: defaultdict[str, dict[str, Component]] = defaultdict(dict)
    try:
        for calendar in calendars:
            for event in calendar.walk("VEVENT"):
                _tidy(event, alarms)
            if not calendar.get("X-WR-TIMEZONE"):
                calendar.pop("X-WR-TIMEZONE", None)
            for event in to_standard(calendar).walk("VEVENT"):
                _file(event, series)
        rows = []
        for versions in series.values():
            event = next(iter(versions.values()))
            rows.append(row_of(list(versions.values())))
    except (ToolError, ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        message = (
            N_("“{title}” repeats too often, or by a rule that never comes true.")
            if isinstance(error, ToolError)
            else N_("“{title}” has a date, a time zone, a repeat or a line that I cannot read.")
        )
        raise ToolError(message, title=text_of(event, "SUMMARY")[:60]) from None
    return text_of(calendars[0], "X-WR-CALNAME")[:60], rows


def read_each(resources: dict[str, str]) -> dict[str, Row]:
    """The rows of a CalDAV server's resources. Tasks, and events that cannot be read, are left out."""
    rows = {}
    for href, text in resources.items():
        with suppress(Exception):
            rows[href] = read_calendar(text.encode())[1][0]
    return rows


def _tidy(event: "Component", alarms: bool) -> None:
    from icalendar import vDDDLists, vDDDTypes

    from .series import TIMES, clock, every, time_of

    vital = "|".join([*TIMES, "DURATION", "RRULE", "SUMMARY"])  # Real files have other lines that are broken.
    if any(re.search(f"({vital})[;:]", f"{name}:" if name else reason) for name, reason in event.errors):
        raise ValueError
    event.pop("DTSTAMP", None)  # Google writes the time of the download, which would make every event look changed.
    event.subcomponents = [part for part in event.subcomponents if alarms and part.name == "VALARM" and not part.errors]
    for name in TIMES:
        values = every(event, name)
        for index, value in enumerate(values):
            if tzid := value.params.get("TZID"):
                several = isinstance(value, vDDDLists)
                moments = [_in_known_zone(each.dt, tzid) for each in (value.dts if several else [value])]
                values[index] = vDDDLists(moments) if several else vDDDTypes(moments[0])
                values[index].params.update({key: v for key, v in value.params.items() if key == "RANGE"})
        if values:
            event[name] = values if len(values) > 1 else values[0]
    rules = {rule.to_ical(): rule for rule in every(event, "RRULE") if rule}
    event.pop("RRULE", None)
    if rules:
        (rule,) = rules.values()  # The format has withdrawn its support for several.
        event["RRULE"], until = rule, rule.get("UNTIL", [None])[0]
        if until and isinstance(start := time_of(event), datetime) and not clock(until).tzinfo:  # It means local time.
            last = until if isinstance(until, datetime) else datetime.combine(until, time(23, 59, 59))
            last = last.replace(year=min(last.year, 9998), tzinfo=start.tzinfo)
            rule["UNTIL"] = [last.astimezone(UTC) if start.tzinfo else last]


def _file(event: "Component", series: defaultdict[str, dict[str, "Component"]]) -> None:
    """Put an event with the others of its UID, where the latest version of each part wins."""
    from .series import text_of, time_of

    part = time_of(event, "RECURRENCE-ID").isoformat() if "RECURRENCE-ID" in event else ""
    uid, version = text_of(event, "UID"), event.get("SEQUENCE", 0)
    rival = series.get(uid, {}).get(part)
    if not uid or (rival and not part and rival.get("SEQUENCE", 0) == version and rival["DTSTART"] != event["DTSTART"]):
        event.pop("UID", None)  # Some programs give no UID, or the same one to all.
        event.add("UID", uid := hashlib.sha256(event.to_ical()).hexdigest()[:32])
    elif rival and rival.get("SEQUENCE", 0) > version:
        return
    series[uid][part] = event


def _in_known_zone(moment: Any, tzid: str) -> Any:
    from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

    if isinstance(moment, tuple):
        return tuple(_in_known_zone(each, tzid) for each in moment)
    if not isinstance(moment, datetime) or isinstance(moment.tzinfo, ZoneInfo):
        return moment
    if not moment.tzinfo:
        raise ValueError
    return moment.replace(tzinfo=ZoneInfo(WINDOWS_TO_OLSON.get(tzid) or _likest_zone(tzid)))


@cache
def _likest_zone(tzid: str) -> str:
    """The IANA zone whose clocks agree best, over the coming years, with one that the file defines for itself."""
    from icalendar.timezone import tzp

    days = [datetime(datetime.now(UTC).year, 1, 1, 12) + timedelta(days=number) for number in range(0, 3 * 366, 2)]
    offsets = [tzp.localize(day, tzid).utcoffset() for day in days]

    def agreement(name: str) -> int:
        zone = ZoneInfo(name)
        return sum(zone.utcoffset(day) == offset for day, offset in zip(days, offsets, strict=True))

    if not agreement(best := max(sorted(name for name in available_timezones() if "/" in name), key=agreement)):
        raise ValueError
    return best
