"""Whether Open-Meteo answers."""

from tools.kit.checks import check, probe

from .settings import OpenMeteoSettings


@check("Weather")
async def check_forecast(settings: OpenMeteoSettings) -> str:
    return await probe(settings, "OPEN_METEO_URL", "/v1/forecast", {"latitude": 0, "longitude": 0, "forecast_days": 1})


@check("Places")
async def check_places(settings: OpenMeteoSettings) -> str:
    return await probe(settings, "OPEN_METEO_GEOCODING_URL", "/v1/search", {"name": "London"})
