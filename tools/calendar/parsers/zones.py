"""Replacing the time zones that a file names or defines with IANA zones."""

from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from icalendar import Component, vDDDLists, vDDDTypes
from icalendar.timezone import tzp
from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

from .vevents import TIME_LINES, values_of


def use_iana_zones(event: Component) -> None:
    """Rewrite a VEVENT's times in IANA zones. Raises ValueError if one has a zone that is unknown."""
    if not any(name in event for name in ("RRULE", "RDATE", "RECURRENCE-ID")):
        _keep_instants(event)
    for name in TIME_LINES:
        values = [_line_in_iana_zone(value) for value in values_of(event, name)]
        if len(values) > 1:
            event[name] = values
        elif values:
            event[name] = values[0]


def _keep_instants(event: Component) -> None:
    """Convert a single event's times from a zone that the file defines, with which no IANA zone need always agree."""
    for name in ("DTSTART", "DTEND"):
        for value in values_of(event, name):
            tzid = value.params.get("TZID")
            moment = value.dt
            if not tzid or tzid in WINDOWS_TO_OLSON or not isinstance(moment, datetime):
                continue
            if moment.tzinfo and not isinstance(moment.tzinfo, ZoneInfo):
                event[name] = vDDDTypes(moment.astimezone(_in_iana_zone(moment, tzid).tzinfo))


def _line_in_iana_zone(value: Any) -> Any:
    tzid = value.params.get("TZID")
    if not tzid:
        return value
    rewritten: vDDDLists | vDDDTypes
    if isinstance(value, vDDDLists):
        rewritten = vDDDLists([_in_iana_zone(each.dt, tzid) for each in value.dts])
    else:
        rewritten = vDDDTypes(_in_iana_zone(value.dt, tzid))
    if "RANGE" in value.params:
        rewritten.params["RANGE"] = value.params["RANGE"]
    return rewritten


def _in_iana_zone(moment: Any, tzid: str) -> Any:
    """Rewrite a time, or both ends of a period. A date or a duration stays as it is."""
    if isinstance(moment, tuple):
        return tuple(_in_iana_zone(each, tzid) for each in moment)
    if not isinstance(moment, datetime) or isinstance(moment.tzinfo, ZoneInfo):
        return moment
    if not moment.tzinfo:
        raise ValueError
    name = WINDOWS_TO_OLSON.get(tzid) or _closest_iana_zone(tzid)
    return moment.replace(tzinfo=ZoneInfo(name))


@cache
def _closest_iana_zone(tzid: str) -> str:
    """The IANA zone whose clocks agree best, over the coming years, with one that the file defines for itself."""
    new_year = datetime(datetime.now(UTC).year, 1, 1, 12)
    days = [new_year + timedelta(days=number) for number in range(0, 3 * 366, 2)]
    offsets = [tzp.localize(day, tzid).utcoffset() for day in days]

    def days_in_agreement(name: str) -> int:
        zone = ZoneInfo(name)
        return sum(zone.utcoffset(day) == offset for day, offset in zip(days, offsets, strict=True))

    names = sorted(name for name in available_timezones() if "/" in name)
    best = max(names, key=days_in_agreement)
    if not days_in_agreement(best):
        raise ValueError
    return best
