"""The agent's loop, its history, and stopping it."""

import asyncio

import pytest

from bot.agent import history
from bot.models import chain
from tests.support.gemini import Reply, call, calls, failure, over_quota
from tests.support.server import Hangup
from tests.support.world import until


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setattr(chain, "BUSY_PAUSES", (0.01, 0.01))


async def test_a_plain_turn_is_one_request_whose_start_never_changes(world, me):
    world.gemini.will("Hello.", "Again.")
    assert await me.say("Hi") == "Hello."
    assert await me.say("More") == "Again."
    first, second = world.gemini.asked
    assert first.words == "Hi"
    assert second.words == "More"
    assert "Hello." in second.text
    assert first.body["systemInstruction"] == second.body["systemInstruction"]
    assert first.body["tools"] == second.body["tools"]


async def test_parallel_and_chained_calls_come_back_in_order_with_their_signatures(world, me):
    both = calls(call("get_stock_price", symbol="ACME"), call("get_weather", location="Lisbon"))
    world.gemini.will(both, call("list_reminders"), "All three.")
    assert (await me.say("Go")).startswith("All three.")
    price, weather = world.gemini.asked[1].results
    assert price["output"]["price"] == 110
    assert weather["output"]["place"] == "Lisbon, Portugal"
    assert "skip_thought" not in world.gemini.asked[2].text


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (call("fly"), "no tool named fly"),
        (call("get_stock_history"), "symbol: Field required"),
        (call("get_stock_price", symbol="ACME", user=7), "user: Extra inputs"),
    ],
)
async def test_a_bad_call_is_an_error_that_says_what_to_change(me, step, words):
    assert words in (await me.use(step))["error"]


async def test_at_the_step_limit_calling_is_switched_off(world, me):
    world.gemini.otherwise = lambda asked: "So far." if "toolConfig" in asked.body else call("list_reminders")
    assert await me.say("Loop") == "So far."
    assert len(world.gemini.asked) == 11


@pytest.mark.parametrize(
    ("replies", "words"),
    [
        ([Reply(), "Second try."], "Second try."),
        ([Reply(), Reply()], "no usable answer"),
        ([Reply(finish="MALFORMED_FUNCTION_CALL")] * 2, "no usable answer"),
        ([Reply(finish="SAFETY")], "withheld"),
        (["A lone \ud83d surrogate"], "A lone ? surrogate"),
        ([Reply("It began", finish="MAX_TOKENS")], "It began\n\nThe answer was cut off"),
        ([Reply("Half of", finish=None), "Whole."], "Whole."),
        ([Hangup(), failure(503), "Third time."], "Third time."),
        ([failure(400, "Nonsense")], "refused that request"),
    ],
)
async def test_a_bad_reply_is_retried_or_explained_and_the_chat_goes_on(world, me, hasty, replies, words):
    world.gemini.will(*replies, "Fine.")
    answer = await me.say("Try")
    assert words in answer
    assert "Half" not in answer
    assert await me.say("Next") == "Fine."


async def test_a_quotas_wait_is_honoured(world, me):
    world.gemini.will(over_quota("Minute", 1), "Now.")
    assert await me.say("Hi") == "Now."
    assert world.gemini.asked[1].at - world.gemini.asked[0].at >= 1


async def test_retry_goes_on_from_the_stored_steps_and_repeats_no_tool(world, me, friend, hasty):
    world.gemini.will(call("remember", fact="I row"), *[failure(503)] * 3, "Noted.")
    assert "overloaded" in await me.say("Note it")
    assert "🧠 I row" in me.text
    retry = me.button("Retry")
    assert await me.tap("Retry") == "Noted."
    me.press(*retry)
    assert "nothing of yours" in await me.answer()
    assert (await me.say("/memories")).count("I row") == 1


async def test_a_prompt_that_is_too_long_is_sent_again_without_the_history(world, me):
    world.gemini.will("One.", failure(400, "The input token count exceeds the maximum"), "Two.")
    await me.say("First")
    assert await me.say("Second") == "Two."
    assert len(world.gemini.asked[-1].body["contents"]) == 1


async def test_the_history_is_cut_at_whole_turns(world, me, monkeypatch):
    monkeypatch.setattr(history, "HISTORY_BYTES", 1000)
    for number in range(6):
        await me.use(call("list_reminders"), saying=f"Message {number}")
    said = [part.get("text") for content in world.gemini.asked[-1].body["contents"] for part in content["parts"]]
    assert "Message 4" in said
    assert "Message 0" not in said


async def test_new_starts_an_empty_history(world, me):
    world.gemini.otherwise = Reply("Yes.", wait=0.2)
    me.post("Running")
    me.post("Still waiting")
    await me.say("/new")
    await me.say("After")
    assert len(world.gemini.asked[-1].body["contents"]) == 1


@pytest.mark.parametrize("how", ["command", "button"])
async def test_stop_ends_a_turn_with_its_receipts_and_a_valid_history(world, me, how):
    world.feeds.wait = 30
    world.gemini.will(call("remember", fact="I row"), call("get_stock_price", symbol="ACME"), "Next.")
    me.post("Do both")
    draft = (await until(lambda: world.feeds.requests and world.telegram.called("sendMessageDraft")))[0]
    if how == "command":
        me.post("/stop")
    else:
        stop = {"chat": {"id": me.chat, "type": "private"}, "draft_id": int(draft["draft_id"])}
        world.telegram.push(stopped_message_generation=stop)
    assert await me.answer() == "Stopped.\n\n🧠 I row"
    assert await me.say("And now?") == "Next."
    assert "not working on anything" in await me.say("/stop")


async def test_a_command_passes_a_running_turn_and_messages_keep_their_order(world, me, friend):
    release = asyncio.Event()
    loop = asyncio.get_running_loop()

    def slow(asked):
        asyncio.run_coroutine_threadsafe(release.wait(), loop).result()
        return "First."

    world.gemini.will(call("list_reminders"), slow, "Elsewhere.", "Second.")
    me.post("One")
    await until(lambda: len(world.gemini.asked) == 2)  # After a call, no message joins the turn.
    me.post("Two")
    me.post("/reminders")
    friend.post("Hi")
    await friend.hears("Elsewhere.")
    await me.hears("Nothing is scheduled")
    release.set()
    assert (await me.answer()).endswith("First.\nSecond.")
