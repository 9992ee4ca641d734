"""The VEVENTs of one UID: as a row, as occurrences and as a file.

This loads icalendar, so import it only in a child process or a thread.
"""

import math
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import Any, cast

from dateutil.relativedelta import relativedelta
from dateutil.rrule import rrule, rrulestr
from icalendar import Component, Timezone, vDDDTypes, vText
from recurring_ical_events import EventAdapter, Series

from tools.kit.errors import ToolError

Entry = dict[str, Any]  # One occurrence, as JSON.
TEXTS = {"title": "SUMMARY", "place": "LOCATION", "notes": "DESCRIPTION"}
TIMES = ("DTSTART", "DTEND", "RECURRENCE-ID", "RDATE", "EXDATE")
LISTED = ("DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "RECURRENCE-ID", "STATUS", "TRANSP", *TEXTS.values())
DAYS = {"MINUTELY": 1 / 1440, "HOURLY": 1 / 24, "DAILY": 1, "WEEKLY": 7, "MONTHLY": 31, "YEARLY": 366}
DAY, FOR_EVER = timedelta(days=1), 1e12
MOST_IN_A_WEEK, HIGHEST_COUNT, LONGEST_NOTICE_DAYS, LISTED_CHARACTERS = 1000, 10_000, 31, 2000
LONGEST_SERIES_CHARACTERS = 100_000
TOO_OFTEN = "That repeats too often for a calendar."
CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")  # The format forbids these.


class Text(vText):
    def to_ical(self) -> bytes:
        r"""vText alone breaks the line in "C:\Notes"."""
        return b"\\\\".join(vText(part).to_ical() for part in CONTROL.sub(" ", self).split("\\"))


def parse(text: str) -> list[Component]:
    return Component.from_ical(text.encode(), multiple=True)


_parse_once = lru_cache(256)(parse)  # For those who change nothing in what they get.


def every(event: Component, name: str) -> list[Any]:
    found = event.get(name, [])
    return found if isinstance(found, list) else [found]


def text_of(event: Component, name: str) -> str:
    return CONTROL.sub(" ", str(next(iter(every(event, name)), "")))


def time_of(event: Any, name: str = "DTSTART") -> date:
    return cast(date, event[name].dt)


def master_of(events: list[Component]) -> Component:
    """The series itself. An invitation to some of its occurrences comes without it."""
    return next((event for event in events if "RECURRENCE-ID" not in event), events[0])


def clock(moment: date) -> datetime:
    return moment if isinstance(moment, datetime) else datetime.combine(moment, time())


def key_of(moment: date, master: Component) -> str:
    """What names an occurrence: the start that the series gives it, on the series' own clock."""
    first = time_of(master)
    if not (isinstance(first, datetime) and isinstance(moment, datetime)):
        return moment.isoformat()[:10]
    return (moment.astimezone(first.tzinfo) if first.tzinfo and moment.tzinfo else moment).isoformat()[:19]


def entry_of(event: Component, master: Component) -> Entry:
    span = EventAdapter(event)
    alarms = (alarm for alarm in event.subcomponents if alarm.get("ACTION") != "NONE")
    triggers = (trigger for alarm in alarms for trigger in every(alarm, "TRIGGER"))
    leads = {-t.dt for t in triggers if isinstance(t.dt, timedelta) and t.params.get("RELATED") != "END"}
    texts = {name: text_of(event, field) for name, field in TEXTS.items()}
    texts["title"] = texts["title"] or text_of(master, "SUMMARY")  # Outlook does not repeat it in an exception.
    return {name: text[:LISTED_CHARACTERS] for name, text in texts.items()} | {
        "key": key_of(time_of(event, "RECURRENCE-ID"), master) if "RECURRENCE-ID" in event else "",
        "start": span.start.isoformat(),
        "end": span.end.isoformat(),
        "busy": event.get("TRANSP", "OPAQUE" if isinstance(span.start, datetime) else "") == "OPAQUE",
        "alerts": sorted(lead.total_seconds() for lead in leads if -1 <= lead.days < LONGEST_NOTICE_DAYS),
    }


def row_of(events: list[Component]) -> dict[str, Any]:
    """The columns of their row. Its outline spares listing all parsing but that of the bare series."""
    master = master_of(events)
    skipped = {key_of(moment, master) for moment in EventAdapter(master).exdates}
    repeats = "RECURRENCE-ID" not in master and ("RRULE" in master or "RDATE" in master)
    ruling = [event for event in events if repeats and (event is master or EventAdapter(event).this_and_future)]
    others = [event for event in events if not any(event is each for each in ruling)]
    fixed = [entry_of(event, master) for event in others if not _cancelled(event)]
    fixed = [entry for entry in fixed if entry["key"] not in skipped]
    skipped |= {key_of(time_of(event, "RECURRENCE-ID"), master) for event in others if "RECURRENCE-ID" in event}
    outline: dict[str, Any] = {"fixed": fixed}
    entries = [*fixed, *(entry_of(event, master) for event in ruling)]
    bounds = [_instant(datetime.fromisoformat(entry[edge])) for entry in entries for edge in ("start", "end")]
    if repeats:
        series = EventAdapter(master)
        dates = [_instant(each[0] if isinstance(each, tuple) else each) for each in series.rdates]
        dates += [_last_start(rule, series) for rule in every(master, "RRULE")]
        bounds += [*dates, max(dates) + series.duration.total_seconds() if len(ruling) == 1 else FOR_EVER]
        outline |= {"series": _dump(map(_bare, ruling)), "skipped": sorted(skipped)}
        outline["rule"] = min(series.rrules, default="")
        if len(outline["series"]) > LONGEST_SERIES_CHARACTERS:
            raise ToolError(TOO_OFTEN)
    return {
        "uid": str(master["UID"]),
        "ical": _dump(events),
        "outline": outline,
        # A day more on each side, since dates and floating times are placed in their reader's zone.
        "starts": min(bounds, default=0) - DAY.total_seconds(),
        "ends": max(bounds, default=0) + DAY.total_seconds(),
        "month": _only_month(master) if repeats and len(events) == 1 else None,
        "notice": max((lead for entry in entries for lead in entry["alerts"]), default=None),
    }


def repeated(outline: dict[str, Any], start: datetime, end: datetime) -> Iterator[Entry]:
    """What a series' rules put between two times, without its exceptions."""
    events, skipped = _parse_once(outline["series"]), set(outline["skipped"])
    master = master_of(events)
    near = _skipped_ahead(master, start - (DAY if len(events) == 1 else 366 * DAY))
    for occurrence in Series([EventAdapter(near if each is master else each) for each in events]).between(start, end):
        entry = entry_of(event := occurrence.as_component(False), master)
        if not _cancelled(event) and skipped.isdisjoint((entry["key"], entry["key"][:10])):
            yield entry


def calendar_file(texts: Iterable[str]) -> bytes:
    stamp = f"DTSTAMP:{datetime.now(UTC):%Y%m%dT%H%M%SZ}\r\n"
    body = "".join(re.sub(r"(?m)^BEGIN:VEVENT\r\n", rf"\g<0>{stamp}", text) for text in texts)
    named = set(re.findall(rf"(?m)^(?:{'|'.join(TIMES)});[^:\n]*TZID=([^:;\r]+)", body))
    zones = "".join(Timezone.from_tzid(name).to_ical().decode() for name in sorted(named))
    return f"BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Scrubjay//EN\r\n{zones}{body}END:VCALENDAR\r\n".encode()


def _dump(events: Iterable[Component]) -> str:
    written = []
    for event in events:
        for part in event.walk():
            part.update({name: Text(v, params=v.params) for name, v in part.items() if type(v) is vText})
        written.append(event.to_ical().decode())
    return "".join(written)


def _bare(event: Component) -> Component:
    bare = type(event)({name: event[name] for name in LISTED if name in event})
    bare.update({name: Text(text_of(event, name)[:LISTED_CHARACTERS]) for name in TEXTS.values() if name in event})
    bare.subcomponents = event.subcomponents
    return bare


def _cancelled(event: Component) -> bool:
    return text_of(event, "STATUS").upper() == "CANCELLED"


def _instant(moment: date) -> float:
    return clock(moment).replace(tzinfo=clock(moment).tzinfo or UTC).timestamp()


def _last_start(rule: Any, series: EventAdapter) -> float:
    """Refuses a rule that listing could not expand quickly."""
    count, first = rule.get("COUNT", [0])[0], clock(series.start).replace(tzinfo=None)
    period = DAYS.get(rule["FREQ"][0], 0) * rule.get("INTERVAL", [1])[0]
    times = math.prod(len(rule.get(part, [0])) for part in ("BYHOUR", "BYMINUTE", "BYSECOND"))
    weekly = times * (7 + series.duration.days) / period if period > 0 else math.inf
    if period <= 0 or count > HIGHEST_COUNT or min(weekly, count if count > 0 else math.inf) > MOST_IN_A_WEEK:
        raise ToolError(TOO_OFTEN)
    endless = re.sub(r";(COUNT|UNTIL)=[^;]*", "", rule.to_ical().decode())
    times_of = cast(rrule, rrulestr(endless, dtstart=first))
    # dateutil searches up to the year 9999 before it gives up, and the calendar repeats every 400 years.
    late = first.replace(year=9200 + first.year % 400)
    if not times_of.replace(dtstart=late).after(late):
        raise ToolError("That repeat would never happen.")
    if count > 0:
        return _instant(max(times_of.replace(count=count)))
    return _instant(rule["UNTIL"][0]) + DAY.total_seconds() if "UNTIL" in rule else FOR_EVER


def _only_month(master: Component) -> int | None:
    """So that listing a week need not open hundreds of birthdays."""
    series = EventAdapter(master)
    month = series.start.month
    plain = rf"FREQ=YEARLY(;(UNTIL|COUNT|INTERVAL|WKST)=\w+)*((;BY(MONTH)?DAY=[^;]+)*;BYMONTH={month})?(;WKST=\w+)?"
    yearly = all(re.fullmatch(plain, rule) for rule in series.rrules) and "RDATE" not in master
    return month if yearly and series.duration <= DAY else None


def _skipped_ahead(master: Component, before: datetime) -> Component:
    """The series with its start moved on by whole periods, so that years of an old one need no counting through."""
    rule, series = master.get("RRULE"), EventAdapter(master)
    if not rule or "COUNT" in rule:
        return master
    days, interval = DAYS[rule["FREQ"][0]], int(rule.get("INTERVAL", [1])[0])
    unit, length = (relativedelta(years=1), 366) if days > 7 else (relativedelta(days=math.ceil(days)), math.ceil(days))
    periods = int((before.timestamp() - _instant(series.end)) / DAY.total_seconds() / (length * interval))
    if periods <= 0 or (days > 7 and (series.start.month, series.start.day) == (2, 29)):
        return master
    start, near = series.start + unit * (periods * interval), master.copy()
    near.update({"DTSTART": vDDDTypes(start), "DTEND": vDDDTypes(start + series.duration)})
    near.subcomponents = master.subcomponents
    return near
