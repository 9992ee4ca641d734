"""A user's time zone, home place and units."""

from dataclasses import asdict
from functools import cache
from typing import Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from sqlalchemy import select

from memory.store.tables import users
from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.results import ToolResult
from tools.kit.times import show_time
from tools.kit.tool import tool
from tools.kit.users import user_from
from tools.places.choice import choose_place
from tools.places.search import Place
from tools.schedule.timetable import follow_zone

UNITS = {"metric": N_("metric (°C, km/h)"), "imperial": N_("imperial (°F, mph)")}


@tool(example=N_("I have moved to Chicago, and I prefer Fahrenheit."))
async def update_settings(
    ctx: Context, timezone: str = "", home: str = "", units: Literal["metric", "imperial"] | None = None
) -> ToolResult[dict[str, Any]]:
    """Change the user's settings.

    Args:
        timezone: City or IANA zone.
        home: Their town. Sets the time zone too.
    """
    values: dict[str, Any] = {"units": units} if units else {}
    if home:
        values |= at_home(await choose_place(ctx, home))
    if timezone:
        values |= await in_zone(ctx, timezone)
    if not values:
        raise ToolError("Give at least one setting.")
    return await save_settings(ctx, **values)


def at_home(place: Place) -> dict[str, Any]:
    return {"home": asdict(place)} | ({"timezone": place.timezone} if place.timezone else {})


async def save_settings(ctx: Context, *, zone_from: str = "", **values: Any) -> ToolResult[dict[str, Any]]:
    """Store these columns of the user's row. `zone_from` names the place whose time zone was taken."""
    mine = users.c.id == ctx.user.id
    async with changing(ctx) as change:
        before = (await change.tx.execute(select(users).where(mine))).one()
        row = await change.update(users, before, **values)
        lines = []
        if "home" in values:
            lines.append("🏠 " + _("Home: {place}", place=row.home["name"]))
        if "timezone" in values:
            now = show_time(ctx.now.timestamp(), ZoneInfo(row.timezone))
            lines.append("🕒 " + _("Time zone: {zone}, where it is {time}", zone=row.timezone, time=now))
            if zone_from:
                lines.append("📍 " + _("That is the time zone of {place}.", place=zone_from))
            lines += await follow_zone(change, ZoneInfo(row.timezone))
        if "units" in values:
            lines.append("📏 " + _("Units: {units}", units=_(UNITS[row.units])))
        output = change.done({"saved": values, "shown": lines}, "\n".join(lines))
    # The calls that follow in this turn share the user, and need the new values.
    ctx.user.refresh(user_from(row, ctx.user.zone, is_owner=ctx.user.is_owner, private=ctx.viewer.private))
    return output


async def in_zone(ctx: Context, text: str) -> dict[str, Any]:
    """What `save_settings` needs for the zone of an IANA name or a town."""
    if name := zone_named(text):
        return {"timezone": name}
    if _is_offset(text):
        raise ToolError(N_("“{text}” does not say when your clocks change. Name your city instead."), text=text)
    place = await choose_place(ctx, text)
    if not place.timezone:
        raise ToolError(N_("I know no time zone for “{place}”. Name a city there."), place=text)
    return {"timezone": ZoneInfo(place.timezone).key, "zone_from": place.name}


def zone_named(text: str) -> str | None:
    """The IANA name that the text spells, in any case."""
    return _zone_names().get(text.strip().casefold().replace(" ", "_"))


def _is_offset(text: str) -> bool:
    """Whether the text is an offset such as UTC+2, or an abbreviation such as EST."""
    text = text.strip()
    return text.upper().startswith(("UTC", "GMT", "+", "-")) or (text.isupper() and len(text) in (3, 4))


@cache
def _zone_names() -> dict[str, str]:
    """Without the fixed offsets, such as EST, which people type when they mean a zone with summer time."""
    names = [name for name in available_timezones() if "/" in name and not name.startswith("Etc/")]
    return {name.casefold(): name for name in [*names, "UTC"]}
