"""/briefing: the day ahead, with no model."""

import asyncio
import logging
import re
from collections.abc import Awaitable
from datetime import date, datetime, time, timedelta

from memory.store.outages import UNAVAILABLE
from memory.store.tables.subjects.schedule import schedule
from tools.calendar.tools import list_calendar_events
from tools.kit.changes import changing
from tools.kit.commands import Reply, Request, command
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.phrases import read_time
from tools.kit.times import moment, show, show_day, show_time, zone_of
from tools.markets.commands import price_of
from tools.markets.quotes import fetch_quote
from tools.schedule import timetable
from tools.weather.commands import day_of_weather
from tools.weather.tools import CREDIT, get_weather

log = logging.getLogger(__name__)
MOST_LINES, LONGEST_SHOWN, SOURCE_SECONDS = 20, 200, 12
USAGE = N_("For a briefing every day: /briefing 7:30\nOr: /briefing weekdays at 8\nTo stop it: /briefing off")


@command("briefing", N_("Today's weather, events, reminders and prices"))
async def briefing(request: Request) -> Reply:
    ctx, text = request.ctx, request.text
    standing = timetable.listed(ctx).where(schedule.c.kind == "briefing")
    if text.lower() in ("", "now", "today"):
        return await _today(ctx) + ("" if await ctx.db.row(standing) else f"\n\n{_(USAGE).splitlines()[0]}")
    if text.lower() in ("off", "stop", "cancel"):
        async with changing(ctx) as change:
            if not (rows := await change.tx.rows(standing)):  # A ring that was moved far is a row of its own.
                return _("Nothing is scheduled.")
            await change.delete(schedule, *rows)
            change.done(None, "🗑 " + _("Cancel: {item}", item=timetable.line(ctx, rows[0])))
        return None
    # A briefing "at 7" is one in the morning.
    text = re.sub(r"(?<![\d:.])(1[01]|[1-9])([:.]\d\d)?$", r"\g<0>am", text)
    readings = (read_time(start + text, ctx.now, lambda: zone_of(ctx)) for start in ("", "daily ", "daily at "))
    if not (when := next((read for read in readings if read and read.rule.startswith(("FREQ=D", "FREQ=W"))), None)):
        return _(USAGE)
    async with changing(ctx) as change:
        await change.delete(schedule, *await change.tx.rows(standing))
        await timetable.add(change, "briefing", _("Briefing"), *timetable.timing(ctx, when))
    return None


async def _today(ctx: Context) -> str:
    today = ctx.now.astimezone(zone := zone_of(ctx)).date()
    watches = await ctx.db.rows(timetable.listed(ctx).where(schedule.c.kind == "watch"))
    sources = [("🌤", _weather(ctx)), ("📅", _events(ctx, today)), ("⏰", _reminders(ctx, today))]
    sources += [(f"📈 {symbol}:", _price(ctx, symbol)) for symbol in sorted({row.data["symbol"] for row in watches})]
    parts = await asyncio.gather(*(_lines(mark, source) for mark, source in sources))
    return "\n".join([f"🌅 {show_day(today, zone)}", "", *(line for lines in parts for line in lines)])


async def _lines(mark: str, source: Awaitable[list[str]]) -> list[str]:
    """A source that fails costs only its own line."""
    try:
        lines = await asyncio.wait_for(source, SOURCE_SECONDS)
    except UNAVAILABLE:
        raise
    except ToolError as error:
        lines = [error.for_user()]
    except Exception:
        log.exception("A part of the briefing failed")
        lines = [_("Not available at the moment.")]
    more = [_("And {count} more.", count=len(lines) - MOST_LINES)] if len(lines) > MOST_LINES else []
    return [f"{mark} {line}" for line in lines[:MOST_LINES] + more]


async def _weather(ctx: Context) -> list[str]:
    if not ctx.user.home:
        return [_("For the weather, set your home place in /settings.")] if ctx.viewer.private else []
    forecast = await get_weather(ctx)
    return [f"{forecast['place']}: {day_of_weather(forecast['days'][0])}\n{_(CREDIT)}"]


async def _events(ctx: Context, today: date) -> list[str]:
    listing = (await list_calendar_events(ctx, today.isoformat(), (today + timedelta(days=1)).isoformat())).output

    def start(text: str) -> str:
        began_today = text.startswith(f"{today}T")
        return show_time(moment(ctx, text).timestamp(), ctx.user.zone) if began_today else _("All day")

    lines = [f"{start(event['start'])} {event['title'][:LONGEST_SHOWN]}" for event in listing["events"]]
    return [*listing.get("warnings", []), *(lines or [_("No events today.")])]


async def _reminders(ctx: Context, today: date) -> list[str]:
    midnight = datetime.combine(today + timedelta(days=1), time(), ctx.user.zone).timestamp()
    rows = await ctx.db.rows(timetable.listed(ctx).where(schedule.c.kind == "reminder", schedule.c.due < midnight))
    lines = [f"{show_time(row.due, ctx.user.zone)} {row.text[:LONGEST_SHOWN]}" for row in rows]
    return lines or [_("No reminders today.")]


async def _price(ctx: Context, symbol: str) -> list[str]:
    quote = await fetch_quote(ctx, symbol)
    age = "" if quote.is_live else " · " + _("Last trade: {time}", time=show(quote.at, ctx.user.zone))
    return [price_of(ctx, quote) + age]
