"""Places by name or by position, from Open-Meteo."""

import re
from dataclasses import dataclass
from typing import Any

from .kit.context import Context
from .kit.errors import ToolError
from .kit.language import N_, language

SERVICE = "Open-Meteo"
COUNTRY_NAMES = {"uk": "gb", "usa": "us"}


@dataclass
class Place:
    name: str  # with its region and country
    latitude: float
    longitude: float
    timezone: str | None = None


async def find_places(ctx: Context, query: str) -> list[Place]:
    """The places that a name may mean, the likeliest first."""
    if position := re.fullmatch(r"\s*(-?\d{1,2}\.\d+),\s*(-?\d{1,3}\.\d+)\s*", query):
        return [await place_at(ctx, float(position[1]), float(position[2]))]
    found = await _search(ctx, query)
    # People also write "Paris Texas", and the service does not know every way to name a region.
    name, _comma, rest = query.partition(",") if "," in query else query.rpartition(" ")
    if not found and name.strip():
        regions = [COUNTRY_NAMES.get(part, part) for part in map(str.strip, rest.casefold().split(",")) if part]
        found = [place for place in await _search(ctx, name) if all(_lies_in(place, region) for region in regions)]
    if not found:
        raise ToolError(
            N_("I found no place called “{place}”. Check the spelling, or name a larger town."), place=query
        )
    return [Place(_full_name(p), p["latitude"], p["longitude"], p.get("timezone")) for p in found]


async def place_at(ctx: Context, latitude: float, longitude: float) -> Place:
    latitude, longitude = round(latitude, 2), round(longitude, 2)  # A kilometre is close enough to keep or pass on.
    position = {"latitude": latitude, "longitude": longitude, "timezone": "auto", "forecast_days": 1}
    reply = await ctx.http.json(SERVICE, f"{ctx.settings.open_meteo_url}/v1/forecast", position)
    return Place(f"{latitude}, {longitude}", latitude, longitude, reply["timezone"])


async def _search(ctx: Context, name: str) -> list[dict[str, Any]]:
    query = {"name": name.strip()[:100], "count": 20, "language": language.get()}
    reply = await ctx.http.json(SERVICE, f"{ctx.settings.open_meteo_geocoding_url}/v1/search", query, max_age=3600)
    return list(reply.get("results", []))


def _lies_in(place: dict[str, Any], region: str) -> bool:
    return region in (place.get(field, "").casefold() for field in ("admin1", "admin2", "country", "country_code"))


def _full_name(place: dict[str, Any]) -> str:
    return ", ".join(dict.fromkeys(filter(None, (place["name"], place.get("admin1"), place.get("country")))))
