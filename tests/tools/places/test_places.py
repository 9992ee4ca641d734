"""Which place a name is taken for, and when the bot asks instead."""

import pytest
from sqlalchemy import select

from memory.store.tables import users
from tests.support.gemini import call
from tests.support.world import GROUP, OWNER

US = ("United States", "US")
EASTERN = "America/New_York"
CENTRAL = "America/Chicago"
PACIFIC = "America/Los_Angeles"
# The name, the region, the country and its code, the zone and the population, in the service's order.
TOWNS = [
    ("California", "Maryland", *US, EASTERN, 11_857),
    ("Ontario", "California", *US, PACIFIC, 171_000),
    ("Washington", "District of Columbia", *US, EASTERN, 690_000),
    ("Texas City", "Texas", *US, CENTRAL, 48_000),
    ("West", "Virginia", *US, EASTERN, None),
    ("Bavaria", "Kansas", *US, CENTRAL, 60),
    ("Sonora", "California", *US, PACIFIC, 15_000),
    ("Sonora Vieja", "Sonora", "Mexico", "MX", "America/Hermosillo", None),
    ("Portland", "Oregon", *US, PACIFIC, 652_000),
    ("Portland", "Maine", *US, EASTERN, 67_000),
    ("Portland", "New South Wales", "Australia", "AU", "Australia/Sydney", 2400),
    ("Portland Meadows", "Oregon", *US, PACIFIC, None),
    ("Paris", "Île-de-France", "France", "FR", "Europe/Paris", 2_139_000),
    ("Paris", "Texas", *US, CENTRAL, 25_000),
    ("London", "England", "United Kingdom", "GB", "Europe/London", 8_962_000),
    ("London", "Ontario", "Canada", "CA", "America/Toronto", 422_000),
    ("Warren", "Michigan", *US, "America/Detroit", 134_000),
    ("Warren", "Ohio", *US, EASTERN, 40_000),
    ("Austin", "Texas", *US, CENTRAL, 962_000),
    ("Austin", "Nevada", *US, PACIFIC, 192),
    ("New York", "New York", *US, EASTERN, 8_804_000),
    ("Salt Lake City", "Utah", *US, "America/Denver", 200_000),
    ("San Francisco", "California", *US, PACIFIC, 865_000),
    ("Frankfurt am Main", "Hesse", "Germany", "DE", "Europe/Berlin", 650_000),
    ("Bathinda", "Punjab", "India", "IN", "Asia/Kolkata", 286_000),
    ("Bath", "England", "United Kingdom", "GB", "Europe/London", 94_000),
    ("Mumbai", "Maharashtra", "India", "IN", "Asia/Kolkata", 12_692_000),
    ("Carouge", "Geneva", "Switzerland", "CH", "Europe/Zurich", 19_000),
    ("Japan", None, "Japan", "JP", "Asia/Tokyo", 126_529_000),
    ("Brazil", None, "Brazil", "BR", "America/Sao_Paulo", 209_469_000),
    ("Brazil", "Indiana", *US, "America/Indiana/Indianapolis", 8000),
    ("Georgia", None, "Georgia", "GE", "Asia/Tbilisi", 3_731_000),
]
CLEAR = {
    "Paris": ("Paris, Île-de-France, France", "Europe/Paris"),
    "london": ("London, England, United Kingdom", "Europe/London"),
    "Lisbon": ("Lisbon, Portugal", "Europe/Lisbon"),
    "Warren": ("Warren, Michigan", "America/Detroit"),
    "Bath": ("Bath, England", "Europe/London"),
    "Bombay": ("Mumbai", "Asia/Kolkata"),
    "Frankfurt": ("Frankfurt am Main", "Europe/Berlin"),
    "Japan": ("Japan", "Asia/Tokyo"),
    "New York": ("New York, United States", EASTERN),
    "Paris, Texas": ("Paris, Texas", CENTRAL),
    "Paris Texas": ("Paris, Texas", CENTRAL),
    "Austin TX": ("Austin, Texas", CENTRAL),
    "austin tx": ("Austin, Texas", CENTRAL),
    "Austin,NV": ("Austin, Nevada", PACIFIC),
    "Austin TX, USA": ("Austin, Texas", CENTRAL),
    "Austin, TX 78701": ("Austin, Texas", CENTRAL),
    "New York NY": ("New York, United States", EASTERN),
    "Salt Lake City UT": ("Salt Lake City, Utah", "America/Denver"),
    "Washington D.C.": ("Washington, District of Columbia", EASTERN),
    "Portland ME": ("Portland, Maine", EASTERN),
    "Portland New South Wales": ("Portland, New South Wales", "Australia/Sydney"),
    "Portland NSW Australia": ("Portland, New South Wales", "Australia/Sydney"),
    "London UK": ("London, England", "Europe/London"),
    "Carouge GE": ("Carouge, Geneva", "Europe/Zurich"),
}
REGIONS = ["California", "ontario", "Washington", "Texas", "West Virginia", "Sonora", "Brazil", "Georgia", "Pacific"]
TOWNS_IN_DOUBT = ["Portland", "Portland USA", "Springfield", "Bavaria", "Osak", "San"]


