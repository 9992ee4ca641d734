"""The tool for the weather."""

from typing import NotRequired, TypedDict

from tools.kit.abilities import Ability
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.tool import tool
from tools.places.choice import means_a_region
from tools.places.search import Place, require_matches

from .forecast import Forecast, fetch_forecast

CREDIT = N_("Weather data: open-meteo.com")
ONE_PLACE = N_("This is the weather at that one place, not in the whole region. For another place, name its town.")
MOST_OTHER_PLACES = 3
ABILITY = Ability("get_weather", "🌦", N_("The weather"), N_("Will it rain tomorrow?"), place=70)


class PlaceTaken(TypedDict):
    """Which place a name was taken for."""

    place: str
    note: NotRequired[str]
    other_places: list[str]


class Weather(PlaceTaken, Forecast):
    """The tool's result."""


@tool(example=N_("What will the weather be in Lisbon this weekend?"), status=N_("Checking the weather"), credit=CREDIT)
async def get_weather(ctx: Context, location: str = "") -> Weather:
    """Weather now, for the next hours and for the next week.

    Args:
        location: Town, with its region if needed: "Paris, Texas"; or "latitude, longitude". Omit for home.
    """
    place, taken = await _find_place(ctx, location)
    forecast = await fetch_forecast(ctx, place)
    return {**taken, **forecast}


async def _find_place(ctx: Context, location: str) -> tuple[Place, PlaceTaken]:
    """Find the likeliest place of that name, or with no name the user's home."""
    if not location.strip():
        if not ctx.home:
            raise ToolError(N_("For which place? I know of no home place here."), hint="Ask the user.")
        home = Place(**ctx.home)
        return home, PlaceTaken(place=home.name, other_places=[])
    matches = await require_matches(ctx, location)
    place, *others = [match.place for match in matches]
    other_names = [other.name for other in others[:MOST_OTHER_PLACES]]
    if means_a_region(location, matches):
        return place, PlaceTaken(place=place.name, note=ONE_PLACE, other_places=other_names)
    return place, PlaceTaken(place=place.name, other_places=other_names)
