"""The weather and prices, with no model."""

from datetime import date
from typing import Any

from tools.kit.commands import Reply, Request, command
from tools.kit.language import N_, _
from tools.kit.times import show_day

from .tools import CREDIT, get_weather


@command("weather", N_("The forecast for home, or for a place"))
async def weather(request: Request) -> Reply:
    ctx = request.ctx
    if not request.text and not ctx.user.home:
        return _("Name a place: /weather Lisbon\nWith a home place in /settings, /weather is enough in private.")
    forecast = await get_weather(ctx, request.text)
    now, units = forecast["now"], forecast["units"]
    figures = [f"{round(now['temperature'])}{units['temperature']}"] if "temperature" in now else []
    figures += [_(now["sky"])] if "sky" in now else []
    figures += [_("wind {speed}", speed=f"{round(now['wind'])} {units['wind']}")] if "wind" in now else []
    lines = [forecast["place"], _("Now: {weather}", weather=", ".join(figures)), ""]
    lines += [
        f"{show_day(date.fromisoformat(d['time']), ctx.user.zone)}: {day_of_weather(d)}" for d in forecast["days"]
    ]
    if "note" in forecast:
        lines += ["", _(forecast["note"])]
    if forecast["other_places"]:
        lines += ["", _("Other places of that name: {places}", places="; ".join(forecast["other_places"]))]
    return "\n".join([*lines, "", _(CREDIT)])


def day_of_weather(day: dict[str, Any]) -> str:
    figures = [" … ".join(f"{round(day[end])}°" for end in ("low", "high") if end in day)]
    figures += [_(day["sky"])] if "sky" in day else []
    figures += [f"☔ {day['rain_percent']}%"] if day.get("rain_percent") else []
    return ", ".join(filter(None, figures))
