"""The page of days that /calendar shows."""

from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import chain, pairwise

from tools.kit.buttons import ButtonData
from tools.kit.commands import Request
from tools.kit.context import Context
from tools.kit.language import N_, _
from tools.kit.listings import ShownLine, line_about, text_of
from tools.kit.messages import Outgoing
from tools.kit.spaces import tag
from tools.kit.times import show_day, show_time, zone_of

from .dates import DAY
from .occurrences import Occurrence, occurrences_between
from .syncing import sync_and_warn

PAGE_DAYS = 7
PAGE_CHARACTERS = 3000
USAGE = N_(
    "/calendar shows the coming days.\n"
    "/connect links your Google, iCloud or other calendar, both ways.\n"
    "/calendar export gives a file for other calendar apps.\n"
    "/calendar subscribe URL follows a secret iCal address, such as Google's or Outlook's.\n"
    "/calendar subscriptions lists those, and /calendar refresh fetches them now.\n"
    "To add events, tell me about them or send an .ics file."
)


@dataclass(frozen=True)
class AgendaPage(ButtonData):
    action = "calendar"
    first_day: date


async def show_agenda(request: Request, first_day: date) -> Outgoing:
    """Show a week, or as many of its days as fit in a message."""
    ctx = request.ctx
    zone = zone_of(ctx)
    warnings = await sync_and_warn(ctx)
    blocks = await _day_blocks(ctx, first_day)
    length = len(blocks) * DAY
    heading = f"📅 {show_day(first_day, zone)} – {show_day(first_day + length - DAY, zone)}"
    request.note_listing("calendar", [ShownLine(heading), *chain.from_iterable(blocks)])
    body = [text_of(block) for block in blocks if block]
    if not body:
        body = [_("Nothing is planned."), _(USAGE)]
    body += [f"⚠️ {warning}" for warning in warnings]
    earlier = AgendaPage(first_day - length).button("‹ " + _("Earlier"))
    later = AgendaPage(first_day + length).button(_("Later") + " ›")
    return Outgoing("\n\n".join([heading, *body]), [[earlier, later]])


async def _day_blocks(ctx: Context, first_day: date) -> list[list[ShownLine]]:
    """The lines of each day that fits on the page. A day with no events has none."""
    zone = zone_of(ctx)
    days = [first_day + number * DAY for number in range(PAGE_DAYS + 1)]
    midnights = [datetime.combine(day, time(), zone).timestamp() for day in days]
    occurrences = await occurrences_between(ctx, midnights[0], midnights[-1])
    blocks = []
    used = 0
    for day, (start, end) in zip(days, pairwise(midnights), strict=False):
        of_day = [each for each in occurrences if each.overlaps(start, end)]
        lines = [line_about(ctx, each.event, _line(each, start, end), each.for_model()["id"]) for each in of_day]
        block = [ShownLine(show_day(day, zone)), *lines] if lines else []
        length = len(text_of(block))
        if used and used + length > PAGE_CHARACTERS:
            break
        blocks.append(block)
        used += length
    return blocks


def _line(occurrence: Occurrence, day_start: float, day_end: float) -> str:
    """Show an occurrence within one day. A start or an end on another day is shown as dots."""
    label = occurrence.label + tag(occurrence.event.group)
    spans_the_day = occurrence.start < day_start and occurrence.end > day_end
    if occurrence.all_day or spans_the_day:
        return f"• {label}"
    edges = sorted({occurrence.start, occurrence.end})
    times = [show_time(edge, occurrence.zone) if day_start <= edge <= day_end else "…" for edge in edges]
    return f"• {'–'.join(times)} {label}"
