"""A call that keeps failing ends the calling, and code says what failed."""

import pytest

from bot.agent import history
from tests.support.gemini import Reply, call, calls
from tests.support.schedule import MAY, fall_due, listed
from tests.support.world import OWNER

GONE = call("cancel", id=77)
SUM = call("calculate", expression="2+2")


def may_call(asked):
    return "NONE" not in str(asked.body.get("toolConfig"))


async def test_the_same_failure_twice_leaves_one_request_without_calls(world, me):
    world.gemini.otherwise = GONE
    said = await me.say("Cancel it")
    assert [may_call(asked) for asked in world.gemini.asked] == [True, True, False]
    assert said == "⚠️ My tool cancel kept failing, so I stopped trying. That is no longer scheduled."


async def test_the_remark_follows_the_answer_in_the_users_language_and_no_model_gets_it(world, me):
    german = world.person(OWNER, language="de")
    world.gemini.will(GONE, GONE, "Erledigt!", "Bitte.")
    said = await german.say("Lösch das")
    reason = said.rpartition("aufgehört. ")[2]
    await german.say("Danke")
    assert said.startswith("Erledigt!")
    assert "⚠️ Mein Werkzeug cancel" in said
    assert "no longer" not in reason
    assert not any(reason in asked.text for asked in world.gemini.asked)


async def test_words_for_the_model_are_not_shown(world, me):
    world.gemini.otherwise = call("set_timer", minutes=5)
    assert await me.say("Five minutes") == "⚠️ My tool set_timer kept failing, so I stopped trying."


async def test_made_up_tools_are_one_mistake_and_are_not_named(world, me):
    world.gemini.will(call("order_pizza"), call("buy_pizza"), call("get_pizza"), Reply("No."))
    said = await me.say("Pizza, please")
    assert not may_call(world.gemini.asked[-1])
    assert "a tool that I do not have" in said
    assert "pizza" not in said


async def test_errors_that_only_quote_another_argument_get_a_third_try(world, me):
    tries = [call("create_reminder", task="tea", when=when) for when in ("soonish", "a bit", "whenever")]
    world.gemini.will(*tries, "Sorry.")
    said = await me.say("Remind me of tea")
    assert [may_call(asked) for asked in world.gemini.asked] == [True, True, True, False]
    assert "“whenever”" in said


@pytest.mark.parametrize(
    "steps",
    [
        [GONE, SUM],
        [calls(GONE, call("cancel", id=78)), SUM],
        [GONE, call("cancel", number=77), SUM],
        [GONE, call("update_reminder", id=77, task="tea"), SUM],
    ],
    ids=["once", "twice in one step", "in two ways", "in two tools"],
)
async def test_other_failures_leave_the_model_its_tools(world, me, steps):
    world.gemini.will(*steps, "Four.")
    assert await me.say("Try it") == "Four."
    assert may_call(world.gemini.asked[-1])


async def test_a_quiet_task_stays_quiet_and_counts_the_run_as_failed(world, me):
    await me.use(call("schedule_task", instruction="Check", when=MAY, repeat="FREQ=DAILY", only_if="it is odd"))
    shown_before = len(world.telegram.shown)
    broken = call("calculate", expression="1/0")
    world.gemini.will(SUM, broken, broken, "It failed.")
    await fall_due(world, "task")
    assert world.telegram.shown[shown_before:] == []
    assert (await listed(me))[0]["failed_runs"] == 1


async def test_a_notification_gets_no_remark(world, me):
    await me.use(call("schedule_task", instruction="Check", when=MAY, repeat="FREQ=DAILY", only_if="it rains"))
    world.gemini.will(call("notify", text="Rain."), GONE, GONE, "It failed.")
    await fall_due(world, "task")
    assert world.telegram.shown[-1].text == "Rain."


def test_a_failure_that_an_earlier_release_stored_is_read():
    stored = '{"text":"x","steps":[{"calls":[{"name":"cancel","arguments":{},"result":{"response":{"error":"No."}}}]}]}'
    assert history.decode(stored).results[0].for_user == ""
