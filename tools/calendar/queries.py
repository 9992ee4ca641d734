"""What is on, and what is free."""

import json
from datetime import datetime, time
from typing import Annotated, Any

from pydantic import Field

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.results import ToolResult
from tools.kit.times import iso, moment, zone_of
from tools.kit.tool import tool
from tools.kit.toolbox import RESULT_CHARACTERS

from .feeds import warnings
from .occurrences import DAY, between, day_or_time

Hour = Annotated[float, Field(ge=0, le=24)]
FEW, SHORT_NOTES, MOST_GAPS = 5, 150, 40


@tool(example=N_("What is on my calendar next week?"))
async def list_calendar_events(ctx: Context, start: str, end: str, search: str = "") -> ToolResult[dict[str, Any]]:
    """Events from start up to, not including, end. Users add calendars with an .ics file or /calendar subscribe."""
    span, stale, words = _span(ctx, start, end), await warnings(ctx), search.casefold().split()
    found = await between(ctx, *span)
    if words:
        texts = ("{title} {place} {notes}".format_map(each.entry).casefold() for each in found)
        found = [each for each, text in zip(found, texts, strict=True) if all(word in text for word in words)]
    listed: list[dict[str, Any]] = []
    result: dict[str, Any] = {"events": listed} | ({"warnings": stale} if stale else {})
    outside = bool(stale)
    room = RESULT_CHARACTERS - len(json.dumps(result)) - 200
    for each in found:
        event = each.for_model(None if len(found) <= FEW else SHORT_NOTES)
        if (room := room - len(json.dumps(event, ensure_ascii=False)) - 2) < 0:
            return ToolResult(
                result | {"more": f"{len(found) - len(listed)} more did not fit. List from {event['start']}."}, outside
            )
        outside |= each.row.outside
        listed.append(event)
    return ToolResult(result, outside)


@tool(example=N_("When am I free for two hours this week?"))
async def find_free_time(
    ctx: Context, start: str, end: str, minutes: int = 30, from_hour: Hour = 8, to_hour: Hour = 20
) -> ToolResult[dict[str, Any]]:
    """Calendar gaps of at least these minutes, within each day's hours (default 8 to 20)."""
    (first, last), zone = _span(ctx, start, end), zone_of(ctx)
    if from_hour >= to_hour or last - first > 366 * DAY.total_seconds():
        raise ToolError("Give a range of at most a year, and a from_hour before to_hour.")
    stale = await warnings(ctx)
    taken = [each.span for each in await between(ctx, first, last) if each.entry["busy"] and each.end > each.start]
    day = datetime.combine(datetime.fromtimestamp(first, zone), time(), zone) - DAY
    while day.timestamp() < last:  # The nights are taken too.
        taken.append(((day + DAY * to_hour / 24).timestamp(), (day + DAY + DAY * from_hour / 24).timestamp()))
        day += DAY
    free, since = [], max(first, ctx.now.timestamp() // 60 * 60) if last > ctx.now.timestamp() else first
    for begins, ends in sorted([*(span for span in taken if span[0] < span[1]), (last, last + 1)]):
        if min(begins, last) - since >= max(minutes, 1) * 60:
            free.append({"start": iso(since, zone), "end": iso(min(begins, last), zone)})
        since = max(since, ends)
    extras = {"more": len(free) > MOST_GAPS, "warnings": stale}
    return ToolResult(
        {"free": free[:MOST_GAPS]} | {name: value for name, value in extras.items() if value}, bool(stale)
    )


def _span(ctx: Context, start: str, end: str) -> tuple[float, float]:
    first, last = (moment(ctx, day_or_time(ctx, text).isoformat()).timestamp() for text in (start, end))
    if last <= first:
        raise ToolError("The end must come after the start. For one day, give the next day as the end.")
    return first, last
