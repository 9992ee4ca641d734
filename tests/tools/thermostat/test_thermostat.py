"""The thermostat."""

import pytest

from tests.support.gemini import call
from tests.support.outside import HomeAssistant, free_port
from tests.support.server import Hangup, Status
from tools import ToolError
from tools.thermostat import read_back
from tools.thermostat.checks import check_thermostat


@pytest.fixture
def home(world):
    home = HomeAssistant(world.server)
    world.env |= home.env
    return home


async def test_the_weather_decides_the_thermostat(world, home, me):
    def decide(asked):
        outdoors = asked.results[0]["output"]["now"]["temperature"]
        return call("set_thermostat", temperature=20 if outdoors > 20 else 18)

    await me.use(call("get_weather", location="Lisbon"), decide)
    assert "Set Hall to 18 °C?" in me.text
    assert not home.orders
    assert await me.tap("Confirm") == "✅ Hall is set to 18 °C."
    assert home.orders == [{"entity_id": "climate.hall", "temperature": 18}]


async def test_the_devices_unit_range_and_step_apply(home, me):
    home.unit = "°F"
    home.state = "off"
    home.attributes |= {"min_temp": 45, "max_temp": 95}
    assert "from 45 °F to 95 °F" in (await me.use(call("set_thermostat", temperature=20)))["error"]
    await me.use(call("set_thermostat", temperature=21, unit="C"))
    assert "to 70 °F?\nIt is switched off" in me.text
    assert "set to 70 °F.\nIt is switched off" in await me.tap("Confirm")
    assert [order["temperature"] for order in home.orders] == [70]


@pytest.mark.parametrize(
    ("mode", "attributes", "words"),
    [
        ("heat_cool", {"temperature": None, "target_temp_low": 18, "target_temp_high": 24}, "no single temperature"),
        ("heat_cool", {"target_temp_low": 18, "target_temp_high": 24}, "no single temperature"),
        ("fan_only", {"temperature": None}, "no single temperature"),
        ("heat", {"preset_mode": "eco"}, "eco mode"),
        ("off", {"temperature": None}, "switched off"),
    ],
)
async def test_a_mode_that_drops_the_target_is_refused_before_the_card_and_at_the_tap(
    home, me, mode, attributes, words
):
    await me.use(call("set_thermostat", temperature=21))
    home.state = mode
    home.attributes |= attributes
    assert words in await me.tap("Confirm")
    assert words in (await me.use(call("set_thermostat", temperature=21)))["error"]
    assert not home.orders


async def test_a_slow_thermostat_with_one_target_for_heating_and_cooling_is_waited_for(home, me):
    home.state = "heat_cool"
    home.lag = 1
    await me.use(call("set_thermostat", temperature=21))
    assert await me.tap("Confirm") == "✅ Hall is set to 21 °C."


@pytest.mark.parametrize(("shown", "words"), [(20.5, "but it shows 20.5 °C"), (None, "cannot see whether")])
async def test_a_thermostat_that_ignores_the_call_is_not_said_to_be_set(home, me, monkeypatch, shown, words):
    monkeypatch.setattr(read_back, "READ_BACK_SECONDS", 0.1)
    home.obeys = False
    home.attributes["temperature"] = shown
    await me.use(call("set_thermostat", temperature=21))
    assert words in await me.tap("Confirm")
    assert "✅" not in me.text
    assert len(home.orders) == 1


async def test_the_thermostats_failures_are_told_apart(home, me):
    for failure, words in ((Hangup(), "cannot tell whether"), (Status(400), "did not work: Home Assistant")):
        home.failure = failure
        await me.use(call("set_thermostat", temperature=19))
        assert words in await me.tap("Confirm")
    home.state = "unavailable"
    assert "offline" in (await me.use(call("set_thermostat", temperature=19)))["error"]
    assert len(home.orders) == 2


async def test_the_thermostat_check_names_the_setting_to_fix(world, home):
    assert await check_thermostat(world.settings) == "Hall, 7 °C to 30 °C"
    for name in home.env:
        world.env |= home.env | {name: f"http://127.0.0.1:{free_port()}"}
        with pytest.raises(ToolError, match=name):
            await check_thermostat(world.settings)
