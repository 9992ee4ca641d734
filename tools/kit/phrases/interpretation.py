"""Turning what the pieces of a phrase say into a start and a rule."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dateutil.rrule import rrulestr

from tools.kit.errors import ToolError
from tools.kit.language import N_

from .amounts import SECONDS_IN, read_number, read_span, read_unit
from .doubt import doubt_if
from .patterns import PIECES, WEEKDAY, WORKDAYS, Said
from .time_of_day import read_time_of_day

WEEKDAY_CODES = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
SUNDAY = 6
LEAP_YEAR = 2000
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
FREQUENCIES = {
    "s": "SECONDLY",
    "m": "MINUTELY",
    "h": "HOURLY",
    "d": "DAILY",
    "w": "WEEKLY",
    "mo": "MONTHLY",
    "y": "YEARLY",
}
# What a repeat of each unit has to name, and no more.
NAMED_IN_A_REPEAT = {"d": set(), "w": {"weekday"}, "mo": {"day"}, "y": {"day", "month"}}
PLACES = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": -1, "1st": 1, "2nd": 2, "3rd": 3, "4th": 4}


class Reading(NamedTuple):
    start: datetime
    rule: str = ""  # An RRULE.
    task: str = ""


class MonthAndDay(NamedTuple):
    """Each is 0 if it is not named."""

    month: int
    day: int


def interpret(said: Said, now: datetime, zone: Callable[[], ZoneInfo], evening_task: bool) -> Reading:
    """Work out the time, or raise Doubt. `evening_task` says that the task sounds like one for the evening."""
    slots = said.keys() & PIECES.keys()
    repeats_within_a_day = read_unit(said.get("unit", "")) in SECONDS_IN
    try:
        if slots == {"span"}:
            return Reading(_after_span(said, now, zone))
        if slots == {"repeat"} and repeats_within_a_day:
            return _short_repeat(said, now)
        doubt_if("clock" not in said or repeats_within_a_day)
        doubt_if("needs_day" in said and len(slots) == 1)
        local_now = now.astimezone(zone())
        clock = read_time_of_day(said, local_now, evening_task)
        today = datetime.combine(local_now, clock, local_now.tzinfo).replace(fold=0)
        if "repeat" in said:
            return _repeat_by_days(said, today, local_now)
        return Reading(_single_time(said, today, local_now))
    except (ValueError, OverflowError):
        raise ToolError(N_("There is no such date or time.")) from None


def _after_span(said: Said, now: datetime, zone: Callable[[], ZoneInfo]) -> datetime:
    """Read "in 2 hours" or "in 3 days". Only the second needs the zone."""
    span = read_span(said["length"])
    start = now
    if span.on_calendar:
        start = now.astimezone(zone()) + span.on_calendar
    return start.astimezone(UTC) + span.elapsed


def _short_repeat(said: Said, now: datetime) -> Reading:
    """Read a repeat of seconds, minutes or hours, which counts from now."""
    unit = read_unit(said["unit"])
    interval = read_number(said.get("interval", "1"))
    if interval % 1:  # "Every half hour" is the only fraction.
        unit = "m"
        interval = 30
    start = now + timedelta(seconds=SECONDS_IN[unit] * interval)
    return Reading(start, f"FREQ={FREQUENCIES[unit]};INTERVAL={interval:g}")


def _single_time(said: Said, today: datetime, now: datetime) -> datetime:
    """Find the day of a time that does not repeat. Here and below, `today` is at the time of day that was named."""
    if "span" in said:
        span = read_span(said["length"])
        doubt_if(span.elapsed or said.keys() & {"date", "weekday"})
        return today + span.on_calendar
    if "near" in said:
        start = today + timedelta(days=_days_ahead(said["near"], today.hour))
    elif "date" in said:
        start = _on_date(said, today, now)
    elif "weekday" in said:
        return _on_weekday(said, today, now)
    else:
        return _first_occurrence("FREQ=DAILY", today, now)
    if "weekday" in said:
        doubt_if(_read_weekdays(said) != [WEEKDAY_CODES[start.weekday()]])
    return start


def _days_ahead(near: str, hour: int) -> int:
    """How far off a day such as "tomorrow" is."""
    if "after" in near:
        return 2
    if near == "yesterday":
        return -1
    if near in ("today", "this"):
        return 0
    if near == "to":  # "Tonight" goes on past midnight.
        return 1 if hour == 0 else 0
    return 1


def _on_date(said: Said, today: datetime, now: datetime) -> datetime:
    month, day = _read_month_and_day(said)
    if month and "year" in said:
        return today.replace(int(said["year"]), month, day)
    if month:
        start = _first_occurrence(f"FREQ=YEARLY;BYMONTH={month};BYMONTHDAY={day}", today, now)
        too_many_days = 358
    else:
        start = _first_occurrence(f"FREQ=MONTHLY;BYMONTHDAY={day}", today, now)
        too_many_days = 32
    doubt_if((start - today).days >= too_many_days)  # Was a day that has just passed meant?
    return start


def _on_weekday(said: Said, today: datetime, now: datetime) -> datetime:
    which = said.get("which", "")
    days_ahead = WEEKDAY_CODES.index(_read_weekdays(said)[0]) - today.weekday()
    if which.startswith("next"):
        # While this week still has a Friday to come, people differ on "next Friday", and on Sundays on "next week".
        doubt_if(days_ahead > 0 and which != "next week")
        doubt_if(today.weekday() == SUNDAY)
        return today + timedelta(days=days_ahead + 7)
    if days_ahead == 0 and which != "this":
        doubt_if(today > now)
        return today + timedelta(days=7)
    return today + timedelta(days=days_ahead % 7)


def _repeat_by_days(said: Said, today: datetime, now: datetime) -> Reading:
    """Read a repeat of days, weeks, months or years."""
    doubt_if(said.keys() & {"span", "near", "year", "which"})
    unit = _unit_of_repeat(said)
    frequency = f"FREQ={FREQUENCIES[unit]}"
    days = _days_of_repeat(said, unit)
    interval = read_number(said.get("interval", "1"))
    if interval == 1:
        return Reading(today, f"{frequency};{days}")
    start = _first_occurrence(f"{frequency};{days}".strip(";"), today, now)
    return Reading(start, f"{frequency};INTERVAL={interval:g};{days}")


def _unit_of_repeat(said: Said) -> str:
    if "daily" in said:
        return "d"
    if "unit" in said:
        return read_unit(said["unit"])
    if "month" in said and "date" not in said:  # "Every 3 March".
        return "y"
    return "w"


def _days_of_repeat(said: Said, unit: str) -> str:
    """The parts of an RRULE that say on which days it fires."""
    month, day = _read_month_and_day(said)
    if "place" in said:
        doubt_if(said.keys() & {"date", "weekday"})
        place = PLACES[said["place"]]
        if "days" in said:
            return f"BYDAY={place}{_read_weekdays(said)[0]}"
        return f"BYMONTHDAY={place}"
    is_named = {"weekday": "days" in said, "day": day > 0, "month": month > 0}
    named = {name for name in is_named if is_named[name]}
    doubt_if(named != NAMED_IN_A_REPEAT[unit])
    if unit == "w":
        return f"BYDAY={','.join(_read_weekdays(said))}"
    if unit == "mo":
        return f"BYMONTHDAY={day}"
    if unit == "y":
        return f"BYMONTH={month};BYMONTHDAY={day}"
    return ""


def _first_occurrence(rule: str, today: datetime, now: datetime) -> datetime:
    return next(start for start in rrulestr(rule, dtstart=today) if start > now)


def _read_month_and_day(said: Said) -> MonthAndDay:
    """Read the date without its year. Raises ValueError if no year has it."""
    written_month = said.get("month", "0")
    month = int(written_month) if written_month.isdigit() else MONTHS.index(written_month[:3]) + 1
    day = int(said.get("day", 0))
    if "either" in said:
        month, day = sorted(map(int, said["either"].split("/")))
        doubt_if(month != day and day <= 12)
    if said.keys() & {"day", "either"}:
        names_month = said.keys() & {"month", "either"}
        date(LEAP_YEAR, month if names_month else 1, day)  # Only to raise.
    return MonthAndDay(month, day)


def _read_weekdays(said: Said) -> list[str]:
    """The codes of the days that are named one by one, as workdays or as the weekend."""
    if re.match(WORKDAYS, said["days"]):
        return WEEKDAY_CODES[:5]
    named = re.findall(WEEKDAY, said["days"])
    if not named:
        return WEEKDAY_CODES[5:]
    return [day[:2].upper() for day in named]
