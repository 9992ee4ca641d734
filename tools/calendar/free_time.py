"""Finding the gaps between events."""

from collections.abc import Iterator
from datetime import datetime, time
from typing import NamedTuple, NotRequired, TypedDict
from zoneinfo import ZoneInfo

from memory.transcripts import stock_phrase
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.groups import Member
from tools.kit.results import ToolResult
from tools.kit.times import iso, zone_of
from tools.kit.users import load_user

from .dates import DAY, DAY_SECONDS
from .occurrences import Occurrence, occurrences_between, private_occurrences
from .syncing import sync_and_warn

MOST_GAPS = 40
LONGEST_RANGE_SECONDS = 366 * DAY_SECONDS
EVENING = 17  # Whoever asks from this hour on means the whole evening.
END_OF_DAY = 23.9  # A range that ends at 23:59 means the day, and not its night.
NOT_COUNTED = stock_phrase("Say whose own calendars are not counted. Each can allow that in /settings, in private.")


class Gap(TypedDict):
    start: str
    end: str


class FreeTime(TypedDict):
    free: list[Gap]
    hours: str  # Of each day, that were looked at.
    more: NotRequired[bool]
    not_counted: NotRequired[list[str]]  # The members whose own calendars are left out.
    note: NotRequired[str]
    warnings: NotRequired[list[str]]


class Span(NamedTuple):
    start: float
    end: float


class Hours(NamedTuple):
    first: float
    last: float


USUAL_HOURS = Hours(8, 20)


async def find_gaps(
    ctx: Context, within: Span, minutes: int, from_hour: float | None, to_hour: float | None
) -> ToolResult[FreeTime]:
    """Find the gaps of at least these minutes, between these hours of each day."""
    zone = zone_of(ctx)
    hours = _hours_meant(within, zone, from_hour, to_hour)
    if hours.first >= hours.last or within.end - within.start > LONGEST_RANGE_SECONDS:
        raise ToolError("Give a range of at most a year, and a from_hour before to_hour.")
    warnings = await sync_and_warn(ctx)
    occurrences = await occurrences_between(ctx, within.start, within.end)
    not_counted: list[Member] = []
    if ctx.space != ctx.user.id:
        of_members, not_counted = await _members_occurrences(ctx, within)
        occurrences += of_members
    taken = [Span(each.start, each.end) for each in occurrences if each.entry.busy]
    taken += _nights(within, zone, *hours)
    shortest = max(minutes, 1) * 60
    gaps = [gap for gap in _gaps(_from_now_on(ctx, within), taken) if gap.end - gap.start >= shortest]
    free = [Gap(start=iso(gap.start, zone), end=iso(gap.end, zone)) for gap in gaps[:MOST_GAPS]]
    result: FreeTime = {"free": free, "hours": f"{hours.first:g} to {hours.last:g}"}
    if len(gaps) > MOST_GAPS:
        result["more"] = True
    if warnings:
        result["warnings"] = warnings
    if not_counted:
        result["not_counted"] = [member.name for member in not_counted]
        result["note"] = NOT_COUNTED
    return ToolResult(result, outside=bool(warnings) or ctx.distrusts(member.id for member in not_counted))


async def _members_occurrences(ctx: Context, within: Span) -> tuple[list[Occurrence], list[Member]]:
    """What is in the private calendars of the group's members who allow that, and who the others are."""
    occurrences = []
    not_counted = []
    for member in await ctx.membership.members_of(ctx.space):
        user = await load_user(ctx.db, member.id, ctx.user.zone, private=False)
        is_own_chat = member.id == ctx.chat.id
        if is_own_chat or (user.share_busy and ctx.space in ctx.membership.household_of(member.id).groups):
            occurrences += await private_occurrences(ctx, user, within.start, within.end)
        else:
            not_counted.append(member)
    return occurrences, not_counted


def _hours_meant(within: Span, zone: ZoneInfo, from_hour: float | None, to_hour: float | None) -> Hours:
    """The hours that were given, and else the usual ones, widened to take in the range's own times of day."""
    start = _hour_of(within.start, zone)
    end = _hour_of(within.end, zone)
    is_one_stretch = within.end - within.start <= DAY_SECONDS
    if from_hour is None and to_hour is None and is_one_stretch and 0 < end < start:
        return Hours(0, 24)  # It runs past midnight.
    first = from_hour
    if first is None:
        first = start if is_one_stretch and 0 < start < USUAL_HOURS.first else USUAL_HOURS.first
    if to_hour is not None:
        return Hours(0 if from_hour is None and to_hour <= first else first, to_hour)
    if first >= EVENING or (is_one_stretch and start >= EVENING):
        return Hours(first, 24)
    return Hours(first, end if USUAL_HOURS.last < end < END_OF_DAY else USUAL_HOURS.last)


def _hour_of(instant: float, zone: ZoneInfo) -> float:
    local = datetime.fromtimestamp(instant, zone)
    return local.hour + local.minute / 60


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
