"""Checking, counting and showing repeats. An RRULE is counted on the wall clock, and only then placed in its zone."""

import math
import re
from calendar import weekday
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import TypeAlias
from zoneinfo import ZoneInfo

from babel.dates import get_day_names, get_month_names
from babel.units import format_unit
from dateutil.rrule import rrulestr

from .errors import ToolError
from .language import N_, _
from .phrases import read_time
from .phrases.interpretation import WEEKDAY_CODES
from .times import locale_for, show_day

Parts: TypeAlias = dict[str, str]  # Of a rule, such as {"FREQ": "WEEKLY", "BYDAY": "MO,FR"}.

UNITS = {"MINUTELY": "minute", "HOURLY": "hour", "DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
ADVERBS = {
    "HOURLY": N_("hourly"),
    "DAILY": N_("daily"),
    "WEEKLY": N_("weekly"),
    "MONTHLY": N_("monthly"),
    "YEARLY": N_("yearly"),
}
DAY = f"(?:{'|'.join(WEEKDAY_CODES)})"
SINGLE_VALUES = {
    "FREQ": "|".join(UNITS),
    "INTERVAL": r"[1-9]\d{0,3}",
    "COUNT": r"[1-9]\d{0,2}|1000",
    "WKST": DAY,
    "UNTIL": r"\d{8}(T\d{4}(\d\d)?Z?)?",
}
LISTED_VALUES = {
    "BYDAY": rf"([+-]?[1-5])?{DAY}",
    "BYHOUR": r"[01]?\d|2[0-3]",
    "BYMINUTE": r"[0-5]?\d",
    "BYMONTH": r"0?[1-9]|1[0-2]",
    "BYMONTHDAY": r"-?(0?[1-9]|[12]\d|3[01])",
    "BYSETPOS": r"-?[1-9]\d?",
    "BYYEARDAY": r"-?[1-9]\d{0,2}",
    "BYWEEKNO": r"-?[1-9]\d?",
}
VALUE_PATTERNS = SINGLE_VALUES | {name: f"({one})(,({one})){{0,59}}" for name, one in LISTED_VALUES.items()}
DATE_PARTS = {"BYMONTH", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO", "BYSETPOS"}
# These combinations mean little, and take dateutil seconds to search.
REFUSED_PARTS = {"MINUTELY": DATE_PARTS | {"BYMINUTE"}, "HOURLY": DATE_PARTS, "DAILY": {"BYSETPOS"}}
LONGEST_CLOCK_CHANGE = timedelta(hours=3)
STEP_SECONDS = {"MINUTELY": 60, "HOURLY": 3600}
LONGEST_RHYTHM_SECONDS = 2 * 3600


def check_rule(rule: str, start: datetime) -> str:
    """Put a rule in standard form, without "RRULE:". Refuse one that is malformed, never fires or fires too often.

    UNTIL comes back in UTC if `start` has a zone. A monthly day that some months lack becomes their last day.
    """
    rule = _rule_in_words(rule, start) or rule
    text = re.sub(r"DTSTART[^:=]*(=[^:;]*:|[:=])[\dTZ:-]+|RRULE:|\s", "", rule.upper())
    text = re.sub(r"UNTIL=[^;]*", lambda until: re.sub("[-:]", "", until[0]), text)
    parts = parse_rule(text)
    seconds = parts.pop("BYSECOND", "")
    if parts.get("FREQ") == "SECONDLY" or "," in seconds:
        raise ToolError(N_("That repeats too often. Once a minute is the most."))
    try:
        _check_parts(parts)
        if "UNTIL" in parts:
            parts["UNTIL"] = _standard_until(parts["UNTIL"], start)
        parts = {"FREQ": parts["FREQ"]} | parts | _parts_for_short_months(parts, start)
        fires = _ever_fires(parts, start)
    except (ValueError, KeyError, OverflowError):
        hint = "Give an RRULE such as FREQ=WEEKLY;BYDAY=MO,FR, with UNTIL or a COUNT up to 1000 if it ends."
        raise ToolError(N_("I cannot read “{rule}” as a repeat."), rule=rule[:100], hint=hint) from None
    if not fires:
        raise ToolError(N_("That repeat would never happen."))
    return join_parts(parts)


def _rule_in_words(text: str, start: datetime) -> str:
    """The rule that a phrase such as "weekly" or "every other Monday" gives, if the text is one."""
    text = text.strip().lower()
    if text in ("daily", "weekly", "monthly", "yearly"):
        return f"FREQ={text}"
    zone = start.tzinfo if isinstance(start.tzinfo, ZoneInfo) else ZoneInfo("UTC")
    for phrase in (text, f"{text} at noon"):
        read = read_time(phrase, start, lambda: zone)
        if read and read.rule:
            return read.rule
    unit = re.fullmatch("(?:every|each) (week|month|year)", text)
    return f"FREQ={unit[1]}ly" if unit else ""


def occurrences(rule: str, start: datetime, after: float) -> Iterator[float]:
    """Yield the instants of a checked rule that are later than `after`, in order. `start` gives the zone.

    A time that the clocks skip comes as much later as they jumped, and one that they repeat comes the first time.
    A repeat of under two hours is a rhythm and not a time of day, so it goes on through the hour that comes twice.
    """
    parts = parse_rule(rule)
    until = datetime.fromisoformat(parts.get("UNTIL", "99990101T000000Z")).timestamp()
    step = STEP_SECONDS.get(parts["FREQ"], math.inf) * _interval(parts)
    if step >= LONGEST_RHYTHM_SECONDS:
        instants = _by_wall_clock(parts, start, after)
    elif any(name.startswith("BY") for name in parts):
        first_passes = _by_wall_clock(parts, start, after - LONGEST_CLOCK_CHANGE.seconds)
        instants = _with_second_passes(first_passes, start)
    else:
        instants = _by_elapsed_time(parts, start.timestamp(), step, after)
    later = (instant for instant in instants if instant > after)
    return takewhile(lambda instant: instant <= until, later)


def next_occurrence(rule: str, start: datetime, after: float) -> float | None:
    return next(occurrences(rule, start, after), None)


def show_rule(rule: str, zone: ZoneInfo | None) -> str:
    """Write a rule for people: "weekly (Mon, Fri)", in their language."""
    parts = parse_rule(rule)
    frequency = parts["FREQ"]
    interval = _interval(parts)
    if interval == 1 and frequency in ADVERBS:
        words = _(ADVERBS[frequency])
    else:
        period = format_unit(interval, f"duration-{UNITS[frequency]}", locale=locale_for(zone))
        words = _("every {period}", period=period)
    details = _show_days(parts, zone)
    hours = _values_of(parts, "BYHOUR")
    if len(hours) > 1:
        details.append(_("hours {hours}", hours="/".join(hours)))
    if parts.get("UNTIL"):
        last = datetime.fromisoformat(parts["UNTIL"]).astimezone(zone or UTC)
        details.append(_("until {day}", day=show_day(last, zone)))
    if "COUNT" in parts:
        details.append(f"{parts['COUNT']}×")
    return f"{words} ({', '.join(details)})" if details else words


def parse_rule(rule: str) -> Parts:
    parts = {}
    for part in filter(None, rule.split(";")):
        name, _equals, value = part.partition("=")
        parts[name] = value
    return parts


def join_parts(parts: Parts) -> str:
    return ";".join(f"{name}={value}" for name, value in parts.items())


def _interval(parts: Parts) -> int:
    return int(parts.get("INTERVAL", 1))


def _values_of(parts: Parts, name: str) -> list[str]:
    if name not in parts:
        return []
    return parts[name].split(",")


def _check_parts(parts: Parts) -> None:
    """Raise ValueError or KeyError unless each part is well formed and they go together."""
    for name, value in parts.items():
        if not re.fullmatch(VALUE_PATTERNS[name], value):
            raise ValueError
    if parts.keys() & REFUSED_PARTS.get(parts["FREQ"], set()):
        raise ValueError
    if "COUNT" in parts and "UNTIL" in parts:
        raise ValueError


def _standard_until(until: str, start: datetime) -> str:
    """Write UNTIL with a time, which is the end of its day if it had none, and in UTC if `start` has a zone."""
    if "T" not in until:
        until += "T235959"
    last = datetime.fromisoformat(until)
    if not start.tzinfo:
        return f"{last:%Y%m%dT%H%M%S}"
    if not last.tzinfo:
        last = last.replace(tzinfo=start.tzinfo)
    return f"{last.astimezone(UTC):%Y%m%dT%H%M%SZ}"


def _parts_for_short_months(parts: Parts, start: datetime) -> Parts:
    """The parts that keep a rule from skipping the months which lack its day."""
    chosen = parts.keys() & (DATE_PARTS | {"BYDAY"})
    if parts["FREQ"] == "YEARLY" and not chosen and (start.month, start.day) == (2, 29):
        return {"BYMONTH": "2", "BYMONTHDAY": "-1"}
    if parts["FREQ"] != "MONTHLY" or chosen - {"BYMONTHDAY"}:
        return {}
    days = parts.get("BYMONTHDAY", str(start.day))
    if days in ("29", "30"):
        from_28th = range(28, int(days) + 1)
        return {"BYMONTHDAY": ",".join(map(str, from_28th)), "BYSETPOS": "-1"}
    if "31" in days:
        return {"BYMONTHDAY": re.sub(r"(?<!-)31", "-1", days)}
    return {}


def _ever_fires(parts: Parts, start: datetime) -> bool:
    """Whether a rule has any occurrence.

    dateutil gives up only at the year 9999, so it is asked about a year shortly before that with the same calendar.
    """
    late_year = 9988 + start.year % 4
    while weekday(late_year, 3, 1) != weekday(start.year, 3, 1):
        late_year -= 4
    late_start = start.replace(year=late_year, tzinfo=None)
    first = next(_wall_times(parts, late_start), None)
    if not first:
        return False
    return "UNTIL" not in parts or start + (first - late_start) <= datetime.fromisoformat(parts["UNTIL"])


def _wall_times(parts: Parts, start: datetime) -> Iterator[datetime]:
    """A rule's times on the wall clock, with no zone and without regard to UNTIL."""
    endless = {name: value for name, value in parts.items() if name != "UNTIL"}
    return iter(rrulestr(join_parts(endless), dtstart=start))


def _by_elapsed_time(parts: Parts, start: float, step: float, after: float) -> Iterator[float]:
    """Instants that are `step` seconds apart, from shortly before `after` on."""
    steps_passed = max(0, int((after - start) // step))
    count = int(parts.get("COUNT", 10**9))
    return (start + step * number for number in range(steps_passed, count))


def _by_wall_clock(parts: Parts, start: datetime, after: float) -> Iterator[float]:
    """The instants of a rule's times on the wall clock, from shortly before `after` on."""
    wall_start = start.replace(tzinfo=None)
    shortly_before = datetime.fromtimestamp(after, start.tzinfo).replace(tzinfo=None) - LONGEST_CLOCK_CHANGE
    if parts["FREQ"] not in ("MONTHLY", "YEARLY") and "COUNT" not in parts:
        unit = UNITS[parts["FREQ"]]
        step = timedelta(**{f"{unit}s": _interval(parts)})
        steps_passed = (shortly_before - wall_start) // step
        wall_start += step * max(0, steps_passed - 1)  # Years of an old rule need no counting through.
    skipped: list[float] = []  # Times that the clocks jump over. They land among those that follow the jump.
    for wall_time in _wall_times(parts, wall_start):
        placed = wall_time.replace(tzinfo=start.tzinfo, fold=0)
        instant = placed.timestamp()
        if instant > placed.replace(fold=1).timestamp():
            skipped.append(instant)
            continue
        yield from sorted({each for each in skipped if each < instant})
        yield instant
        skipped = [each for each in skipped if each > instant]
    yield from skipped


def _with_second_passes(instants: Iterator[float], start: datetime) -> Iterator[float]:
    """Add the second instant of each time that the clocks repeat, keeping the order."""
    second_passes: deque[float] = deque()
    for instant in instants:
        while second_passes and second_passes[0] < instant:
            yield second_passes.popleft()
        yield instant
        again = datetime.fromtimestamp(instant, start.tzinfo).replace(fold=1).timestamp()
        if again > instant:
            second_passes.append(again)
    yield from second_passes


def _show_days(parts: Parts, zone: ZoneInfo | None) -> list[str]:
    """Write each month, day of the week and day of the month that a rule names."""
    locale = locale_for(zone)
    month_names = get_month_names("abbreviated", locale=locale)
    day_names = get_day_names("abbreviated", locale=locale)
    shown = [month_names[int(month)] for month in _values_of(parts, "BYMONTH")]
    for day in _values_of(parts, "BYDAY"):
        position = day[:-2]
        name = day_names[WEEKDAY_CODES.index(day[-2:])]
        shown.append(f"{_show_position(position)} {name}" if position else name)
    dates = _values_of(parts, "BYMONTHDAY")
    if "BYSETPOS" in parts:
        dates = dates[-1:]  # The others only stand in for it in short months.
    shown += [_("last day") if day == "-1" else _("day {number}", number=day) for day in dates]
    if not dates:
        shown += map(_show_position, _values_of(parts, "BYSETPOS"))
    return shown


def _show_position(position: str) -> str:
    return _("last") if position == "-1" else f"#{int(position)}"
