"""/tools, as people read it."""

from textwrap import wrap

import pytest

from bot.locales import LANGUAGES
from tests.support.features import REGISTRY
from tests.support.plugins import install_plugins
from tests.support.world import FRIEND
from tools.discovery import built_in_tools
from tools.kit.abilities import Ability

PHONE_WIDTH = 35
TWO_SCREENS = 50
EVERYTHING = {
    "SMTP_URL": "smtp://127.0.0.1:1",
    "EMAIL_FROM": "jay@example.org",
    "HOME_ASSISTANT_URL": "http://127.0.0.1:1",
    "HOME_ASSISTANT_TOKEN": "token",
    "THERMOSTAT_ENTITY": "climate.hall",
}
PLUGIN = '''
from tools import tool

@tool
def water() -> str:
    """Water the garden."""

@tool(needs=("MOWER_KEY",))
def mow() -> str:
    """Mow the lawn."""
'''


@pytest.mark.parametrize("language", sorted(LANGUAGES))
async def test_it_fits_two_phone_screens_with_everything_turned_on(world, language):
    await world.start(**EVERYTHING)
    listing = await world.person(language=language).say("/tools")
    lines = sum(len(wrap(line, PHONE_WIDTH)) or 1 for line in listing.splitlines())
    assert lines <= TWO_SCREENS
    assert "_" not in listing
    assert ("Reminders and timers" in listing) == (language == "en")


async def test_it_shows_only_what_this_host_and_this_user_have(world, me):
    listing = await me.say("/tools")
    assert "The thermostat" not in listing
    assert "set_thermostat is off. To turn it on, set HOME_ASSISTANT_URL" in listing
    await world.start(**EVERYTHING)
    assert "The thermostat\n“Set the heating" in await me.say("/tools")
    assert "thermostat" not in await world.person(FRIEND).say("/tools")


async def test_only_the_owner_is_told_how_to_turn_a_plugins_tool_on(world):
    install_plugins(world, garden=PLUGIN)
    await world.start()
    assert "mow is off. To turn it on, set MOWER_KEY." in await world.person().say("/tools")
    listing = await world.person(FRIEND).say("/tools")
    assert "🧩 water\nWater the garden." in listing
    assert "mow" not in listing


def test_every_group_names_a_tool():
    assert REGISTRY.of(Ability).keys() <= {tool.name for tool in built_in_tools()}
