"""The weather, from Open-Meteo."""

from typing import Any

from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.tool import tool
from tools.places.choice import means_a_region
from tools.places.search import NOT_FOUND, SERVICE, Place, find_matches

CREDIT = N_("Weather data: open-meteo.com")
ONE_PLACE = N_("This is the weather at that one place, not in the whole region. For another place, name its town.")
SKIES = {
    (0,): N_("clear"),
    (1, 2): N_("partly cloudy"),
    (3,): N_("overcast"),
    (45, 48): N_("fog"),
    (51, 53, 55): N_("drizzle"),
    (56, 57, 66, 67): N_("freezing rain"),
    (61,): N_("light rain"),
    (63,): N_("rain"),
    (65, 82): N_("heavy rain"),
    (71, 73, 77, 85): N_("snow"),
    (75, 86): N_("heavy snow"),
    (80, 81): N_("showers"),
    (95, 96, 99): N_("thunderstorm"),
}
SKY = {code: words for codes, words in SKIES.items() for code in codes}
# Open-Meteo's name for each figure, and ours.
CURRENT = {
    "weather_code": "sky",
    "temperature_2m": "temperature",
    "apparent_temperature": "feels_like",
    "relative_humidity_2m": "humidity_percent",
    "wind_speed_10m": "wind",
}
HOURLY = {"weather_code": "sky", "temperature_2m": "temperature", "precipitation_probability": "rain_percent"}
DAILY = {
    "weather_code": "sky",
    "temperature_2m_min": "low",
    "temperature_2m_max": "high",
    "precipitation_probability_max": "rain_percent",
}
IMPERIAL = {"temperature_unit": "fahrenheit", "wind_speed_unit": "mph"}


@tool(example=N_("What will the weather be in Lisbon this weekend?"), status=N_("Checking the weather"), credit=CREDIT)
async def get_weather(ctx: Context, location: str = "") -> dict[str, Any]:
    """Weather now, for the next hours and for the next week.

    Args:
        location: Town, with its region if needed: "Paris, Texas"; or "latitude, longitude". Omit for the user's home.
    """
    about = {}
    if location.strip():
        matches = await find_matches(ctx, location)
        if not matches:
            raise ToolError(NOT_FOUND, place=location)
        place, *others = [match.place for match in matches]
        if means_a_region(location, matches):
            about["note"] = ONE_PLACE
    elif ctx.user.home:
        place, others = Place(**ctx.user.home), []
    else:
        raise ToolError(N_("For which place? I know of no home place here."), hint="Ask the user.")
    imperial = ctx.user.units == "imperial"
    query = {"latitude": place.latitude, "longitude": place.longitude, "timezone": "auto", "forecast_days": 8}
    query |= {"current": ",".join(CURRENT), "hourly": ",".join(HOURLY), "daily": ",".join(DAILY)}
    url = f"{ctx.settings.open_meteo_url}/v1/forecast"
    reply = await ctx.http.json(SERVICE, url, query | (IMPERIAL if imperial else {}), max_age=300)
    now = _named(reply["current"], CURRENT)
    return {
        "place": place.name,
        **about,
        "other_places": [other.name for other in others[:3]],
        "units": {"temperature": "°F", "wind": "mph"} if imperial else {"temperature": "°C", "wind": "km/h"},
        "now": now,
        "hours": [hour for hour in _series(reply["hourly"], HOURLY) if hour["time"] > now["time"]][:24:3],
        "days": _series(reply["daily"], DAILY),
    }


def _series(block: dict[str, list[Any]], names: dict[str, str]) -> list[dict[str, Any]]:
    return [_named(dict(zip(block, values, strict=True)), names) for values in zip(*block.values(), strict=False)]


def _named(figures: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    """Under our names, without the figures that the service lacks."""
    named = {ours: figures.get(theirs) for theirs, ours in names.items()}
    named["sky"] = SKY.get(named["sky"])  # type: ignore[arg-type]
    return {"time": figures["time"]} | {name: value for name, value in named.items() if value is not None}
