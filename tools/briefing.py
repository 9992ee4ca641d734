"""/briefing: the day ahead, with no model."""

import asyncio
import logging
import re
from collections.abc import Awaitable
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from memory.store.outages import UNAVAILABLE
from tools.calendar.occurrences import EventDetails
from tools.calendar.tools import list_calendar_events
from tools.kit.changes import changing
from tools.kit.commands import Reply, Request, command
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.listings import ShownLine, line_about, plain_lines, text_of
from tools.kit.pausable_timeout import pausable_timeout
from tools.kit.phrases import Reading, read_time
from tools.kit.spaces import tag
from tools.kit.times import moment, show, show_day, show_time, zone_of
from tools.markets.portfolio import portfolio_lines
from tools.markets.prices import price_of
from tools.markets.quotes import fetch_quote
from tools.markets.watches import watched_symbols
from tools.schedule import api as schedule
from tools.schedule.display import in_short
from tools.schedule.entry import OPEN, REMINDER
from tools.schedule.kinds import Firing, Kind
from tools.schedule.timing import timing_of
from tools.weather.formatting import day_of_weather
from tools.weather.tools import CREDIT, get_weather

log = logging.getLogger(__name__)
MOST_LINES = 20
LONGEST_SHOWN = 200
SOURCE_SECONDS = 12
USAGE = N_("For a briefing every day: /briefing 7:30\nOr: /briefing weekdays at 8\nTo stop it: /briefing off")


async def queue_briefing(firing: Firing) -> None:
    """Run /briefing for an entry that is due. It costs nothing, so it takes the place of one that is still unsent."""
    series = await schedule.advance(firing)
    if series and firing.runtime.is_banned_from(firing.entry.scope):
        return  # Nobody there can read or cancel it.
    await firing.runtime.queue_command(firing.tx, firing.entry.origin, "briefing", series)


BRIEFING = Kind("briefing", "🌅", limit=25, run=queue_briefing, limits_pace=True)


@command("briefing", N_("Today's weather, events, reminders and prices"))
async def briefing(request: Request) -> Reply:
    word = request.text.lower()
    if word in ("", "now", "today"):
        return await _brief_now(request)
    own_chat = request.ctx.within(request.ctx.chat.id)  # A group's briefing is not this chat's to replace.
    if word in ("off", "stop", "cancel"):
        return await _cancel_briefing(own_chat)
    return await _schedule_briefing(own_chat, request.text)


async def _brief_now(request: Request) -> str:
    ctx = request.ctx
    lines = await _todays_briefing(ctx)
    request.note_listing("briefing", lines)
    text = text_of(lines)
    if await schedule.list_entries(ctx.within(ctx.chat.id), ctx.db, BRIEFING.name):
        return text
    how_to_schedule = _(USAGE).splitlines()[0]
    return f"{text}\n\n{how_to_schedule}"


async def _cancel_briefing(ctx: Context) -> Reply:
    async with changing(ctx) as change:
        # There can be several, since a ring that was moved far is an entry of its own.
        entries = await schedule.list_entries(ctx, change.tx, BRIEFING.name)
        if not entries:
            return _("Nothing is scheduled.")
        await schedule.remove(change, *entries)
        change.done(None, schedule.cancel_receipt(ctx, entries[0]))
    return None


async def _schedule_briefing(ctx: Context, text: str) -> Reply:
    when = _read_repeat(ctx, text)
    if not when:
        return _(USAGE)
    async with changing(ctx) as change:
        earlier = await schedule.list_entries(ctx, change.tx, BRIEFING.name)
        await schedule.remove(change, *earlier)
        await schedule.add(change, BRIEFING.name, _("Briefing"), timing_of(ctx, when))
    return None


def _read_repeat(ctx: Context, text: str) -> Reading | None:
    """Read a daily or weekly time. A time alone is daily."""
    # A briefing "at 7" is one in the morning.
    text = re.sub(r"(?<![\d:.])(1[01]|[1-9])([:.]\d\d)?$", r"\g<0>am", text)
    for prefix in ("", "daily ", "daily at "):
        reading = read_time(prefix + text, ctx.now, lambda: zone_of(ctx))
        if reading and reading.rule.startswith(("FREQ=DAILY", "FREQ=WEEKLY")):
            return reading
    return None


