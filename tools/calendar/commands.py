"""/calendar, and calendar files."""

from datetime import date, datetime, time
from itertools import pairwise

from tools.kit.buttons import button
from tools.kit.commands import Reply, Request, command, upload
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import Button, File, Outgoing
from tools.kit.times import show, show_day, show_time, zone_of

from . import feeds
from .files import export_calendar, import_calendar
from .occurrences import DAY, Occurrence, between, day_or_time

PAGE_DAYS, PAGE_CHARACTERS = 7, 3000
USAGE = N_(
    "/calendar shows the coming days.\n"
    "/calendar export gives a file for other calendar apps.\n"
    "/calendar subscribe URL follows a secret iCal address, such as Google's or Outlook's.\n"
    "/calendar subscriptions lists those, and /calendar refresh fetches them now.\n"
    "To add events, tell me about them or send an .ics file."
)


@command("calendar", N_("See the coming days"))
async def calendar(request: Request) -> Reply:
    """No argument goes to the agent, since a mistyped one may hold a secret address."""
    ctx = request.ctx
    match request.text.lower().split():
        case []:
            return await _page(ctx, ctx.now.astimezone(zone_of(ctx)).date())
        case ["export"]:
            return Outgoing(file=await export_calendar(ctx))
        case ["subscribe", _url]:
            await feeds.subscribe(ctx, request.text.split()[1])
            return None
        case ["refresh"]:
            return await _subscriptions(ctx, refreshing=True)
        case ["subscriptions" | "unsubscribe", *_rest]:
            return await _subscriptions(ctx)
    return _(USAGE)


@button("calendar")
async def turn_page(request: Request) -> Reply:
    page = await _page(request.ctx, day_or_time(request.ctx, request.text[:10]))
    page.edit = request.message_id
    return page


@button("unsubscribe", spent=True)
async def unsubscribe(request: Request) -> Reply:
    await feeds.unsubscribe(request.ctx, int(request.text))
    return None


@upload(".ics", ".ical", "text/calendar")
async def take_in(ctx: Context, file: File) -> str:
    return await import_calendar(ctx, file.content)


async def _page(ctx: Context, first: date) -> Outgoing:
    """A week, or as many of its days as fit in a message."""
    zone, stale = zone_of(ctx), await feeds.warnings(ctx)
    midnights = [datetime.combine(first + number * DAY, time(), zone).timestamp() for number in range(PAGE_DAYS + 1)]
    found, blocks, after = await between(ctx, midnights[0], midnights[-1]), list[str](), first
    for start, end in pairwise(midnights):
        lines = [_line(each, start, end) for each in found if each.overlaps(start, end)]
        block = "\n".join([show_day(after, zone), *lines]) if lines else ""
        if any(blocks) and sum(map(len, blocks)) + len(block) > PAGE_CHARACTERS:
            break
        blocks.append(block)
        after += DAY
    heading = f"📅 {show_day(first, zone)} – {show_day(after - DAY, zone)}"
    body = [block for block in blocks if block] or [_("Nothing is planned."), _(USAGE)]
    back = Button("‹ " + _("Earlier"), f"calendar:{first - len(blocks) * DAY}")
    text = "\n\n".join([heading, *body, *(f"⚠️ {line}" for line in stale)])
    return Outgoing(text, [[back, Button(_("Later") + " ›", f"calendar:{after}")]])


def _line(each: Occurrence, day_start: float, day_end: float) -> str:
    if each.all_day or (each.start < day_start and each.end > day_end):
        return f"• {each.label}"
    edges = (show_time(edge, each.zone) if day_start <= edge <= day_end else "…" for edge in sorted({*each.span}))
    return f"• {'–'.join(edges)} {each.label}"


async def _subscriptions(ctx: Context, refreshing: bool = False) -> Reply:
    problems = []
    for feed in await feeds.subscriptions(ctx) if refreshing else []:
        try:
            await feeds.refresh(ctx.services, feed)
        except ToolError as error:
            problems.append(f"⚠️ {feeds.name_of(feed)}: {error.for_user()}")
    if not (followed := await feeds.subscriptions(ctx)):
        return _("You follow no calendars.") + "\n\n" + _(USAGE)
    lines = (
        _("{name}, as of {time}", name=feeds.name_of(feed), time=show(feed.fetched, ctx.user.zone)) for feed in followed
    )
    buttons = [[Button(f"{_('Unsubscribe')} {feeds.name_of(feed)}", f"unsubscribe:{feed.id}")] for feed in followed]
    return Outgoing("\n".join([*lines, *problems]), buttons)
