"""The app's own commands and buttons."""

import pytest

from bot.commands.retry import Retry
from bot.commands.settings import AskForSetting, ChangeSetting, SetHome
from bot.commands.users import RemoveUser, UsersPage
from tests.support.features import COMMANDS
from tests.support.gemini import call
from tests.support.server import Hangup, Status
from tools.kit.approvals import Approve, ApproveAction, ConfirmErase, Decline
from tools.kit.undo import Undo


async def test_every_command_answers_without_an_argument_and_without_the_model(me):
    listed = await me.say("/help")
    for name in COMMANDS:
        await me.say(f"/{name}")
        assert f"/{name} " in listed, name
        assert me.messages, name
        assert "went wrong" not in me.text, name


@pytest.mark.parametrize(
    ("data", "encoded"),
    [
        (Undo(7), "undo:7"),
        (Retry(7), "retry:7"),
        (Approve(7), "approve:7"),
        (ApproveAction(7), "act:7"),
        (Decline(7), "decline:7"),
        (ConfirmErase(7), "erase:7"),
        (AskForSetting("zone"), "choose:zone"),
        (ChangeSetting("speak", "off"), "set:speak=off"),
        (SetHome.near(38.7, -9.139), "home:38.70,-9.14"),
        (UsersPage(0), "users:0"),
        (RemoveUser(7), "remove:7"),
    ],
)
def test_a_button_keeps_the_form_that_old_chats_hold(data, encoded):
    assert data.encode() == encoded
    assert type(data).decode(encoded) == data


async def test_an_unknown_command_gets_a_hint(me):
    assert "Did you mean /weather?" in await me.say("/wether")
    assert "/help lists" in await me.say("/xyzzy")


async def test_the_forecast_names_its_place_and_the_other_likely_ones(world, me):
    forecast = (await me.use(call("get_weather", location="Springfield")))["output"]
    assert forecast["place"] == "Springfield, Missouri, United States"
    assert forecast["other_places"] == ["Springfield, Oregon, United States"]
    assert forecast["now"]["temperature"] == 18
    assert forecast["now"]["sky"] == "overcast"
    assert len(forecast["hours"]) == 8
    assert len(forecast["days"]) == 8
    assert forecast["hours"][0]["time"] > forecast["now"]["time"]
    assert "rain_percent" not in forecast["days"][-1]


@pytest.mark.parametrize("place", ["Springfield, Oregon", "springfield oregon", "Springfield, Oregon, USA"])
async def test_a_region_picks_the_place(me, place):
    assert (await me.say(f"/weather {place}")).startswith("Springfield, Oregon")


async def test_a_forecast_is_cached_and_a_failure_is_not(world, me):
    for failure, words in [
        (Status(429), "refusing"),
        (Status(200, b"<html>"), "not answering"),
        (Hangup(), "not answering"),
    ]:
        world.feeds.failure = failure
        assert f"Open-Meteo is {words}" in await me.say("/weather Lisbon")
    world.feeds.failure = None
    world.feeds.requests.clear()
    assert await me.say("/weather Lisbon") == await me.say("/weather Lisbon")
    assert len(world.feeds.requests) == 2
    assert "no place called “{Nowhere}”" in await me.say("/weather {Nowhere}")


async def test_settings_change_by_tapping(world, me):
    await me.say("/settings")
    await me.tap("Units")
    assert "Where is home?" in await me.tap("Home")
    assert "Home: Osaka, Japan" in await me.say("Osaka")
    assert "Asia/Tokyo" in me.text
    assert "64°F" in await me.say("/weather")
    await me.tap("Time zone")
    assert "Europe/Lisbon" in await me.say(location={"latitude": 38.7, "longitude": -9.1})


async def test_a_message_that_is_no_answer_to_the_question_goes_to_the_agent(world, me):
    world.gemini.otherwise = "Fine."
    await me.say("/settings")
    await me.tap("Home")
    assert await me.say("Lis") == "Fine."
    assert await me.say("Osaka") == "Fine."


@pytest.mark.parametrize(
    ("text", "words"),
    [("america/new york", "America/New_York"), ("Osaka", "Asia/Tokyo"), ("utc", "UTC"), ("UTC+2", "your city"),
     ("EST", "your city"), ("../../etc/passwd", "no place")],
)  # fmt: skip
async def test_a_time_zone_is_named_and_never_guessed(me, text, words):
    assert words in await me.say(f"/timezone {text}")


async def test_undo_refuses_once_the_row_has_changed(me):
    await me.say("/timezone Osaka")
    first = me.button("Undo")
    await me.say("/timezone Lisbon")
    me.press(*first)
    assert "has changed since" in await me.answer()
    assert "Undone" in await me.tap("Undo")
    assert "Asia/Tokyo" in await me.say("/timezone")


async def test_a_persona_steers_its_own_chat_and_can_be_shown_and_reset(world, me, friend):
    world.gemini.otherwise = "Yes."
    await me.say("/persona A pirate")
    await me.say("Hi")
    await friend.say("Hi")
    assert "🎭 A pirate" in await me.say("/persona")
    await me.say("/persona reset")
    await me.say("Hi")
    assert ["A pirate" in str(asked.body["systemInstruction"]) for asked in world.gemini.asked] == [True, False, False]


async def test_every_command_that_waited_for_the_zone_completes_after_one_answer(world):
    await world.start(DEFAULT_TIMEZONE=None)
    me = world.person()
    for task in ("stretch", "row"):
        assert "Which time zone" in await me.say(f"/remind tomorrow 9am {task}")
    answer = await me.say("Osaka")
    assert "Asia/Tokyo" in answer
    assert "⏰ stretch" in answer
    assert "⏰ row" in answer
