"""From the pieces of a phrase to a start and a rule."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta
from dateutil.rrule import rrulestr

from tools.kit.errors import ToolError
from tools.kit.language import N_

from .patterns import HALF_HOUR, NUMBERS, QUARTER_HOUR, TERM, THREE_QUARTERS, WEEKDAY, WORKDAYS

Said: TypeAlias = dict[str, str]
DAYS = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"]
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
SECONDS = {"s": 1, "m": 60, "h": 3600}
FREQUENCIES = {"s": "SECONDLY", "m": "MINUTELY", "h": "HOURLY", "d": "DAILY", "w": "WEEKLY", "mo": "MONTHLY"}
FREQUENCIES |= {"y": "YEARLY"}
NAMED_WITH = {"d": set(), "w": {"weekday"}, "mo": {"day"}, "y": {"day", "month"}}
PLACES = {"first": 1, "second": 2, "third": 3, "fourth": 4, "last": -1, "1st": 1, "2nd": 2, "3rd": 3, "4th": 4}
FRACTIONS = {"half past": 30, "quarter past": 15, "quarter to": -15}
HOURS = {"morning": range(1, 12), "afternoon": range(12, 19), "evening": range(16, 24)}
NIGHT = range(17, 24)
EARLIEST_BARE_HOUR = time(7, 1)  # "At 5" and "at 7" are as likely to be in the evening.


class Doubt(Exception):
    """The phrase may mean more than one thing."""


class Reading(NamedTuple):
    start: datetime
    rule: str = ""
    task: str = ""


def interpret(said: Said, now: datetime, zone: Callable[[], ZoneInfo], evening: bool) -> Reading:
    """`evening` says that the task sounds like one for the evening."""
    unit, interval = _unit(said.get("unit", "")), _number(said.get("interval", "1"))
    slots = said.keys() & {"span", "clock", "daypart", "date", "weekday", "repeat"}
    try:
        if slots == {"span"}:
            days, elapsed = _span(said["length"])
            return Reading((now.astimezone(zone()) + days if days else now).astimezone(UTC) + elapsed)
        if slots == {"repeat"} and unit in SECONDS:
            unit, interval = (unit, interval) if interval % 1 == 0 else ("m", 30)
            start = now + timedelta(seconds=SECONDS[unit] * interval)
            return Reading(start, f"FREQ={FREQUENCIES[unit]};INTERVAL={interval:g}")
        _require("clock" in said and unit not in SECONDS and ("needs_day" not in said or len(slots) > 1))
        local = now.astimezone(zone())
        today = datetime.combine(local, _clock(said, local, evening), local.tzinfo).replace(fold=0)
        return (
            _repeating(said, today, local, unit, interval) if "repeat" in said else Reading(_once(said, today, local))
        )
    except (ValueError, OverflowError):
        raise ToolError(N_("There is no such date or time.")) from None


def _require(certain: object) -> None:
    if not certain:
        raise Doubt


def _number(text: str) -> float:
    if text[0].isdigit():
        return float(text.replace(",", "."))
    return 0.5 if text == "half" else sum(NUMBERS[word] for word in re.findall(r"\w+", text))


def _unit(word: str) -> str:
    return "mo" if word.startswith("mo") else word[:1]


def _span(text: str) -> tuple[relativedelta, timedelta]:
    """Days and longer are counted on the calendar, and the rest as time that passes."""
    for written, plain in ((THREE_QUARTERS, "45m"), (HALF_HOUR, "30m"), (QUARTER_HOUR, "15m"), (r"h\d\d$", r"\g<0>m")):
        text = re.sub(written, plain, text)
    terms = re.findall(TERM, text)
    amounts = {_unit(unit): _number(number) + (0.5 if half or then else 0) for number, half, unit, then in terms}
    whole = {unit: int(amount) for unit, amount in amounts.items() if unit not in SECONDS and amount % 1 == 0}
    _require(len(amounts) == len(terms) and amounts.keys() <= {*whole, *SECONDS})
    days = relativedelta(years=whole.get("y", 0), months=whole.get("mo", 0), weeks=whole.get("w", 0))
    elapsed = sum(amounts.get(unit, 0) * seconds for unit, seconds in SECONDS.items())
    return days + timedelta(days=whole.get("d", 0)), timedelta(seconds=elapsed)


def _clock(said: Said, now: datetime, evening: bool) -> time:
    written, part, meridiem = said.get("hour", ""), said.get("part"), said.get("meridiem")
    hour = int(_number(written)) if written else 0 if said["named"] == "midnight" else 12
    _require(hour != 24 and not (hour > 12 and meridiem == "a"))
    bare = written and 1 <= hour <= 12 and written[0] != "0"
    if hour == 12 and not meridiem and part in ("night", "nite") and written:
        meridiem = "a"
    if hour <= 12 and (meridiem or (part and bare)):
        hour = hour % 12 + (12 if meridiem == "p" or (not meridiem and part != "morning") else 0)
    clock = time(hour, int(_number(said.get("minute", "0"))))
    if fraction := said.get("fraction"):
        minutes = FRACTIONS.get(fraction) or int(_number(fraction.removesuffix(" past")))
        _require(minutes > 0 or hour % 12)  # Is "quarter to 12am" near noon or midnight?
        clock = time(*divmod(hour * 60 + minutes, 60))
    if hour == 0 and not written.startswith("0"):  # Is "Friday at midnight" its start or its end?
        _require(not said.keys() & {"days", "day", "either", "span"} and said.get("near", "to") == "to")
        _require(part in (None, "night", "nite"))
    elif part:
        _require(hour in HOURS.get(part, NIGHT))
    if not bare or meridiem or part or "exact" in said or hour == 12:
        return clock
    later = clock.replace(hour=clock.hour + 12)
    if said.get("near") == "today" and clock <= now.time():
        return later
    dated = said.keys() & {"span", "date", "weekday", "repeat"}
    _require(clock >= EARLIEST_BARE_HOUR and not evening and (dated or not clock <= now.time() < later))
    return clock


def _once(said: Said, today: datetime, now: datetime) -> datetime:
    """`today` is at the time that was named."""
    if "span" in said:
        days, elapsed = _span(said["length"])
        _require(not elapsed and not said.keys() & {"date", "weekday"})
        return today + days
    if near := said.get("near"):
        ahead = 2 if "after" in near else {"yesterday": -1, "today": 0, "this": 0, "to": 0}.get(near, 1)
        start = today + timedelta(days=1 if near == "to" and today.hour == 0 else ahead)
    elif "date" in said:
        month, day = _date(said)
        if month and "year" in said:
            start = today.replace(int(said["year"]), month, day)
        else:
            start = _first(f"FREQ=YEARLY;BYMONTH={month}" if month else "FREQ=MONTHLY", f"BYMONTHDAY={day}", today, now)
            _require((start - today).days < (358 if month else 32))  # Was a day that has just passed meant?
    elif "weekday" in said:
        return _on_weekday(said, today, now)
    else:
        return _first("FREQ=DAILY", "", today, now)
    _require("weekday" not in said or _weekdays(said) == [DAYS[start.weekday()]])
    return start


def _on_weekday(said: Said, today: datetime, now: datetime) -> datetime:
    which, ahead = said.get("which", ""), DAYS.index(_weekdays(said)[0]) - today.weekday()
    if which.startswith("next"):
        # While this week still has a Friday to come, people differ on "next Friday", and on Sundays on "next week".
        _require((ahead <= 0 or which == "next week") and today.weekday() != 6)
        return today + timedelta(days=ahead + 7)
    if ahead == 0 and which != "this":
        _require(today <= now)
        return today + timedelta(days=7)
    return today + timedelta(days=ahead % 7)


def _repeating(said: Said, today: datetime, now: datetime, unit: str, interval: float) -> Reading:
    _require(not said.keys() & {"span", "near", "year", "which"})
    unit = "d" if "daily" in said else unit or ("y" if "month" in said and "date" not in said else "w")
    month, day = _date(said)
    place = PLACES.get(said.get("place", ""))
    named = {name for name, value in (("weekday", "days" in said), ("day", day), ("month", month)) if value}
    _require(not said.keys() & {"date", "weekday"} if place else named == NAMED_WITH[unit])
    if place:
        days = f"BYDAY={place}{_weekdays(said)[0]}" if "days" in said else f"BYMONTHDAY={place}"
    elif unit == "w":
        days = f"BYDAY={','.join(_weekdays(said))}"
    else:
        days = (f"BYMONTH={month};" if month else "") + (f"BYMONTHDAY={day}" if day else "")
    frequency = f"FREQ={FREQUENCIES[unit]}"
    if interval == 1:
        return Reading(today, f"{frequency};{days}")
    return Reading(_first(frequency, days, today, now), f"{frequency};INTERVAL={interval:g};{days}")


def _first(frequency: str, days: str, today: datetime, now: datetime) -> datetime:
    return next(start for start in rrulestr(f"{frequency};{days}".strip(";"), dtstart=today) if start > now)


def _date(said: Said) -> tuple[int, int]:
    """The month and the day, each 0 if it is not named."""
    named = said.get("month", "0")
    month, day = int(named) if named.isdigit() else MONTHS.index(named[:3]) + 1, int(said.get("day", 0))
    if "either" in said:
        month, day = sorted(map(int, said["either"].split("/")))
        _require(month == day or day > 12)
    if said.keys() & {"day", "either"}:
        date(2000, month if said.keys() & {"month", "either"} else 1, day)  # Raises if no year has it.
    return month, day


def _weekdays(said: Said) -> list[str]:
    if re.match(WORKDAYS, said["days"]):
        return DAYS[:5]
    return [day[:2].upper() for day in re.findall(WEEKDAY, said["days"])] or DAYS[5:]
