"""The calendar's tools."""

from typing import Annotated

from pydantic import Field

from tools.kit.abilities import Ability
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.results import ToolResult
from tools.kit.spaces import in_space
from tools.kit.tool import tool

from .arguments import on_clock_of, read_span, read_wishes
from .events import SavedEvent, completed_start, create_event, delete_event, update_event
from .free_time import FreeTime, Span, find_gaps
from .listing import EventListing, list_events

Title = Annotated[str, Field(max_length=500)]
Name = Annotated[str, Field(max_length=100)]
Notes = Annotated[str, Field(max_length=20_000)]
Hour = Annotated[float, Field(ge=0, le=24)]
TEXTS = ("title", "place", "notes", "who")
WRITE_SECONDS = 45  # A write to a connected calendar takes several requests.
ABILITY = Ability("create_calendar_event", "📅", N_("Calendar"), N_("Dentist on Friday at 3pm"), place=20)


@tool(example=N_("Put lunch with the team on Friday at one."), words=(*TEXTS, "space"), timeout=WRITE_SECONDS)
async def create_calendar_event(
    ctx: Context,
    title: Title,
    start: str,
    end: str = "",
    repeat: str = "",
    place: Title = "",
    notes: Notes = "",
    alert_minutes: int | None = None,
    who: Name = "",
    timezone: str = "",
    space: str = "",
) -> ToolResult[SavedEvent]:
    """Add an event. Times are local ISO 8601 or the user's words. A day alone is all day.

    Args:
        end: Exclusive: for all day, the day after the last. Default: 1 hour or day.
        repeat: RRULE.
        alert_minutes: Alert this long before.
        timezone: City or IANA zone of these times, if not the user's.
        who: Whose it is, if the user says.
    """
    if not (title.strip() and start.strip()):
        raise ToolError("An event needs a title and a start.")
    wishes = read_wishes(
        await on_clock_of(ctx, timezone),
        title=title,
        start=start,
        end=end,
        repeat=repeat,
        place=place,
        notes=notes,
        who=who,
        alert_minutes=alert_minutes,
    )
    return await create_event(in_space(ctx, space), wishes)


@tool(example=N_("Delete Friday's lunch."), words=(), timeout=WRITE_SECONDS)
async def delete_calendar_event(ctx: Context, id: str, series: bool = False, space: str = "") -> ToolResult[str]:
    """Delete a listed event, or with series all its occurrences."""
    return await delete_event(in_space(ctx, space), id, whole_series=series)


@tool(example=N_("Move Friday's lunch to two."), words=TEXTS, timeout=WRITE_SECONDS)
async def update_calendar_event(
    ctx: Context,
    id: str,
    series: bool = False,
    title: Title = "",
    start: str = "",
    end: str = "",
    repeat: str = "",
    place: Title = "",
    notes: Notes = "",
    alert_minutes: int | None = None,
    who: Name = "",
    timezone: str = "",
    space: str = "",
) -> ToolResult[SavedEvent]:
    """Change a listed event. Give only what changes; "none" or -1 clears.

    Args:
        series: Change every occurrence like this one.
    """
    on_clock = await on_clock_of(ctx, timezone)
    wishes = read_wishes(
        on_clock,
        title=title,
        start=await completed_start(on_clock, id, start),
        end=end,
        repeat=repeat,
        place=place,
        notes=notes,
        who=who,
        alert_minutes=alert_minutes,
    )
    if wishes.is_empty:
        raise ToolError("Give at least one thing to change.")
    return await update_event(in_space(ctx, space), id, wishes, whole_series=series)


@tool(example=N_("When am I free for two hours this week?"))
async def find_free_time(
    ctx: Context,
    start: str,
    end: str = "",
    minutes: int = 30,
    from_hour: Hour | None = None,
    to_hour: Hour | None = None,
    space: str = "",
) -> ToolResult[FreeTime]:
    """Calendar gaps of at least these minutes, within each day's hours (default 8 to 20). In a group, for all."""
    first, last = read_span(ctx, start, end)
    return await find_gaps(in_space(ctx, space), Span(first, last), minutes, from_hour, to_hour)


@tool(example=N_("What is on my calendar next week?"))
async def list_calendar_events(
    ctx: Context, start: str, end: str = "", search: str = "", space: str = ""
) -> ToolResult[EventListing]:
    """Events from start until just before end, or of the day or week that start names. /connect adds calendars."""
    first, last = read_span(ctx, start, end)
    return await list_events(in_space(ctx, space), first, last, search)
