"""/settings and /timezone."""

from sqlalchemy import update

from bot.locales import LANGUAGES, use_language
from bot.request import Request
from memory.store.tables import users
from tools.kit.buttons import button
from tools.kit.commands import Reply, command
from tools.kit.language import N_, _
from tools.kit.messages import Button, Outgoing
from tools.kit.times import ZoneUnknown, show_time
from tools.kit.users import load_user
from tools.places.choice import PlaceUnclear
from tools.places.search import place_at
from tools.preferences.saving import UNITS, at_home, in_zone, save_settings

from . import questions

CHOICES: dict[str, dict[str, object]] = {
    "language": {code: code for code in LANGUAGES},
    "units": {name: name for name in UNITS},
    "speak": {"on": True, "off": False},
    "learn": {"on": True, "off": False},
}


@command("settings", N_("Language, units, home place and time zone"), private=True)
async def settings(request: Request) -> Outgoing:
    user, unset = request.ctx.user, _("not set")

    def switch(label: str, name: str, on: bool) -> Button:
        return Button(f"{label}: {_('on') if on else _('off')}", f"set:{name}={'off' if on else 'on'}")

    other_units = "metric" if user.units == "imperial" else "imperial"
    buttons = [
        Button(f"🌐 {_('Language')}: {LANGUAGES.get(user.language, LANGUAGES['en'])}", "choose:language"),
        Button("📏 " + _("Units: {units}", units=_(UNITS[user.units])), f"set:units={other_units}"),
        Button("🏠 " + _("Home: {place}", place=user.home["name"] if user.home else unset), "choose:home"),
        Button("🕒 " + _("Time zone: {zone}", zone=user.zone or unset), "choose:zone"),
        switch("🧠 " + _("Learn facts from our chats"), "learn", user.learn),
    ]
    if request.runtime.speaker:
        buttons.append(switch("🔊 " + _("Speak answers to voice notes"), "speak", user.speak))
    tapped = request.incoming.message if request.incoming.kind == "tap" else None
    return Outgoing(_("Your settings. Tap one to change it."), [[each] for each in buttons], edit=tapped)


@button("choose")
async def choose(request: Request) -> Reply:
    if not request.ctx.viewer.private:
        return None
    if request.text == "language":
        buttons = [[Button(name, f"set:language={code}")] for code, name in LANGUAGES.items()]
        return Outgoing(_("Which language?"), buttons, edit=request.incoming.message)
    if request.text == "home":
        questions.ask(request, "home")
        return Outgoing(_("Where is home? Name your town, or share your location."), ask_location=True)
    questions.ask(request, "zone")
    return Outgoing(ZoneUnknown().for_user(), ask_location=True)


@button("set")
async def set_(request: Request) -> Reply:
    """The panel shows the stored row and one more tap turns a choice back, so it is its own receipt and Undo."""
    ctx, (name, _equals, choice) = request.ctx, request.text.partition("=")
    if not ctx.viewer.private:
        return None
    await ctx.db.execute(update(users).where(users.c.id == ctx.user.id).values({name: CHOICES[name][choice]}))
    ctx.user.refresh(await load_user(ctx.db, ctx.user.id, ctx.user.zone, private=True, is_owner=ctx.user.is_owner))
    await use_language(ctx.user.language)
    return await settings(request)


@button("home", spent=True)
async def home(request: Request) -> Reply:
    if request.ctx.viewer.private:
        latitude, longitude = map(float, request.text.split(","))
        await save_settings(request.ctx, **at_home(await place_at(request.ctx, latitude, longitude)))
    return None


@command("timezone", N_("Show or set your time zone"))
async def timezone(request: Request) -> Reply:
    ctx = request.ctx
    if request.text:
        try:
            await save_settings(ctx, **await in_zone(ctx, request.text))
        except PlaceUnclear as unclear:
            return questions.ask_again(request, "zone", unclear)
        return None
    usage = _("To set your time zone, name your city: /timezone Lisbon")
    if not ctx.viewer.private:
        return usage
    if not ctx.user.question:
        questions.ask(request, "zone", typed=False)
    now = show_time(ctx.now.timestamp(), ctx.user.zone)
    current = "🕒 " + _("Time zone: {zone}, where it is {time}", zone=ctx.user.zone, time=now) if ctx.user.zone else ""
    return Outgoing(f"{current}\n\n{usage}".strip(), ask_location=True)
