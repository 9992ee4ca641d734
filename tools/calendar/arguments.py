"""Reading the times and the wishes in a call's arguments."""

import re
from dataclasses import replace
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.phrases import Period, Reading, is_time_of_day
from tools.kit.phrases.patterns import SPAN
from tools.kit.repeats import check_rule, next_occurrence
from tools.kit.times import period, reading, zone_of
from tools.preferences.saving import in_zone

from .dates import DAY, DAY_SECONDS, FIRST_YEAR, LAST_YEAR
from .wishes import KEEP, Keep, Wishes

DATE = re.compile(r"[\d-]{8,10}")
LONGEST_ALERT_MINUTES = 30 * 24 * 60


def require_covered_year(day: date) -> None:
    if not FIRST_YEAR <= day.year <= LAST_YEAR:
        raise ToolError(f"The calendar runs from the year {FIRST_YEAR} to {LAST_YEAR}.")


async def on_clock_of(ctx: Context, timezone: str) -> Context:
    """The context in which to read times that are given in this zone, if in any."""
    if not timezone.strip():
        return ctx
    zone = ZoneInfo((await in_zone(ctx, timezone))["timezone"])
    return replace(ctx, user=replace(ctx.user, zone=zone))


def read_span(ctx: Context, start: str, end: str) -> tuple[float, float]:
    """Read the two ends of a range of time, as instants. With no end, it is the day or the days that `start` names."""
    first, last = _edges(ctx, start)
    end = end.strip()
    if end and end != start.strip():
        # A date is the first day that is left out, while people count the Friday of "until Friday" in.
        last = _edges(ctx, end)[0 if DATE.fullmatch(end) else 1]
    elif last == first:
        last = first + DAY_SECONDS
    if last <= first:
        raise ToolError("The end must come after the start. For one day, give no end.")
    return first, last


def read_wishes(
    ctx: Context,
    *,
    title: str,
    start: str,
    end: str,
    repeat: str,
    place: str,
    notes: str,
    who: str,
    alert_minutes: int | None,
) -> Wishes:
    """Read what to set. An empty argument leaves a value as it is, and "none" or a negative alert clears it."""
    first, last, rule = read_times(ctx, start.strip(), end.strip())
    return Wishes(
        title=title.strip() or KEEP,
        place=_read_clearable(place),
        notes=_read_clearable(notes),
        who=_read_who(ctx, who),
        start=first,
        end=last,
        repeat=_read_clearable(repeat.strip() or rule),
        alert_minutes=_read_alert(ctx, alert_minutes),
    )


def _edges(ctx: Context, text: str) -> tuple[float, float]:
    """The instants at which a day or some days begin and end. For a time, both are that time."""
    days = period(ctx, text)
    if not days:
        instant = _read_time(ctx, text).start.timestamp()
        return instant, instant
    require_covered_year(days.first)
    start, end = (edge.replace(tzinfo=zone_of(ctx)).timestamp() for edge in days.edges())
    return start, end


def read_times(ctx: Context, start: str, end: str) -> tuple[date | Keep, date | Keep, str]:
    """Read an event's start and end, and the rule that a start such as "every Monday at 7pm" holds."""
    first: date | Keep = KEEP
    last: date | Keep = KEEP
    rule = ""
    days = _whole_days(ctx, start)
    if days:
        first = days.first
        if days.days > 1:
            last = days.first + days.days * DAY
    elif start:
        first, rule, _task = _read_time(ctx, start)
        if rule:
            due = next_occurrence(check_rule(rule, first), first, ctx.now.timestamp())
            first = datetime.fromtimestamp(due or first.timestamp(), first.tzinfo)
    if end:
        last = _read_end(ctx, end, first)
    return first, last, rule


def _read_end(ctx: Context, text: str, start: date | Keep) -> date:
    """Read an end. A bare time of day, or a length such as "2 hours", counts from the start."""
    days = _whole_days(ctx, text)
    if days:
        return days.first if DATE.fullmatch(text) else days.first + days.days * DAY
    if not isinstance(start, datetime):
        return _read_time(ctx, text).start
    if re.fullmatch(r"(0?[1-9]|1[0-2])(:\d\d)?", text):
        return min(_read_time(replace(ctx, now=start), text + half).start for half in ("am", "pm"))
    is_from_start = is_time_of_day(text) or re.fullmatch(SPAN, text)
    return _read_time(replace(ctx, now=start) if is_from_start else ctx, text).start


def _whole_days(ctx: Context, text: str) -> Period | None:
    days = period(ctx, text)
    if not days or days.hours:
        return None
    require_covered_year(days.first)
    return days


def _read_time(ctx: Context, text: str) -> Reading:
    """Read a time, in the user's zone."""
    read = reading(ctx, text)
    require_covered_year(read.start)
    return read._replace(start=read.start.replace(microsecond=0).astimezone(ctx.user.zone or UTC))


def _read_clearable(text: str) -> str | Keep | None:
    text = text.strip()
    if text.lower() == "none":
        return None
    return text or KEEP


def _read_who(ctx: Context, text: str) -> str | Keep | None:
    """Any name will do, since a child has events and no Telegram."""
    if text.strip().casefold() in ("me", "myself", "the user"):
        return ctx.user.name or KEEP
    return _read_clearable(text)


def _read_alert(ctx: Context, minutes: int | None) -> int | Keep | None:
    if minutes is None:
        return KEEP
    if minutes < 0:
        return None
    if minutes > LONGEST_ALERT_MINUTES:
        raise ToolError("An alert can come at most 30 days before its event.")
    ctx.refuse_if_scheduled()
    return minutes