@pytest.fixture(autouse=True)
def towns(world):
    world.feeds.places += [(*town[:5], 1.0, 1.0, town[5]) for town in TOWNS]
    world.feeds.other_names["bombay"] = "mumbai"
    world.env["DEFAULT_TIMEZONE"] = None


async def saved(world):
    """The owner's stored time zone and home."""
    return tuple(await world.db.row(select(users.c.timezone, users.c.home).where(users.c.id == OWNER)))


async def test_a_clear_name_is_taken_at_once_and_the_place_is_named(me):
    for text, (place, zone) in CLEAR.items():
        receipt = await me.say(f"/timezone {text}")
        assert f"Time zone: {zone}" in receipt, text
        assert f"That is the time zone of {place}" in receipt, text
        assert (await me.say(f"/weather {text}")).startswith(place), text


async def test_a_doubtful_name_saves_nothing_on_any_path(world, me):
    for text in REGIONS + TOWNS_IN_DOUBT:
        words = "whole region" if text in REGIONS else "not sure which place"
        assert words in await me.say(f"/timezone {text}"), text
        for setting in ("timezone", "home"):
            error = (await me.use(call("update_settings", **{setting: text})))["error"]
            assert words in error, text
            assert "Nothing was saved" in error
    assert await saved(world) == (None, None)


async def test_each_place_that_is_offered_can_be_sent_back(me):
    for text in ["California", "Washington", "Brazil", *TOWNS_IN_DOUBT]:
        _question, *offered = (await me.say(f"/timezone {text}")).splitlines()
        assert offered, text
        for place in offered:
            await me.say(f"/timezone {text}")
            assert f"That is the time zone of {place}." in await me.say(place)


@pytest.mark.parametrize("chat", [OWNER, GROUP])
async def test_a_request_waits_while_the_bot_asks_back(world, me, chat):
    person = world.person(chat=chat)
    await person.say("/remind tomorrow 9am stretch")
    assert "California, Maryland, United States" in await person.say("California")
    assert "whole region" in await person.say("Utah")
    assert "Portland, Oregon, United States\nPortland, Maine, United States" in await person.say("/timezone Portland")
    assert await saved(world) == (None, None)
    answer = await person.say("portland or")
    assert PACIFIC in answer
    assert "⏰ stretch" in answer


async def test_the_question_about_home_stays_about_home(me):
    await me.say("/settings")
    await me.tap("Home")
    assert "not sure which place" in await me.say("Springfield")
    assert "Home: Springfield, Oregon" in await me.say("Springfield, Oregon, United States")


async def test_the_agent_knows_what_was_offered_and_is_told_the_place(world, me):
    await me.say("/timezone Portland")
    result = await me.use(call("update_settings", timezone="Portland, Maine"), saying="The second one")
    assert "Portland, Maine, United States" in world.gemini.asked[0].text
    assert "Portland, Maine, United States" in str(result["output"])


async def test_a_region_is_known_in_the_users_language(world, me):
    german = world.person(language="de")
    world.feeds.places.append(("Kalifornien", "Schleswig-Holstein", "Deutschland", "DE", "Europe/Berlin", 1, 1, None))
    world.feeds.places.append(("Brasilien", "Schleswig-Holstein", "Deutschland", "DE", "Europe/Berlin", 1, 1, None))
    for region in ("Kalifornien", "Brasilien"):
        assert f"{region}, Schleswig-Holstein" in await german.say(f"/timezone {region}")
    assert await saved(world) == (None, None)


async def test_the_weather_for_a_states_name_says_which_place_it_is_for(me):
    answer = await me.say("/weather California")
    assert answer.startswith("California, Maryland, United States")
    assert "not in the whole region" in answer
    assert "not in the whole region" in (await me.use(call("get_weather", location="California")))["output"]["note"]
    assert "whole region" not in await me.say("/weather New York")
