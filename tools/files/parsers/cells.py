"""Numbers and dates as people write them. Each has two readings, since 1.234 and 01/02/2024 may mean two things."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import Any

# With a decimal point or the day first; with a decimal comma or the month first; and the unit. None fits no reading.
Readings = tuple[Any, Any, str]
UNREADABLE: Readings = (None, None, "")
BLANKS = {"", "-", "–", "—", "n/a", "N/A", "na", "NA", "NaN", "nan", "null", "NULL", "None", "#N/A"}

MONEY = r"[A-Z]{0,2}[$€£¥₹₽₩₺₴₪]|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|INR|RUB|BRL|MXN|PLN|SEK|NOK|DKK|CZK|kr\.?|zł|руб\.?"
MEASURES = r"[kcm]?[mgl]|lbs?|oz|mi|h|min|ms|s|kWh|°[CF]|pcs"
PLAIN = re.compile(r"-?\d{1,15}(\.\d+)?", re.A)
NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{MONEY})? ?(?P<inner>-)?(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)"
    rf"(?P<power>[eE][-+]?\d\d?)?(?P<last>-)? ?(?P<after>{MONEY}|%|(?<= )(?:{MEASURES}))?(?(open)\))"
)
GROUPED = r"(\d{{0,15}}|[1-9]\d{{0,2}}([{0}' ]\d\d\d){{1,4}}|[1-9]\d?(,\d\d)+,\d\d\d(?=\.|$))([{1}]\d+)?"
STYLES = [(re.compile(GROUPED.format(*marks)), str.maketrans(marks[1], ".", marks[0] + "' ")) for marks in (",.", ".,")]
MOMENT = re.compile(
    r"(.{6,20}?)(?:(?:T|,? )(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AP]M)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?", re.I
)
PLAIN_DAYS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
SERIAL_ZERO = datetime(1899, 12, 30)


def number(cell: Any) -> Readings:
    if not isinstance(cell, str):
        return cell, cell, ""
    if (plain := PLAIN.fullmatch(cell)) and (not plain[1] or len(plain[1]) != 4):  # By far the commonest, so first.
        return (float(cell), None, "") if plain[1] else (int(cell), int(cell), "")
    if not (match := NUMBER.fullmatch(unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'"))):
        return UNREADABLE
    digits, power = match["digits"], match["power"] or ""
    sign = "-" if match["open"] or "-" in match.group("sign", "inner", "last") else ""
    point, comma = (
        float(sign + digits.translate(marks) + power) if fits.fullmatch(digits) else None for fits, marks in STYLES
    )
    return point, comma, match["before"] or match["after"] or ""


def moment(cell: Any) -> Readings:
    """As ISO 8601, and in UTC if it has an offset."""
    if not isinstance(cell, str) or not (match := MOMENT.fullmatch(cell)):
        return UNREADABLE
    day, hour, minute, second, half, offset = match.groups()
    if not hour:
        return *_days(day), ""
    hour = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
    first, other = (each and f"{each} {hour:02}:{minute}:{second or '00'}" for each in _days(day))
    if offset:
        return _in_utc(first, offset), _in_utc(other, offset), "UTC"
    return first, other, ""


def serial_day(cell: Any) -> Readings:
    """What a spreadsheet leaves of a date when its format is lost."""
    days = number(cell)[0]
    if not days or not 20_000 < days < 60_000:
        return UNREADABLE
    text = str(SERIAL_ZERO + timedelta(seconds=round(days * 86400))).removesuffix(" 00:00:00")
    return text, text, ""


def hours(cell: Any) -> float | None:
    """Of a time of day, or a length of time."""
    clock = re.fullmatch(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d))?", str(cell))
    return clock and int(clock[1]) + int(clock[2]) / 60 + int(clock[3] or 0) / 3600


def truth(cell: Any) -> Readings:
    value = {"true": 1, "false": 0}.get(str(cell).lower())
    return value, value, ""


@cache
def _days(text: str) -> tuple[str | None, str | None]:
    if len(parts := re.split(r"[-/., ]+", text)) != 3:
        return None, None
    if not re.fullmatch(r"\d\d?([-/.])\d\d?\1(\d\d){1,2}", text):
        return (day := _parsed(parts, *PLAIN_DAYS)), day
    day_first = _parsed(parts, "%d %m %Y", "%d %m %y")
    return day_first, day_first if "." in text else _parsed(parts, "%m %d %Y", "%m %d %y")  # Nobody dots month first.


def _parsed(parts: list[str], *layouts: str) -> str | None:
    for layout in layouts:
        with suppress(ValueError):
            if (day := datetime.strptime(" ".join(parts), layout).date()) >= date(1800, 1, 1):
                return day.isoformat()
    return None


def _in_utc(local: str | None, offset: str) -> str | None:
    with suppress(ValueError):
        return str(datetime.fromisoformat(f"{local}{offset.upper().replace('UTC', 'Z')}").astimezone(UTC))[:-6]
    return None


def shape_of(row: list[Any]) -> str:
    """A letter a cell: blank, number, date or words."""
    return "".join(
        " " if cell == "" else "n" if number(cell)[:2] != UNREADABLE[:2] else "d" if any(moment(cell)) else "w"
        for cell in row
    )
