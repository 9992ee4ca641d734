"""/timezone."""

import re

from bot import questions
from bot.request import Request
from tools.kit.commands import AskAgent, Reply, command
from tools.kit.language import N_, _
from tools.kit.messages import Outgoing
from tools.kit.times import show_time
from tools.places.choice import PlaceUnclear
from tools.preferences.saving import in_zone, save_settings
from tools.preferences.trips import EndUnread, come_back, go_away

TRIP = re.compile(
    r"(?P<where>.+?),? (?:until|till|for(?= (?:a|\d+) )|bis|hasta|jusqu['’](?:à|au)|до) (?P<until>.+)", re.I
)


@command("timezone", N_("Show or set your time zone"))
async def timezone(request: Request) -> Reply:
    if not request.text:
        return _show_zone(request)
    if request.text.casefold() == "back":
        await come_back(request.ctx)
        return None
    trip = TRIP.fullmatch(request.text)
    if trip:
        return await _begin_trip(request, trip["where"], trip["until"])
    try:
        settings = await in_zone(request.ctx, request.text)
    except PlaceUnclear as unclear:
        return questions.ask_again(request, "zone", unclear)
    await save_settings(request.ctx, **settings)
    return None


async def _begin_trip(request: Request, where: str, until: str) -> Reply:
    try:
        await go_away(request.ctx, where, until)
    except (EndUnread, PlaceUnclear):  # The agent can ask, and keeps the rest of the request meanwhile.
        return AskAgent(f"I am away on a trip: {request.text}")
    return None


def _show_zone(request: Request) -> Reply:
    """Say how to set the zone. In private, also show it and take a location in answer."""
    ctx = request.ctx
    text = (
        _("To set your time zone, name your city: /timezone Lisbon")
        + "\n"
        + _("For a trip: /timezone Tokyo until Sunday")
    )
    if not ctx.viewer.private:
        return text
    if not request.question:
        questions.ask(request, "zone", typed=False)
    if ctx.user.zone:
        now = show_time(ctx.now.timestamp(), ctx.user.zone)
        current = _("Time zone: {zone}, where it is {time}", zone=ctx.user.zone, time=now)
        text = f"🕒 {current}\n\n{text}"
    return Outgoing(text, ask_location=True)
