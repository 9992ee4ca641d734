"""/home."""

from tools.kit.commands import Reply, Request, command
from tools.kit.language import N_, _
from tools.kit.spaces import split_off_space
from tools.places.choice import PlaceUnclear, choose_place

from .saving import save_home

USAGE = N_("To set the home place, for the weather and the briefing: /home Lisbon")


@command("home", N_("Show or set the home place"))
async def home(request: Request) -> Reply:
    ctx, name = split_off_space(request.ctx, request.text)
    if not name:
        place = ctx.home["name"] if ctx.home else _("not set")
        return "🏠 " + _("Home: {place}", place=place) + f"\n\n{_(USAGE)}"
    try:
        await save_home(ctx, await choose_place(ctx, name))
    except PlaceUnclear as unclear:
        return f"{unclear.for_user()}\n\n{_(USAGE)}"
    return None
