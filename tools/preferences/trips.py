"""Being somewhere else for a while: the time zone and the weather's place move there, and back."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from babel.dates import get_day_names

from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.phrases import read_time
from tools.kit.results import ToolResult
from tools.places.choice import choose_place
from tools.schedule import api as schedule
from tools.schedule.timing import Timing

from . import store
from .saving import TRIP, NewSettings, SavedSettings, at_home, end_trip, write_settings, zone_named

LONGEST_TRIP = timedelta(days=366)
END_OF_DAY = time(23, 59)
LANGUAGES = ("en", "de", "es", "fr", "ru")
ARTICLE = re.compile(r"^(?:el|le|zum|this) ")
TOMORROW = frozenset({"tomorrow", "morgen", "mañana", "demain", "завтра"})


class EndUnread(ToolError):
    """The end of a trip is worded in a way that only the model can read."""


async def go_away(ctx: Context, where: str, until: str) -> ToolResult[SavedSettings]:
    """Move the user to a town or a zone until the end of a day there. A second trip still ends at the first's home."""
    if not ctx.viewer.private:
        raise ToolError(N_("Tell me of a trip in private, since it ends by naming your home."))
    settings = await _settings_for(ctx, where)
    ends = _read_end(ctx, until, ZoneInfo(settings["timezone"]))
    async with changing(ctx) as change:
        going_back_to = await store.settings_before_trip(change)
        await end_trip(change)
        lines = await write_settings(change, settings, trip=going_back_to)
        await schedule.add(change, TRIP, _("Back to your usual time zone and place"), Timing(ends.timestamp()))
        lines = [line for line in lines if not line.startswith("🏠")]
        if "home" in settings:
            lines.insert(0, "🧳 " + _("Away in {place}", place=settings["home"]["name"]))
        lines += [change.receipt, _("If you are back sooner: /timezone back")]
        return change.done(SavedSettings(saved=settings, shown=lines), "\n".join(lines))


async def come_back(ctx: Context) -> None:
    async with changing(ctx) as change:
        trip = await store.trip_of(change)
        if not trip or not ctx.viewer.private:
            raise ToolError(N_("You are not on a trip that I know of here."))
        await end_trip(change)
        lines = await write_settings(change, trip, trip=None)
        change.done(None, "\n".join(["🧳 " + _("Welcome back."), *lines]))


async def _settings_for(ctx: Context, where: str) -> NewSettings:
    """A zone's name, such as Asia/Tokyo, moves the weather to its town as well, if that is found."""
    zone = zone_named(where)
    if not zone:
        settings = at_home(await choose_place(ctx, where))
        if "timezone" not in settings:
            raise ToolError(N_("I know no time zone for “{place}”. Name a city there."), place=where)
        return settings
    with suppress(ToolError):
        place = await choose_place(ctx, zone.rpartition("/")[2].replace("_", " "))
        if place.timezone == zone:
            return at_home(place)
    return NewSettings(timezone=zone)


def _read_end(ctx: Context, until: str, zone: ZoneInfo) -> datetime:
    """Read a time, or a day such as "Sunday" as its end, on the clock of the place."""
    text = until.strip()
    try:
        day = _day_named(text, ctx.now.astimezone(zone).date()) or date.fromisoformat(text)
        ends = datetime.combine(day, END_OF_DAY, zone)
    except ValueError:
        ends = _read_time_or_phrase(ctx, text, zone)
    if not ctx.now < ends < ctx.now + LONGEST_TRIP:
        raise ToolError(N_("A trip has to end within the next year."))
    return ends


def _day_named(text: str, today: date) -> date | None:
    """Tomorrow, or the next weekday of this name after today, in any of the bot's languages."""
    word = ARTICLE.sub("", text.casefold().rstrip("."))
    if word in TOMORROW:
        return today + timedelta(days=1)
    for language in LANGUAGES:
        for weekday, name in get_day_names(locale=language).items():
            # In Russian, the last letter changes or is added after "до".
            if word == name.casefold() or (language == "ru" and word[:-1] in (name, name[:-1])):
                return today + timedelta(days=(weekday - today.weekday() - 1) % 7 + 1)
    return None


def _read_time_or_phrase(ctx: Context, text: str, zone: ZoneInfo) -> datetime:
    with suppress(ValueError):
        written = datetime.fromisoformat(text)
        return written.replace(tzinfo=written.tzinfo or zone)
    for phrase in (text, f"{text} at 23:59"):
        reading = read_time(phrase, ctx.now, lambda: zone)
        if reading and not reading.rule:
            return reading.start
    raise EndUnread(N_("I cannot read “{text}” as a time."), text=text[:100], hint="Give the last day as YYYY-MM-DD.")
