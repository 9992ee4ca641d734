"""The time now, anywhere."""

from datetime import datetime
from zoneinfo import ZoneInfo

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.times import zone_of
from tools.kit.tool import tool
from tools.places.search import find_places


@tool(example=N_("What time is it in Tokyo?"))
async def get_current_datetime(ctx: Context, timezone: str = "") -> dict[str, str]:
    """The time now in an IANA zone or city."""
    about = {}
    try:
        zone = ZoneInfo(timezone.strip()) if timezone.strip() else zone_of(ctx)
    except (KeyError, ValueError, OSError):
        place = (await find_places(ctx, timezone.rpartition("/")[2].replace("_", " ")))[0]
        if not place.timezone:
            raise ToolError("That place has no single time zone. Name a city.") from None
        zone, about = ZoneInfo(place.timezone), {"place": place.name}
    now = datetime.now(zone)
    return {"datetime": now.isoformat(timespec="seconds"), "weekday": f"{now:%A}", "timezone": zone.key, **about}