async def _todays_briefing(ctx: Context) -> list[ShownLine]:
    zone = zone_of(ctx)
    today = ctx.now.astimezone(zone).date()
    symbols = await watched_symbols(ctx)
    sections = await asyncio.gather(
        _section("🌤", _weather(ctx)),
        _section("📅", _events(ctx, today)),
        _section("🔔", _open_rings(ctx)),
        _section("⏰", _reminders(ctx, today)),
        _section("💼", _portfolio(ctx)),
        *(_section(f"📈 {symbol}:", _price(ctx, symbol)) for symbol in symbols),
    )
    lines = plain_lines([f"🌅 {show_day(today, zone)}", ""])
    for section in sections:
        lines += section
    return lines


async def _section(mark: str, source: Awaitable[list[ShownLine]]) -> list[ShownLine]:
    """One source's lines, each after the mark. A source that fails costs only its own line."""
    try:
        async with pausable_timeout(SOURCE_SECONDS):
            lines = await source
    except UNAVAILABLE:
        raise
    except ToolError as error:
        lines = [ShownLine(error.for_user(), outside=error.outside)]
    except Exception:
        log.exception("A part of the briefing failed")
        lines = [ShownLine(_("Not available at the moment."))]
    shown = lines[:MOST_LINES]
    if len(lines) > MOST_LINES:
        shown.append(ShownLine(_("And {count} more.", count=len(lines) - MOST_LINES)))
    return [replace(line, text=f"{mark} {line.text}") for line in shown]


async def _weather(ctx: Context) -> list[ShownLine]:
    if ctx.home:
        forecast = await get_weather(ctx)
        return [ShownLine(f"{forecast['place']}: {day_of_weather(forecast['days'][0])}\n{_(CREDIT)}")]
    return [ShownLine(_("For the weather, set the home place: /home Lisbon"))]


async def _events(ctx: Context, today: date) -> list[ShownLine]:
    tomorrow = today + timedelta(days=1)
    result = await list_calendar_events(ctx, today.isoformat(), tomorrow.isoformat())
    listing = result.output
    lines = [ShownLine(warning, outside=True) for warning in listing.get("warnings", [])]
    for event in listing["events"]:
        whose = f"{event['who']}: " if "who" in event else ""
        label = whose + event["title"][:LONGEST_SHOWN] + tag(event.get("space", ""))
        lines.append(
            ShownLine(f"{_hours_of(ctx, event, today)} {label}", event["id"], result.outside, result.by_others)
        )
    if not listing["events"]:
        lines.append(ShownLine(_("No events today.")))
    return lines


def _hours_of(ctx: Context, event: EventDetails, today: date) -> str:
    """When an event starts today, and when it ends if it runs through a night."""
    zone = ctx.user.zone
    if "T" not in event["start"]:
        return _("All day")
    starts_today = event["start"].startswith(str(today))
    ends_today = event["end"].startswith(str(today))
    start = moment(ctx, event["start"]).timestamp()
    end = moment(ctx, event["end"]).timestamp()
    if starts_today and ends_today:
        return show_time(start, zone)
    if starts_today:
        is_overnight = event["end"].startswith(str(today + timedelta(days=1)))
        return f"{show_time(start, zone)}–{show_time(end, zone) if is_overnight else '…'}"
    if ends_today:
        return _("Until {time}", time=show_time(end, zone))
    return _("All day")


async def _open_rings(ctx: Context) -> list[ShownLine]:
    lines = []
    for entry in await schedule.list_entries(ctx, ctx.db, OPEN):
        assert entry.data.ring
        since = _("open since {time}", time=show(entry.data.ring.at, ctx.user.zone))
        lines.append(line_about(ctx, entry, f"{in_short(ctx, entry, LONGEST_SHOWN)}, {since}", entry.id))
    return lines


async def _reminders(ctx: Context, today: date) -> list[ShownLine]:
    midnight = datetime.combine(today + timedelta(days=1), time(), ctx.user.zone).timestamp()
    entries = await schedule.list_entries(ctx, ctx.db, REMINDER, due_before=midnight)
    if not entries:
        return [ShownLine(_("No reminders today."))]
    lines = []
    for entry in entries:
        text = f"{show_time(entry.due_time, ctx.user.zone)} {in_short(ctx, entry, LONGEST_SHOWN)}"
        lines.append(line_about(ctx, entry, text, entry.id))
    return lines


async def _portfolio(ctx: Context) -> list[ShownLine]:
    return plain_lines(await portfolio_lines(ctx))


async def _price(ctx: Context, symbol: str) -> list[ShownLine]:
    quote = await fetch_quote(ctx, symbol)
    line = price_of(ctx, quote)
    if not quote.is_live:
        line += " · " + _("Last trade: {time}", time=show(quote.at, ctx.user.zone))
    return [ShownLine(line)]
