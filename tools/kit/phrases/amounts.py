"""Reading numbers, units and lengths of time."""

import re
from datetime import timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from .doubt import doubt_if
from .patterns import HALF_HOUR, NUMBERS, QUARTER_HOUR, TERM, THREE_QUARTERS

SECONDS_IN = {"s": 1, "m": 60, "h": 3600}
# The last turns "2h15" into "2h15m".
PLAIN_SPELLINGS = {THREE_QUARTERS: "45m", HALF_HOUR: "30m", QUARTER_HOUR: "15m", r"h\d\d$": r"\g<0>m"}


class Span(NamedTuple):
    """A length of time. Days and longer are counted on the calendar, and the rest as time that passes."""

    on_calendar: relativedelta
    elapsed: timedelta


def read_number(text: str) -> float:
    """Read "2,5", "half" or "twenty-five"."""
    if text[0].isdigit():
        return float(text.replace(",", "."))
    if text == "half":
        return 0.5
    return sum(NUMBERS[word] for word in re.findall(r"\w+", text))


def read_unit(word: str) -> str:
    """Shorten a unit to s, m, h, d, w, mo or y."""
    return "mo" if word.startswith("mo") else word[:1]


def read_span(text: str) -> Span:
    """Read a length such as "1 day, 2 hours". A unit named twice, or a fraction of a day or more, is in doubt."""
    for written, plain in PLAIN_SPELLINGS.items():
        text = re.sub(written, plain, text)
    amounts: dict[str, float] = {}
    for number, half_before, unit_word, half_after in re.findall(TERM, text):
        unit = read_unit(unit_word)
        amount = read_number(number)
        if half_before or half_after:
            amount += 0.5
        doubt_if(unit in amounts)
        doubt_if(unit not in SECONDS_IN and amount % 1)
        amounts[unit] = amount
    years, months, weeks, days = (int(amounts.get(unit, 0)) for unit in ("y", "mo", "w", "d"))
    seconds = sum(amounts.get(unit, 0) * length for unit, length in SECONDS_IN.items())
    return Span(relativedelta(years=years, months=months, weeks=weeks, days=days), timedelta(seconds=seconds))
