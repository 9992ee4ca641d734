"""Turning what a user names into their settings, and saving those with a receipt."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import TypedDict, Unpack
from zoneinfo import ZoneInfo, available_timezones

from tools.kit.changes import Change, changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.groups import Home
from tools.kit.language import N_, _
from tools.kit.results import ToolResult
from tools.kit.times import show_time
from tools.places.choice import choose_place
from tools.places.search import Place
from tools.schedule import api as schedule
from tools.schedule.zones import follow_zone

from . import store

UNITS = {"metric": N_("metric (°C, km/h)"), "imperial": N_("imperial (°F, mph)")}
TRIP = "trip"  # The kind of its end on the schedule, which jobs.py registers.
SHARE_BUSY = N_("Share busy times")


class NewSettings(TypedDict, total=False):
    units: str
    home: Home
    timezone: str
    share_busy: bool
    zone_from: str  # The place whose time zone was taken. It is shown, and not stored.


class SavedSettings(TypedDict):
    saved: NewSettings
    shown: list[str]


async def save_settings(ctx: Context, **settings: Unpack[NewSettings]) -> ToolResult[SavedSettings]:
    """Store these settings in the user's row. A home that is named in a group that has none becomes its home too."""
    async with changing(ctx) as change:
        trip = await store.trip_of(change)
        if trip and "timezone" in settings:  # A zone that is set for good ends a trip.
            await end_trip(change)
            lines = await write_settings(change, settings, trip=None, home=settings.get("home", trip["home"]))
        else:
            lines = await write_settings(change, settings)
        if "home" in settings and not ctx.viewer.private and not ctx.home:
            lines.append(await _save_groups_home(change, settings["home"]))
        settings.pop("zone_from", "")
        return change.done(SavedSettings(saved=settings, shown=lines), "\n".join(lines))


async def write_settings(change: Change, settings: Mapping[str, object], **more_columns: object) -> list[str]:
    """Write settings to the user's row, and return the lines of their receipt."""
    ctx = change.ctx
    columns = {name: value for name, value in settings.items() if name != "zone_from"}
    change.stakes.steers = True
    stored = await store.save(change, columns | more_columns)
    lines = []
    if "home" in settings and stored.home_name:
        lines.append("🏠 " + _("Home: {place}", place=stored.home_name))
    zone = stored.user.zone
    if "timezone" in settings and zone:
        now = show_time(ctx.now.timestamp(), zone)
        lines.append("🕒 " + _("Time zone: {zone}, where it is {time}", zone=zone.key, time=now))
        if "zone_from" in settings:
            lines.append("📍 " + _("That is the time zone of {place}.", place=settings["zone_from"]))
        lines += await follow_zone(change, zone)
    if "units" in settings:
        lines.append("📏 " + _("Units: {units}", units=_(UNITS[stored.user.units])))
    if "share_busy" in settings:
        lines.append(f"👥 {_(SHARE_BUSY)}: {_('on') if stored.user.share_busy else _('off')}")
    # The calls that follow in this turn share the user, and need the new values.
    before = replace(ctx.user)
    ctx.user.refresh(stored.user)
    change.tx.on_rollback.append(lambda: ctx.user.refresh(before))
    return lines


async def end_trip(change: Change) -> None:
    """Take the end of the user's trip off the schedule."""
    await schedule.remove(change, *await schedule.list_entries(change.ctx, change.tx, TRIP))


async def save_home(ctx: Context, place: Place) -> ToolResult[SavedSettings]:
    """Make a place the home of the context's space: a group's, or the user's along with their time zone."""
    settings = at_home(place)
    if ctx.space == ctx.user.id:
        return await save_settings(ctx, **settings)
    async with changing(ctx) as change:
        change.stakes.steers = True
        line = await _save_groups_home(change, settings["home"])
        return change.done(SavedSettings(saved={"home": settings["home"]}, shown=[line]), line)


async def _save_groups_home(change: Change, home: Home) -> str:
    """Store a group's home, and return its line of the receipt."""
    return "🏠 " + _("The group's home: {place}", place=await store.save_groups_home(change, home))


def at_home(place: Place) -> NewSettings:
    """The settings that make a place home, along with its time zone if that is known."""
    settings = NewSettings(
        home=Home(name=place.name, latitude=place.latitude, longitude=place.longitude, timezone=place.timezone)
    )
    if place.timezone:
        settings["timezone"] = place.timezone
    return settings


async def in_zone(ctx: Context, text: str) -> NewSettings:
    """The settings for the time zone of an IANA name or a town."""
    name = zone_named(text)
    if name:
        return NewSettings(timezone=name)
    if _is_offset(text):
        raise ToolError(N_("“{text}” does not say when your clocks change. Name your city instead."), text=text)
    place = await choose_place(ctx, text)
    if not place.timezone:
        raise ToolError(N_("I know no time zone for “{place}”. Name a city there."), place=text)
    return NewSettings(timezone=ZoneInfo(place.timezone).key, zone_from=place.name)


def zone_named(text: str) -> str | None:
    """The IANA name that the text spells, in any case."""
    return _zone_names().get(text.strip().casefold().replace(" ", "_"))


def _is_offset(text: str) -> bool:
    """Whether the text is an offset such as UTC+2, or an abbreviation such as EST."""
    text = text.strip()
    is_abbreviation = text.isupper() and len(text) in (3, 4)
    return is_abbreviation or text.upper().startswith(("UTC", "GMT", "+", "-"))


@cache
def _zone_names() -> dict[str, str]:
    """The IANA names by their spelling in small letters.

    Fixed offsets such as EST are left out, since people type them when they mean a zone with summer time.
    """
    names = [name for name in available_timezones() if "/" in name and not name.startswith("Etc/")]
    return {name.casefold(): name for name in [*names, "UTC"]}
