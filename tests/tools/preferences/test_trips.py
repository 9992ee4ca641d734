from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.gemini import call
from tests.support.schedule import MAY, fall_due, listed

TOKYO = ZoneInfo("Asia/Tokyo")


async def settings_of(person):
    await person.say("/settings")
    return person.sees


async def test_a_trip_moves_the_zone_and_the_weather_and_moves_them_back_after_a_restart(world, me):
    await me.say("/home Lisbon")
    await me.use(call("create_reminder", task="pill", when=MAY, repeat="FREQ=DAILY"))
    await me.use(call("update_settings", home="Osaka", until=str(datetime.now(TOKYO).date() + timedelta(3))))
    assert "Asia/Tokyo" in await settings_of(me)
    assert "Osaka" in await me.say("/weather")
    assert (await listed(me))[-1]["due"] == MAY

    await world.start()
    await fall_due(world, "trip")
    assert "Welcome back" in me.text
    assert "Europe/Lisbon" in await settings_of(me)
    assert "Lisbon" in await me.say("/weather")
    assert [entry["due"] for entry in await listed(me)] == [MAY]


@pytest.mark.parametrize(
    "end", ["until Sunday", "bis Sonntag", "hasta el domingo", "jusqu’à dimanche", "до воскресенья"]
)
async def test_the_last_day_is_read_in_five_languages_with_no_model(me, end):
    assert "Away in Osaka" in await me.say(f"/timezone Osaka {end}")
    (trip,) = await listed(me)
    assert f"{datetime.fromisoformat(trip['due']):%A %H:%M}" == "Sunday 23:59"


@pytest.mark.parametrize("trip", ["Osaka bis Ende nächster Woche", "Osaka for a fortnight", "Springfield until Sunday"])
async def test_a_trip_that_is_unclear_goes_to_the_agent(world, me, trip):
    world.gemini.will("Which do you mean?")
    assert await me.say(f"/timezone {trip}") == "Which do you mean?"


async def test_a_second_trip_ends_at_the_first_ones_home(me):
    await me.say("/home Lisbon")
    await me.say("/timezone Osaka until Sunday")
    await me.say("/timezone Springfield, Oregon until Friday")
    assert "Home: Lisbon" in await me.say("/timezone back")
    assert await listed(me) == []


async def test_someone_with_no_home_has_none_afterwards(me):
    await me.say("/timezone Osaka until Sunday")
    assert "Europe/Berlin" in await me.say("/timezone back")
    assert "Osaka" not in await settings_of(me)


async def test_a_zone_that_is_set_for_good_ends_the_trip(me):
    await me.say("/timezone Osaka until Sunday")
    await me.say("/timezone Europe/Paris")
    assert await listed(me) == []
    assert "not on a trip" in await me.say("/timezone back")


async def test_undo_takes_back_the_whole_trip(me):
    await me.say("/timezone Osaka until Sunday")
    await me.tap("Undo")
    assert "Europe/Berlin" in await settings_of(me)
    assert await listed(me) == []


@pytest.mark.parametrize("day", ["2020-01-01", "2099-01-01"])
async def test_a_trip_ends_within_a_year(me, day):
    assert "within the next year" in await me.say(f"/timezone Osaka until {day}")


async def test_a_group_is_not_told_where_home_is(family):
    assert "in private" in await family.me_in_group.say("/timezone Osaka until Sunday")
