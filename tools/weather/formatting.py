"""A forecast's figures, as the user reads them."""

from tools.kit.language import _

from .forecast import Day, Now, Units


def current_weather(now: Now, units: Units) -> str:
    """Format the weather now: "18°C, overcast, wind 20 km/h"."""
    figures = []
    if "temperature" in now:
        figures.append(f"{round(now['temperature'])}{units['temperature']}")
    if "sky" in now:
        figures.append(_(now["sky"]))
    if "wind" in now:
        figures.append(_("wind {speed}", speed=f"{round(now['wind'])} {units['wind']}"))
    return ", ".join(figures)


def day_of_weather(day: Day) -> str:
    """Format a day's weather: "12° … 18°, overcast, ☔ 20%"."""
    figures = []
    temperatures = [f"{round(degrees)}°" for degrees in (day.get("low"), day.get("high")) if degrees is not None]
    if temperatures:
        figures.append(" … ".join(temperatures))
    if "sky" in day:
        figures.append(_(day["sky"]))
    if day.get("rain_percent"):
        figures.append(f"☔ {day['rain_percent']}%")
    return ", ".join(figures)
