"""/settings, and the buttons that change a setting."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, Self

from sqlalchemy import update

from bot import questions
from bot.locales import LANGUAGES, use_language
from bot.request import Request
from memory.store.tables import users
from tools.kit.buttons import ButtonData, button
from tools.kit.commands import Reply, command
from tools.kit.context import Context
from tools.kit.language import N_, _
from tools.kit.messages import Button, Outgoing
from tools.kit.times import ZoneUnknown
from tools.kit.users import load_user
from tools.preferences.saving import SHARE_BUSY, UNITS

# For each column of the user's row, the value that each choice stores.
CHOICES: dict[str, dict[str, object]] = {
    "language": {code: code for code in LANGUAGES},
    "units": {name: name for name in UNITS},
    "speak": {"on": True, "off": False},
    "learn": {"on": True, "off": False},
    "share_busy": {"on": True, "off": False},
}


@dataclass(frozen=True)
class AskForSetting(ButtonData):
    action = "choose"
    setting: Literal["language", "home", "zone"]


@dataclass(frozen=True)
class ChangeSetting(ButtonData):
    action = "set"
    separator = "="
    setting: Literal["language", "units", "speak", "learn", "share_busy"]
    choice: str


@dataclass(frozen=True)
class SetHome(ButtonData):
    action = "home"
    separator = ","
    latitude: Decimal
    longitude: Decimal

    @classmethod
    def near(cls, latitude: float, longitude: float) -> Self:
        """For this position, rounded to about a kilometre."""
        return cls(Decimal(f"{latitude:.2f}"), Decimal(f"{longitude:.2f}"))


@command("settings", N_("Language, units, home place and time zone"), private=True)
async def show_settings(request: Request) -> Reply:
    return _panel(request)


@button(AskForSetting)
async def ask_for_setting(request: Request, data: AskForSetting) -> Reply:
    if not request.ctx.viewer.private:
        return None
    if data.setting == "language":
        buttons = [[ChangeSetting("language", code).button(name)] for code, name in LANGUAGES.items()]
        return Outgoing(_("Which language?"), buttons, edit=request.message_id)
    questions.ask(request, data.setting)
    if data.setting == "home":
        return Outgoing(_("Where is home? Name your town, or share your location."), ask_location=True)
    return Outgoing(ZoneUnknown().for_user(), ask_location=True)


@button(ChangeSetting)
async def change_setting(request: Request, data: ChangeSetting) -> Reply:
    """Store a choice and show the panel again.

    The panel shows the stored row and one more tap turns a choice back, so it is its own receipt and Undo.
    """
    ctx = request.ctx
    if not ctx.viewer.private:
        return None
    await _store_setting(ctx, data.setting, CHOICES[data.setting][data.choice])
    await use_language(ctx.user.language)
    return _panel(request)


@button(SetHome, spent=True)
async def set_home(request: Request, data: SetHome) -> None:
    if request.ctx.viewer.private:
        await questions.save_home_at(request.ctx, float(data.latitude), float(data.longitude))


def _panel(request: Request) -> Outgoing:
    """The user's settings, a button each. After a tap it replaces the tapped message."""
    user = request.ctx.user
    language = LANGUAGES.get(user.language, LANGUAGES["en"])
    other_units = "metric" if user.units == "imperial" else "imperial"
    home = user.home["name"] if user.home else _("not set")
    zone = user.zone or _("not set")
    buttons = [
        AskForSetting("language").button(f"🌐 {_('Language')}: {language}"),
        ChangeSetting("units", other_units).button("📏 " + _("Units: {units}", units=_(UNITS[user.units]))),
        AskForSetting("home").button("🏠 " + _("Home: {place}", place=home)),
        AskForSetting("zone").button("🕒 " + _("Time zone: {zone}", zone=zone)),
        _switch("🧠 " + _("Learn facts from our chats"), "learn", is_on=user.learn),
        _switch("👥 " + _(SHARE_BUSY), "share_busy", is_on=user.share_busy),
    ]
    if request.runtime.speaker:
        buttons.append(_switch("🔊 " + _("Speak answers to voice notes"), "speak", is_on=user.speak))
    tapped = request.message_id if request.incoming.kind == "tap" else None
    return Outgoing(_("Your settings. Tap one to change it."), [[each] for each in buttons], edit=tapped)


def _switch(label: str, setting: Literal["speak", "learn", "share_busy"], *, is_on: bool) -> Button:
    if is_on:
        return ChangeSetting(setting, "off").button(f"{label}: {_('on')}")
    return ChangeSetting(setting, "on").button(f"{label}: {_('off')}")


async def _store_setting(ctx: Context, column: str, value: object) -> None:
    user = ctx.user
    await ctx.db.execute(update(users).where(users.c.id == user.id).values({column: value}))
    user.refresh(await load_user(ctx.db, user.id, user.zone, private=True, is_owner=user.is_owner))
