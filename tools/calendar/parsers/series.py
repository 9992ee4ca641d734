"""Working with a series' rule: its occurrences in a range, its last start, and its month."""

import math
import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any, cast

from dateutil.relativedelta import relativedelta
from dateutil.rrule import rrule, rrulestr
from icalendar import Component, vDDDTypes, vRecur
from recurring_ical_events import EventAdapter, Series

from tools.calendar.dates import DAY, DAY_SECONDS
from tools.calendar.rows import Entry, Outline
from tools.kit.errors import ToolError

from .vevents import as_datetime, entry_of, instant_of, is_cancelled, master_of, parse

PERIOD_DAYS = {"MINUTELY": 1 / 1440, "HOURLY": 1 / 24, "DAILY": 1, "WEEKLY": 7, "MONTHLY": 31, "YEARLY": 366}
FOR_EVER = 1e12
MOST_IN_A_WEEK = 1000
HIGHEST_COUNT = 10_000
TOO_OFTEN = "That repeats too often for a calendar."

_parse_cached = lru_cache(256)(parse)  # What it returns is shared, and must not be changed.


def repeated_entries(outline: Outline, start: datetime, end: datetime) -> Iterator[Entry]:
    """What a series' rules put between two times, without its exceptions."""
    events = _parse_cached(outline.series)
    skipped = set(outline.skipped)
    master = master_of(events)
    margin = DAY if len(events) == 1 else 366 * DAY  # An exception for "this and future" may move them that far.
    advanced = _skip_ahead(master, start - margin)
    adapters = [EventAdapter(advanced if event is master else event) for event in events]
    for occurrence in Series(adapters).between(start, end):
        event = occurrence.as_component(False)
        entry = entry_of(event, master)
        day = entry.key[:10]
        if not is_cancelled(event) and entry.key not in skipped and day not in skipped:
            yield entry


def last_start(rule: Any, series: EventAdapter) -> float:
    """An instant after which the rule starts nothing. Refuses a rule that listing could not expand quickly."""
    count = rule.get("COUNT", [0])[0]
    first = as_datetime(series.start).replace(tzinfo=None)
    if _is_too_frequent(rule, count, series):
        raise ToolError(TOO_OFTEN)
    endless_text = re.sub(r";(COUNT|UNTIL)=[^;]*", "", rule.to_ical().decode())
    endless = cast(rrule, rrulestr(endless_text, dtstart=first))
    # dateutil searches up to the year 9999 before it gives up, and the calendar repeats every 400 years.
    late = first.replace(year=9200 + first.year % 400)
    if not endless.replace(dtstart=late).after(late):
        raise ToolError("That repeat would never happen.")
    if count > 0:
        return instant_of(max(endless.replace(count=count)))
    if "UNTIL" in rule:
        return instant_of(rule["UNTIL"][0]) + DAY_SECONDS
    return FOR_EVER


def only_month(master: Component) -> int | None:
    """The month of a series that comes once a year, so that listing a week need not open hundreds of birthdays."""
    series = EventAdapter(master)
    month = series.start.month
    plain = rf"FREQ=YEARLY(;(UNTIL|COUNT|INTERVAL|WKST)=\w+)*((;BY(MONTH)?DAY=[^;]+)*;BYMONTH={month})?(;WKST=\w+)?"
    yearly = all(re.fullmatch(plain, rule) for rule in series.rrules) and "RDATE" not in master
    return month if yearly and series.duration <= DAY else None


def _is_too_frequent(rule: vRecur, count: int, series: EventAdapter) -> bool:
    period_days = PERIOD_DAYS.get(rule["FREQ"][0], 0) * rule.get("INTERVAL", [1])[0]
    if period_days <= 0 or count > HIGHEST_COUNT:
        return True
    per_period = math.prod(len(rule.get(part, [0])) for part in ("BYHOUR", "BYMINUTE", "BYSECOND"))
    in_a_week: float = per_period * (7 + series.duration.days) / period_days
    if count > 0:
        in_a_week = min(in_a_week, count)
    return in_a_week > MOST_IN_A_WEEK


def _skip_ahead(master: Component, before: datetime) -> Component:
    """Copy a series with its start moved on by whole periods, so that years of an old one need no counting through."""
    rule = master.get("RRULE")
    if not rule or "COUNT" in rule:
        return master
    series = EventAdapter(master)
    period_days = PERIOD_DAYS[rule["FREQ"][0]]
    interval = int(rule.get("INTERVAL", [1])[0])
    if period_days > 7:  # Months differ in length, so those move by years too.
        if series.start.month == 2 and series.start.day == 29:
            return master
        unit_days = 366
        unit = relativedelta(years=1)
    else:
        unit_days = math.ceil(period_days)
        unit = relativedelta(days=unit_days)
    days_behind = (before.timestamp() - instant_of(series.end)) / DAY_SECONDS
    periods = int(days_behind / (unit_days * interval))
    if periods <= 0:
        return master
    start = series.start + unit * (periods * interval)
    advanced = master.copy()
    advanced["DTSTART"] = vDDDTypes(start)
    advanced["DTEND"] = vDDDTypes(start + series.duration)
    advanced.subcomponents = master.subcomponents
    return advanced
