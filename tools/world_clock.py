"""The time now, anywhere."""

from datetime import datetime
from typing import NotRequired, TypedDict
from zoneinfo import ZoneInfo

from tools.kit.abilities import Ability
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.times import zone_of
from tools.kit.tool import tool
from tools.places.search import require_matches

ABILITY = Ability("get_current_datetime", "🌍", N_("World clock"), N_("What time is it in Tokyo?"))


class LocalTime(TypedDict):
    datetime: str
    weekday: str
    timezone: str
    place: NotRequired[str]


@tool(example=N_("What time is it in Tokyo?"))
async def get_current_datetime(ctx: Context, timezone: str = "") -> LocalTime:
    """The time now in an IANA zone or city."""
    try:
        zone = ZoneInfo(timezone.strip()) if timezone.strip() else zone_of(ctx)
    except (KeyError, ValueError, OSError):
        city = timezone.rpartition("/")[2].replace("_", " ")
        return await _time_in_city(ctx, city)
    return _time_in_zone(zone)


async def _time_in_city(ctx: Context, city: str) -> LocalTime:
    matches = await require_matches(ctx, city)
    place = matches[0].place
    if not place.timezone:
        raise ToolError("That place has no single time zone. Name a city.")
    local_time = _time_in_zone(ZoneInfo(place.timezone))
    local_time["place"] = place.name
    return local_time


def _time_in_zone(zone: ZoneInfo) -> LocalTime:
    now = datetime.now(zone)
    return {"datetime": now.isoformat(timespec="seconds"), "weekday": f"{now:%A}", "timezone": zone.key}
