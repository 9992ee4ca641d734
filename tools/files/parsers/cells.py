"""Reading numbers and dates as people write them.

A cell is read in two styles, since 1.234 and 01/02/2024 may each mean two things.
"""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any, Final, TypeAlias

from .currencies import is_currency

Cell: TypeAlias = str | int | float  # Text, or a workbook's own number.
# The value in each style, None where that style does not fit, and then the unit, and then DEBIT or CREDIT.
# It is a plain tuple because one is made for every different cell.
Readings: TypeAlias = tuple[Any, Any, str, str]
POINT_OR_DAY_FIRST: Final = 0
COMMA_OR_MONTH_FIRST: Final = 1
STYLES = (POINT_OR_DAY_FIRST, COMMA_OR_MONTH_FIRST)
UNIT: Final = 2
MARK: Final = 3
UNREADABLE: Readings = (None, None, "", "")

# The letters of a row's shape.
BLANK = " "
NUMBER = "n"
DATE = "d"
WORDS = "w"

BLANKS = {"", "-", "–", "—", "n/a", "N/A", "na", "NA", "NaN", "nan", "null", "NULL", "None", "#N/A"}
BOOLEANS = {"true": 1, "false": 0}
MEASURE = re.compile(r"[kcm]?[mgl]|lbs?|oz|mi|h|min|ms|s|kWh|°[CF]|pcs")
AFFIX = r"[^-+\d\s.,()]{1,4}\.?"  # What may be a currency or a measure.
DEBIT = "DR"
CREDIT = "CR"
MARKS = dict.fromkeys(["DR", "DB", "D", "S"], DEBIT) | dict.fromkeys(["CR", "C", "H"], CREDIT)
CENTS = re.compile(r"[.,]\d\d$")
PLAIN_NUMBER = re.compile(r"-?\d{1,15}(?:\.(\d+))?", re.A)
WRITTEN_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{AFFIX})?? ?(?P<inner>[-+])?(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)"
    rf"(?P<power>[eE][-+]?\d\d?)?(?P<last> ?[-+])?(?P<space> )?(?P<after>{AFFIX})??"
    r"(?: ?\(?(?P<mark>(?i:DR|DB|CR)|(?<=[.,]\d\d )[DCSH])\.?\)?)?(?(open)\))"
)
# Digits that are not grouped, are grouped by threes, or are grouped as in India. Then any decimals.
DIGITS = r"(\d{{0,15}}|[1-9]\d{{0,2}}([{group}' ]\d\d\d){{1,4}}{indian})([{decimal}]\d+)?"
DIGITS_WITH_POINT = re.compile(DIGITS.format(group=",", decimal=".", indian=r"|[1-9]\d?(,\d\d)+,\d\d\d"))
DIGITS_WITH_COMMA = re.compile(DIGITS.format(group=".", decimal=",", indian=""))
POINT_TO_PLAIN = str.maketrans("", "", ",' ")
COMMA_TO_PLAIN = str.maketrans(",", ".", ".' ")

DAY_AND_TIME = re.compile(
    r"(.{6,20}?)(?:(?:T|,? )(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AP]M)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?", re.I
)
DAY_OR_MONTH_FIRST = re.compile(r"\d\d?([-/.])\d\d?\1(\d\d){1,2}")
UNAMBIGUOUS_LAYOUTS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
COMPACT_DAY = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")
EARLIEST_DAY = date(1800, 1, 1)
SERIAL_ZERO = datetime(1899, 12, 30)
HOURS_AND_MINUTES = re.compile(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d))?")


def plain_number(number: float) -> float:
    """A workbook's own number, as an int if it is whole."""
    return int(number) if number % 1 == 0 and abs(number) < 1e15 else number


def read_number(cell: Cell) -> Readings:
    """Read a number with a decimal point and with a decimal comma. Its unit is a currency, a measure or %."""
    if not isinstance(cell, str):
        return cell, cell, "", ""
    plain = PLAIN_NUMBER.fullmatch(cell)  # By far the commonest, so first.
    if plain:
        decimals = plain[1]
        if not decimals:
            whole = int(cell)
            return whole, whole, "", ""
        if len(decimals) != 3:  # Three may be thousands.
            return float(cell), None, "", ""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-").replace("’", "'")
    match = WRITTEN_NUMBER.fullmatch(text)
    if not match:
        return UNREADABLE
    before, after = match.group("before", "after")
    is_measure = after == "%" or (match["space"] and MEASURE.fullmatch(after or ""))
    is_in_rand = before == "R" and CENTS.search(match["digits"])  # R101 may be a room.
    if (before and not is_in_rand and not is_currency(before)) or (after and not is_measure and not is_currency(after)):
        return UNREADABLE
    mark = MARKS.get((match["mark"] or "").upper(), "")
    is_negative = match["open"] or mark == DEBIT or "-" in match.group("sign", "inner") or "-" in (match["last"] or "")
    sign = "-" if is_negative else ""
    digits = match["digits"]
    power = match["power"] or ""
    with_point = None
    if DIGITS_WITH_POINT.fullmatch(digits):
        with_point = float(sign + digits.translate(POINT_TO_PLAIN) + power)
    with_comma = None
    if DIGITS_WITH_COMMA.fullmatch(digits):
        with_comma = float(sign + digits.translate(COMMA_TO_PLAIN) + power)
    return with_point, with_comma, before or after or "", mark


