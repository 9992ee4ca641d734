import asyncio
import itertools
import re
import time

import pytest

from bot.telegram import drafts
from tests.support.features import COMMANDS
from tests.support.gemini import Reply, call
from tests.support.server import Hangup
from tests.support.telegram import refusal
from tests.support.world import FRIEND, GROUP, until


def failing(world, method, *failures):
    """Answer the next calls of a method with these, where None lets one through."""
    coming = iter(failures)

    def interfere(called, params):
        if called != method:
            return
        failure = next(coming, None)
        if failure:
            raise failure

    world.telegram.interfere = interfere


@pytest.fixture
def quick_frames(monkeypatch):
    monkeypatch.setattr(drafts.Frames, "FIRST_SECONDS", 0.01)
    monkeypatch.setattr(drafts.Frames, "GAP_SECONDS", 0.02)
    monkeypatch.setattr(drafts.Edits, "FIRST_EDIT_SECONDS", 0)
    monkeypatch.setattr(drafts.Edits, "EDIT_SECONDS", 0.1)


async def test_a_long_reply_rides_out_flood_control_and_outages_whole_and_in_order(world, me):
    world.gemini.will("\n\n".join(f"**line{number}** {'x' * 60}" for number in range(200)))
    failing(world, "sendMessage", None, refusal(429, "Too Many Requests", retry_after=1), refusal(502, "Bad"), Hangup())
    assert re.findall(r"line(\d+)", await me.say("Write")) == [str(number) for number in range(200)]
    assert me.messages[1].at - me.messages[0].at >= 1


async def test_a_restart_between_parts_sends_only_the_rest(world, me):
    world.gemini.will("a" * 4000 + "\n\n" + "b" * 4000)
    failing(world, "sendMessage", None, refusal(429, "Too Many Requests", retry_after=60))
    me.post("Write")
    await me.hears("aaa")
    await asyncio.sleep(0.3)
    await world.start()
    assert await me.answer() == "a" * 4000 + "\n" + "b" * 4000


@pytest.mark.parametrize("reason", ["can't parse entities", "message thread not found"])
async def test_a_message_that_is_refused_goes_out_in_a_plainer_form(world, me, reason):
    world.gemini.will("**Bold** words")
    failing(world, "sendMessage", refusal(400, f"Bad Request: {reason}"))
    assert await world.person(topic=9).say("Hi") == "Bold words"


async def test_a_chat_that_blocks_the_bot_holds_up_no_other_and_gets_its_messages_on_return(world, me, friend):
    def block(method, params):
        if params.get("chat_id") == str(FRIEND):
            refused.append(method)
            raise refusal(403, "Forbidden: bot was blocked by the user")

    refused = []
    world.telegram.interfere = block
    friend.post("/help")
    await until(lambda: refused)
    me.post("/help")
    await me.hears("/tools")
    world.telegram.interfere = lambda method, params: None
    member = {"user": friend.user, "status": "member"}
    change = {"from": friend.user, "date": 1, "old_chat_member": member, "new_chat_member": member}
    world.telegram.push(my_chat_member={"chat": {"id": FRIEND, "type": "private"}, **change})
    assert "/tools" in await friend.answer()
    assert refused == ["sendMessage"]


async def test_polling_rides_out_a_dead_network_at_start_a_webhook_and_a_rival(world):
    trouble = {"getMe": [Hangup()], "getUpdates": [refusal(409, "Conflict: terminated by other getUpdates request")]}

    def interfere(method, params):
        if trouble.get(method):
            raise trouble[method].pop()

    world.telegram.interfere = interfere
    world.telegram.webhook = "https://elsewhere.example"
    me = world.person()
    me.post("/help")
    await world.start()
    assert "/tools" in await me.answer()


async def test_update_ids_may_start_lower_and_an_unreadable_update_costs_only_itself(world, me):
    world.telegram.ids = itertools.count(9000)
    await me.say("/help")
    world.telegram.ids = itertools.count(500)
    world.telegram.shown.clear()
    world.telegram.push(message={"message_id": 1})
    assert "not working" in await me.say("/stop")


async def test_an_update_delivered_twice_is_answered_once(world, me):
    message = me.post("/help")
    await me.answer()
    await world.start()
    world.telegram.push(message=message)
    assert (await me.answer()).count("/tools") == 1


async def test_the_menu_is_filled_for_everyone_for_groups_and_for_the_owner(world, me):
    await until(lambda: len(world.telegram.called("setMyCommands")) == 15)
    english = [params for params in world.telegram.called("setMyCommands") if "language_code" not in params]
    menus = {}
    for params in english:
        menus[params["scope"]["type"]] = {each["command"] for each in params["commands"]}
    assert menus["chat"] == set(COMMANDS)
    assert menus["all_group_chats"] < menus["default"]
    assert menus["default"] < menus["chat"]


async def test_drafts_show_the_running_tool_and_the_growing_answer(world, me, quick_frames):
    world.feeds.wait = 0.3
    world.gemini.will(call("get_weather", location="Lisbon"), Reply("Mild. " * 99 + "End.", drip=0.15))
    await me.say("Weather?")
    frames = [draft.get("text", "") for draft in world.telegram.called("sendMessageDraft")]
    assert "Checking the weather…" in frames
    assert any("Mild" in frame and "End" not in frame for frame in frames)
    assert len(me.messages) == 1
    assert me.text.endswith("End.\n\nWeather data: open-meteo.com")


@pytest.mark.parametrize("failure", [refusal(429, "Too Many Requests", retry_after=300), refusal(400, "Bad Request")])
async def test_a_refused_draft_does_not_cost_or_delay_the_answer(world, me, quick_frames, failure):
    failing(world, "sendMessageDraft", *[failure] * 50)
    world.gemini.will(Reply("Here.", wait=0.3))
    assert await me.say("Hi") == "Here."


@pytest.mark.parametrize("edits_fail", [False, True])
async def test_a_group_sees_one_message_that_grows(world, me, quick_frames, edits_fail):
    if edits_fail:
        failing(world, "editMessageText", *[refusal(400, "Bad Request: message can't be edited")] * 50)
    world.gemini.will(Reply("Long. " * 130 + "End.", drip=0.15))
    group = world.person(chat=GROUP)
    await group.say("Tell us")
    assert [message.text for message in group.messages] == ["Long. " * 130 + "End."]
    assert "End" not in world.telegram.called("sendMessage")[0]["text"]


async def test_a_groups_preview_is_still_the_only_message_after_a_restart(world, me, quick_frames):
    world.gemini.will(Reply("Long. " * 130, drip=2), "Whole.")
    group = world.person(chat=GROUP)
    group.post("@scrubjay_test_bot tell us")
    await group.hears("Long")
    await asyncio.sleep(0.3)
    await world.start()
    assert await group.answer() == "Whole."


async def test_an_edit_is_handled_once_and_repeats_no_action(world, me):
    def edit(message, text):
        world.telegram.push(edited_message=message | {"text": text, "edit_date": int(time.time())})

    message = me.post("/remembr I row")
    assert "Did you mean /remember?" in await me.answer()
    edit(message, "/remember I row")
    edit(message, "/remember I row")
    assert (await me.answer()).count("🧠 I row") == 1
    edit(message, "/remember I sail")
    assert "already acted" in await me.answer()
    asking = me.post("/forget I row")
    await me.answer()
    await me.tap("Cancel")
    edit(asking, "/forget row")
    assert "Forget this" in await me.answer()
    assert "sail" not in await me.say("/memories")
