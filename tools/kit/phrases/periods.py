"""Reading a phrase that names a day, a part of one or a run of days, and no time of day."""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from .amounts import read_number
from .doubt import Doubt
from .interpretation import MONTHS, interpret
from .patterns import MONTH, NUMBER_WORD, Said, scan

HOURS_OF_PART = {"morning": (6, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (17, 24), "nite": (17, 24)}
RUN_OF_DAYS = re.compile(
    r"(?:(?P<which>this|next|the coming|the) (?P<unit>weekend|week|month)"
    rf"|(?:the )?(?:next|coming) (?P<count>\d{{1,3}}|{NUMBER_WORD}) (?P<counted>day|week)s"
    rf"|in (?P<month>{MONTH}))\b",
    re.I,
)
DAY = timedelta(days=1)
SATURDAY = 5


class Period(NamedTuple):
    first: date
    days: int = 1
    hours: tuple[int, int] | None = None  # Of a part of the day.

    def edges(self) -> tuple[datetime, datetime]:
        """Its start and its end, on the wall clock."""
        midnight = datetime.combine(self.first, time())
        start, end = self.hours or (0, 24 * self.days)
        return midnight + timedelta(hours=start), midnight + timedelta(hours=end)


def read_period(text: str, now: datetime, zone: Callable[[], ZoneInfo]) -> Period | None:
    """Read text such as "Friday", "tomorrow afternoon" or "next week", wholly or not at all."""
    text = " ".join(text.lower().split())
    run = RUN_OF_DAYS.fullmatch(text)
    if run:
        return _run_of_days(run, now.astimezone(zone()).date())
    pieces, end = scan(text, 0)
    said: Said = {name: value for piece in pieces for name, value in piece.said.items()}
    slots = [piece.slot for piece in pieces]
    names_a_day = {"date", "weekday", "span"}.intersection(slots)
    if end != len(text) or len(set(slots)) < len(slots) or not names_a_day or {"clock", "repeat"}.intersection(slots):
        return None
    part = said.pop("part", "")
    last_minute = {"clock": "23:59", "hour": "23", "minute": "59"}  # So that today's own date is still to come.
    try:
        day = interpret(said | last_minute, now, zone, evening_task=False).start.date()
    except Doubt:
        return None
    return Period(day, hours=HOURS_OF_PART.get(part))


def _run_of_days(run: re.Match[str], today: date) -> Period:
    if run["count"]:
        return Period(today, int(read_number(run["count"])) * (7 if run["counted"] == "week" else 1))
    ahead = int(run["which"] == "next")
    monday = today - today.weekday() * DAY + ahead * 7 * DAY
    if run["unit"] == "weekend":
        return Period(monday + SATURDAY * DAY, 2)
    if run["unit"] == "week":
        return Period(today, 7) if run["which"] == "the coming" else Period(monday, 7)
    if run["month"]:
        ahead = (MONTHS.index(run["month"][:3]) + 1 - today.month) % 12
    first = today.replace(day=1) + relativedelta(months=ahead)
    return Period(first, (first + relativedelta(months=1) - first).days)
