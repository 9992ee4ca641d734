"""Finding the gaps between events."""

from collections.abc import Iterator
from datetime import datetime, time
from typing import NamedTuple, NotRequired, TypedDict
from zoneinfo import ZoneInfo

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.results import ToolResult
from tools.kit.times import iso, zone_of

from .dates import DAY, DAY_SECONDS
from .feeds import sync_and_warn
from .occurrences import occurrences_between

MOST_GAPS = 40
LONGEST_RANGE_SECONDS = 366 * DAY_SECONDS


class Gap(TypedDict):
    start: str
    end: str


class FreeTime(TypedDict):
    free: list[Gap]
    more: NotRequired[bool]
    warnings: NotRequired[list[str]]


class Span(NamedTuple):
    start: float
    end: float


async def find_gaps(ctx: Context, within: Span, minutes: int, from_hour: float, to_hour: float) -> ToolResult[FreeTime]:
    """Find the gaps of at least these minutes, between these hours of each day."""
    zone = zone_of(ctx)
    if from_hour >= to_hour or within.end - within.start > LONGEST_RANGE_SECONDS:
        raise ToolError("Give a range of at most a year, and a from_hour before to_hour.")
    warnings = await sync_and_warn(ctx)
    occurrences = await occurrences_between(ctx, within.start, within.end)
    taken = [Span(each.start, each.end) for each in occurrences if each.entry.busy]
    taken += _nights(within, zone, from_hour, to_hour)
    shortest = max(minutes, 1) * 60
    gaps = [gap for gap in _gaps(_from_now_on(ctx, within), taken) if gap.end - gap.start >= shortest]
    free = [Gap(start=iso(gap.start, zone), end=iso(gap.end, zone)) for gap in gaps[:MOST_GAPS]]
    result: FreeTime = {"free": free}
    if len(gaps) > MOST_GAPS:
        result["more"] = True
    if warnings:
        result["warnings"] = warnings
    return ToolResult(result, outside=bool(warnings))


def _nights(within: Span, zone: ZoneInfo, from_hour: float, to_hour: float) -> Iterator[Span]:
    """The time from each day's last hour to the next day's first."""
    first_day = datetime.fromtimestamp(within.start, zone)
    midnight = datetime.combine(first_day, time(), zone) - DAY
    while midnight.timestamp() < within.end:
        evening = midnight + DAY * to_hour / 24
        morning = midnight + DAY + DAY * from_hour / 24
        yield Span(evening.timestamp(), morning.timestamp())
        midnight += DAY


def _from_now_on(ctx: Context, span: Span) -> Span:
    """Cut off what is past, unless all of it is."""
    now = ctx.now.timestamp()
    if span.end <= now:
        return span
    this_minute = now // 60 * 60
    return Span(max(span.start, this_minute), span.end)


def _gaps(within: Span, taken: list[Span]) -> Iterator[Span]:
    free_since = within.start
    for span in sorted(taken):
        if span.end <= span.start:
            continue
        gap_end = min(span.start, within.end)
        if free_since < gap_end:
            yield Span(free_since, gap_end)
        free_since = max(free_since, span.end)
    if free_since < within.end:
        yield Span(free_since, within.end)
