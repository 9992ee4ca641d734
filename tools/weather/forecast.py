"""Fetching a forecast from Open-Meteo, and the shape in which it is passed on."""

from collections.abc import Mapping
from typing import Required, TypeAlias, TypedDict, cast

from tools.kit.context import Context
from tools.kit.language import N_
from tools.places.search import SERVICE, Place
from tools.places.settings import OpenMeteoSettings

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
SKY_BY_CODE = {code: words for codes, words in SKIES.items() for code in codes}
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
HOURS_AHEAD = 24
HOURS_APART = 3

Figure: TypeAlias = str | float | None


class _Reply(TypedDict):
    """The service's reply, with figures under the names that were asked for."""

    current: dict[str, Figure]
    hourly: dict[str, list[Figure]]
    daily: dict[str, list[Figure]]


class Units(TypedDict):
    temperature: str
    wind: str


class Now(TypedDict, total=False):
    time: Required[str]
    sky: str
    temperature: float
    feels_like: float
    humidity_percent: float
    wind: float


class Hour(TypedDict, total=False):
    time: Required[str]
    sky: str
    temperature: float
    rain_percent: float


class Day(TypedDict, total=False):
    time: Required[str]
    sky: str
    low: float
    high: float
    rain_percent: float


class Forecast(TypedDict):
    units: Units
    now: Now
    hours: list[Hour]
    days: list[Day]


async def fetch_forecast(ctx: Context, place: Place) -> Forecast:
    """Fetch a place's forecast, in the user's units."""
    query = {
        "latitude": place.latitude,
        "longitude": place.longitude,
        "timezone": "auto",
        "forecast_days": 8,
        "current": ",".join(CURRENT),
        "hourly": ",".join(HOURLY),
        "daily": ",".join(DAILY),
    }
    units = Units(temperature="°C", wind="km/h")
    if ctx.user.units == "imperial":
        query |= IMPERIAL
        units = Units(temperature="°F", wind="mph")
    url = f"{ctx.settings_of(OpenMeteoSettings).open_meteo_url}/v1/forecast"
    reply: _Reply = await ctx.http.json(SERVICE, url, query, max_age=300)
    now = cast(Now, _renamed(reply["current"], CURRENT))
    hours = [cast(Hour, _renamed(row, HOURLY)) for row in _rows(reply["hourly"])]
    days = [cast(Day, _renamed(row, DAILY)) for row in _rows(reply["daily"])]
    coming_hours = [hour for hour in hours if hour["time"] > now["time"]]
    return {"units": units, "now": now, "hours": coming_hours[:HOURS_AHEAD:HOURS_APART], "days": days}


def _rows(columns: Mapping[str, list[Figure]]) -> list[dict[str, Figure]]:
    """Turn the service's list for each figure into the figures of each hour or day."""
    rows = zip(*columns.values(), strict=False)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _renamed(figures: Mapping[str, Figure], names: Mapping[str, str]) -> dict[str, Figure]:
    """Give figures our names and the sky its words, leaving out those that the service lacks."""
    renamed = {"time": figures["time"]}
    for theirs, ours in names.items():
        value = figures.get(theirs)
        if ours == "sky":
            value = SKY_BY_CODE.get(cast(int, value))
        if value is not None:
            renamed[ours] = value
    return renamed
