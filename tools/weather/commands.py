"""/weather, which needs no model."""

from datetime import date

from tools.kit.commands import Reply, Request, command
from tools.kit.language import N_, _
from tools.kit.listings import plain_lines
from tools.kit.times import show_day

from .formatting import current_weather, day_of_weather
from .tools import CREDIT, get_weather


@command("weather", N_("The forecast for home, or for a place"))
async def weather(request: Request) -> Reply:
    ctx = request.ctx
    if not request.text and not ctx.home:
        return _("Name a place: /weather Lisbon\nAfter /home Lisbon, /weather is enough.")
    forecast = await get_weather(ctx, request.text)
    now = current_weather(forecast["now"], forecast["units"])
    lines = [forecast["place"], _("Now: {weather}", weather=now), ""]
    for day in forecast["days"]:
        label = show_day(date.fromisoformat(day["time"]), ctx.user.zone)
        lines.append(f"{label}: {day_of_weather(day)}")
    if "note" in forecast:
        lines += ["", _(forecast["note"])]
    if forecast["other_places"]:
        lines += ["", _("Other places of that name: {places}", places="; ".join(forecast["other_places"]))]
    request.note_listing("weather", plain_lines(lines))
    return "\n".join([*lines, "", _(CREDIT)])