def read_date(cell: Cell) -> Readings:
    """Read a date and any time, day first and month first. It comes as ISO 8601, and in UTC if it has an offset."""
    if not isinstance(cell, str):
        return UNREADABLE
    match = DAY_AND_TIME.fullmatch(cell)
    if not match:
        return UNREADABLE
    day, written_hour, minute, second, meridiem, offset = match.groups()
    day_first, month_first = _read_day(day)
    if not written_hour:
        return day_first, month_first, "", ""
    hour = int(written_hour)
    if meridiem:
        hour %= 12
        if meridiem.upper() == "PM":
            hour += 12
    clock = f"{hour:02}:{minute}:{second or '00'}"
    unit = "UTC" if offset else ""
    return _with_time(day_first, clock, offset), _with_time(month_first, clock, offset), unit, ""


def read_serial_date(cell: Cell) -> Readings:
    """Read 20260131, or the count of days that a spreadsheet leaves of a date when its format is lost."""
    compact = COMPACT_DAY.fullmatch(str(cell))
    if compact:
        day = _parse_day(list(compact.groups()), "%Y %m %d")
        return day, day, "", ""
    days = read_number(cell)[POINT_OR_DAY_FIRST]
    if not days or not 20_000 < days < 60_000:  # From 1954 to 2064.
        return UNREADABLE
    moment = SERIAL_ZERO + timedelta(seconds=round(days * 86400))
    text = str(moment).removesuffix(" 00:00:00")
    return text, text, "", ""


def read_boolean(cell: Cell) -> Readings:
    value = BOOLEANS.get(str(cell).lower())
    return value, value, "", ""


def read_hours(cell: Cell) -> float | None:
    """Read a time of day or a length of time, such as 8:30, as a number of hours."""
    match = HOURS_AND_MINUTES.fullmatch(str(cell))
    if not match:
        return None
    hours, minutes, seconds = match.groups("0")
    return int(hours) + int(minutes) / 60 + int(seconds) / 3600


def has_value(readings: Readings) -> bool:
    """Whether a cell could be read in either style."""
    return readings[POINT_OR_DAY_FIRST] is not None or readings[COMMA_OR_MONTH_FIRST] is not None


def shape_of(row: list[Cell]) -> str:
    """A letter for each cell: BLANK, NUMBER, DATE or WORDS."""
    return "".join(map(_letter_for, row))


@lru_cache(10_000)
def _letter_for(cell: Cell) -> str:
    if cell in BLANKS:
        return BLANK
    if has_value(read_number(cell)):
        return NUMBER
    if has_value(read_date(cell)):
        return DATE
    return WORDS


@lru_cache(30_000)
def _read_day(text: str) -> tuple[str | None, str | None]:
    """Read a date that has no time, day first and month first."""
    parts = re.split(r"[-/., ]+", text)
    if len(parts) != 3:
        return None, None
    if not DAY_OR_MONTH_FIRST.fullmatch(text):
        day = _parse_day(parts, *UNAMBIGUOUS_LAYOUTS)
        return day, day
    return _parse_day(parts, "%d %m %Y", "%d %m %y"), _parse_day(parts, "%m %d %Y", "%m %d %y")


def _parse_day(parts: list[str], *layouts: str) -> str | None:
    for layout in layouts:
        with suppress(ValueError):
            day = datetime.strptime(" ".join(parts), layout).date()
            if day >= EARLIEST_DAY:
                return day.isoformat()
    return None


def _with_time(day: str | None, clock: str, offset: str | None) -> str | None:
    """Join a day and a time, and convert them to UTC if they have an offset."""
    if not day:
        return None
    if not offset:
        return f"{day} {clock}"
    offset = offset.upper().replace("UTC", "Z")
    try:
        in_utc = datetime.fromisoformat(f"{day} {clock}{offset}").astimezone(UTC)
    except ValueError:
        return None
    return str(in_utc).removesuffix("+00:00")
