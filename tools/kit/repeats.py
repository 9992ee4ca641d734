"""Repeats: an RRULE is counted on the wall clock, and only then placed in its zone."""

import math
import re
from calendar import weekday
from collections import deque
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

from babel.dates import get_day_names, get_month_names
from babel.units import format_unit
from dateutil.rrule import rrulestr

from .errors import ToolError
from .language import N_, _
from .phrases.interpretation import DAYS as WEEKDAYS
from .times import locale_for, show_day

UNITS = {"MINUTELY": "minute", "HOURLY": "hour", "DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
PLAIN = {
    "HOURLY": N_("hourly"),
    "DAILY": N_("daily"),
    "WEEKLY": N_("weekly"),
    "MONTHLY": N_("monthly"),
    "YEARLY": N_("yearly"),
}
DAY = f"(?:{'|'.join(WEEKDAYS)})"
SINGLE = {"FREQ": "|".join(UNITS), "INTERVAL": r"[1-9]\d{0,3}", "COUNT": r"[1-9]\d{0,2}|1000", "WKST": DAY}
SINGLE |= {"UNTIL": r"\d{8}(T\d{4}(\d\d)?Z?)?"}
LISTED = {"BYDAY": rf"([+-]?[1-5])?{DAY}", "BYHOUR": r"[01]?\d|2[0-3]", "BYMINUTE": r"[0-5]?\d"}
LISTED |= {"BYMONTH": r"0?[1-9]|1[0-2]", "BYMONTHDAY": r"-?(0?[1-9]|[12]\d|3[01])", "BYSETPOS": r"-?[1-9]\d?"}
LISTED |= {"BYYEARDAY": r"-?[1-9]\d{0,2}", "BYWEEKNO": r"-?[1-9]\d?"}
SHAPES = SINGLE | {name: f"({one})(,({one})){{0,59}}" for name, one in LISTED.items()}
DATE_PARTS = {"BYMONTH", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO", "BYSETPOS"}
# These combinations mean little, and take dateutil seconds to search.
UNSUITED = {"MINUTELY": DATE_PARTS | {"BYMINUTE"}, "HOURLY": DATE_PARTS, "DAILY": {"BYSETPOS"}}
LONGEST_CLOCK_CHANGE = timedelta(hours=3)
STEP_SECONDS = {"MINUTELY": 60, "HOURLY": 3600}
LONGEST_RHYTHM_SECONDS = 2 * 3600


def check_rule(rule: str, start: datetime) -> str:
    """The rule in standard form, without "RRULE:". Refuses one that is malformed, never fires or fires too often.

    UNTIL comes back in UTC if `start` has a zone. A monthly day that some months lack becomes their last day.
    """
    text = re.sub(r"DTSTART[^:=]*(=[^:;]*:|[:=])[\dTZ:-]+|RRULE:|\s", "", rule.upper())
    parts = parts_of(re.sub(r"UNTIL=[^;]*", lambda until: re.sub("[-:]", "", until[0]), text))
    if parts.get("FREQ") == "SECONDLY" or "," in parts.pop("BYSECOND", ""):
        raise ToolError(N_("That repeats too often. Once a minute is the most."))
    try:
        if not all(name in SHAPES and re.fullmatch(SHAPES[name], value) for name, value in parts.items()):
            raise ValueError
        if parts.keys() & UNSUITED.get(parts["FREQ"], set()) or {"COUNT", "UNTIL"} <= parts.keys():
            raise ValueError
        if until := parts.get("UNTIL"):
            last = datetime.fromisoformat(until if "T" in until else f"{until}T235959")
            last = last if last.tzinfo else last.replace(tzinfo=start.tzinfo)
            parts["UNTIL"] = f"{last.astimezone(UTC):%Y%m%dT%H%M%SZ}" if start.tzinfo else f"{last:%Y%m%dT%H%M%S}"
        parts = {"FREQ": parts["FREQ"]} | parts | _short_months(parts, start)
        fires = _ever_fires(parts, start)
    except (ValueError, KeyError, OverflowError):
        hint = "Give an RRULE such as FREQ=WEEKLY;BYDAY=MO,FR, with UNTIL or a COUNT up to 1000 if it ends."
        raise ToolError(N_("I cannot read “{rule}” as a repeat."), rule=rule[:100], hint=hint) from None
    if not fires:
        raise ToolError(N_("That repeat would never happen."))
    return _joined(parts)


def occurrences(rule: str, start: datetime, after: float) -> Iterator[float]:
    """The instants of a checked rule that are later than `after`, in order. `start` gives the zone.

    A time that the clocks skip comes as much later as they jumped, and one that they repeat comes the first time.
    A repeat of under two hours is a rhythm and not a time of day, so it goes on through the hour that comes twice.
    """
    parts = parts_of(rule)
    until = datetime.fromisoformat(parts.get("UNTIL", "99990101T000000Z")).timestamp()
    step = STEP_SECONDS.get(parts["FREQ"], math.inf) * int(parts.get("INTERVAL", 1))
    if step >= LONGEST_RHYTHM_SECONDS:
        instants = _by_wall_clock(parts, start, after)
    elif any(name.startswith("BY") for name in parts):
        instants = _with_second_passes(_by_wall_clock(parts, start, after - LONGEST_CLOCK_CHANGE.seconds), start)
    else:
        first = max(0, int((after - start.timestamp()) // step))
        instants = (start.timestamp() + step * number for number in range(first, int(parts.get("COUNT", 10**9))))
    return takewhile(lambda due: due <= until, (due for due in instants if due > after))


def _with_second_passes(instants: Iterator[float], start: datetime) -> Iterator[float]:
    second_passes: deque[float] = deque()
    for instant in instants:
        while second_passes and second_passes[0] < instant:
            yield second_passes.popleft()
        yield instant
        again = datetime.fromtimestamp(instant, start.tzinfo).replace(fold=1).timestamp()
        if again > instant:
            second_passes.append(again)
    yield from second_passes


def _by_wall_clock(parts: dict[str, str], start: datetime, after: float) -> Iterator[float]:
    """From shortly before `after` on."""
    wall = start.replace(tzinfo=None)
    near = datetime.fromtimestamp(after, start.tzinfo).replace(tzinfo=None) - LONGEST_CLOCK_CHANGE
    if parts["FREQ"] not in ("MONTHLY", "YEARLY") and "COUNT" not in parts:
        step = timedelta(**{f"{UNITS[parts['FREQ']]}s": int(parts.get("INTERVAL", 1))})
        wall += step * max(0, (near - wall) // step - 1)  # Years of an old rule need no counting through.
    skipped: list[float] = []  # These land among the times that follow the jump.
    for local in _wall_times(parts, wall):
        placed = local.replace(tzinfo=start.tzinfo, fold=0)
        instant = placed.timestamp()
        if instant > placed.replace(fold=1).timestamp():
            skipped.append(instant)
            continue
        yield from sorted({instant, *(each for each in skipped if each < instant)})
        skipped = [each for each in skipped if each > instant]
    yield from skipped


def next_occurrence(rule: str, start: datetime, after: float) -> float | None:
    return next(occurrences(rule, start, after), None)


def show_rule(rule: str, zone: ZoneInfo | None) -> str:
    """For people: "weekly (Mon, Fri)", in their language."""
    parts, locale = parts_of(rule), locale_for(zone)
    frequency, interval = parts["FREQ"], int(parts.get("INTERVAL", 1))
    period = format_unit(interval, f"duration-{UNITS[frequency]}", locale=locale)
    words = _(PLAIN[frequency]) if interval == 1 and frequency in PLAIN else _("every {period}", period=period)

    def listed(name: str) -> list[str]:
        return parts[name].split(",") if name in parts else []

    days, months = get_day_names("abbreviated", locale=locale), get_month_names("abbreviated", locale=locale)
    details = [months[int(month)] for month in listed("BYMONTH")]
    details += [f"{_place(day[:-2])} {days[WEEKDAYS.index(day[-2:])]}".strip() for day in listed("BYDAY")]
    dates = listed("BYMONTHDAY")[-1:] if "BYSETPOS" in parts else listed("BYMONTHDAY")
    details += [_("last day") if day == "-1" else _("day {number}", number=day) for day in dates]
    details += [] if dates else [_place(position) for position in listed("BYSETPOS")]
    if len(hours := listed("BYHOUR")) > 1:
        details.append(_("hours {hours}", hours="/".join(hours)))
    if until := parts.get("UNTIL"):
        details.append(_("until {day}", day=show_day(datetime.fromisoformat(until).astimezone(zone or UTC), zone)))
    details += [f"{count}×" for count in listed("COUNT")]
    return f"{words} ({', '.join(details)})" if details else words


def parts_of(rule: str) -> dict[str, str]:
    return {name: value for name, _equals, value in (part.partition("=") for part in rule.split(";") if part)}


def _joined(parts: dict[str, str]) -> str:
    return ";".join(f"{name}={value}" for name, value in parts.items())


def _place(number: str) -> str:
    return _("last") if number == "-1" else number and f"#{int(number)}"


def _wall_times(parts: dict[str, str], start: datetime) -> Iterator[datetime]:
    return iter(rrulestr(_joined({name: value for name, value in parts.items() if name != "UNTIL"}), dtstart=start))


def _short_months(parts: dict[str, str], start: datetime) -> dict[str, str]:
    """The parts that keep a rule from skipping the months which lack its day."""
    chosen = parts.keys() & (DATE_PARTS | {"BYDAY"})
    if parts["FREQ"] == "YEARLY" and not chosen and (start.month, start.day) == (2, 29):
        return {"BYMONTH": "2", "BYMONTHDAY": "-1"}
    if parts["FREQ"] != "MONTHLY" or chosen - {"BYMONTHDAY"}:
        return {}
    days = parts.get("BYMONTHDAY", str(start.day))
    if days in ("29", "30"):
        return {"BYMONTHDAY": ",".join(map(str, range(28, int(days) + 1))), "BYSETPOS": "-1"}
    return {"BYMONTHDAY": re.sub(r"(?<!-)31", "-1", days)} if "31" in days else {}


def _ever_fires(parts: dict[str, str], start: datetime) -> bool:
    """dateutil gives up only at the year 9999, so ask it about a year shortly before that with the same calendar."""
    year = next(
        year for year in range(9988 + start.year % 4, 0, -4) if weekday(year, 3, 1) == weekday(start.year, 3, 1)
    )
    twin = start.replace(year=year, tzinfo=None)
    if not (first := next(_wall_times(parts, twin), None)):
        return False
    return "UNTIL" not in parts or start + (first - twin) <= datetime.fromisoformat(parts["UNTIL"])
