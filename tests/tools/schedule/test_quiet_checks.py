import pytest

from tests.support.gemini import Reply, call, failure
from tests.support.schedule import MAY, fall_due, listed
from tests.support.stored import everything


@pytest.fixture
async def run(world, me):
    """Runs a daily check with these replies of the model, and returns what the chat was sent."""
    await me.use(call("schedule_task", instruction="Check the sky", when=MAY, repeat="FREQ=DAILY", only_if="rain"))

    async def run(*replies):
        before = len(world.telegram.shown)
        world.gemini.will(*replies)
        await fall_due(world, "task")
        return [message.text for message in world.telegram.shown[before:]]

    return run


@pytest.mark.parametrize("answer", ["No rain, so nothing to report.", Reply("")])
async def test_a_run_that_does_not_notify_shows_nothing(world, me, run, answer):
    world.telegram.calls.clear()
    assert await run(call("get_weather", location="Osaka"), answer) == []
    methods = {method for method, _params in world.telegram.calls}
    assert methods <= {"setMyCommands"}  # The menu is filled a second after the start, whatever else runs.
    assert "Last run: " in await me.say("/reminders")
    assert "last_ran" in (await listed(me))[0]
    assert "nothing to report" not in world.gemini.asked[-1].text


async def test_only_what_is_notified_is_sent(run):
    assert await run(call("notify", text="Rain at noon."), "I have told the user.") == ["Rain at noon."]


async def test_what_was_notified_is_sent_even_if_the_model_then_fails(world, run):
    world.gemini.otherwise = failure(400)
    assert await run(call("notify", text="Rain at noon.")) == ["Rain at noon."]


async def test_a_run_is_told_what_it_last_notified_even_in_a_new_conversation(world, me, run):
    await run(call("notify", text="Rain at noon."), "")
    await run("Nothing new.")
    await me.say("/new")
    await run("Nothing new.")
    assert "as you last notified" in world.gemini.asked[-1].text
    assert "Rain at noon." in world.gemini.asked[-1].text


async def test_forget_reaches_what_was_last_notified(world, me, run):
    await me.say("/remember My locker code is zebra7741")
    await run(call("notify", text="Rain. Your locker code is zebra7741."), "")
    await me.say("/forget zebra7741")
    await me.tap("Forget")
    assert "zebra7741" not in await everything(world)
    assert (await listed(me))[0]["only_if"] == "rain"


async def test_notify_is_offered_only_in_a_silent_run(world, run):
    assert "notify" not in world.gemini.asked[-1].tools
    await run("Dry.")
    assert "notify" in world.gemini.asked[-1].tools


async def test_a_silent_run_changes_nothing_unseen(world, run):
    assert await run(call("change_list", name="shopping", action="add", items=["umbrella"]), "Added.") == []
    assert "call notify first" in world.gemini.asked[-1].results[0]["error"]


async def test_the_third_failure_in_a_row_is_reported_once(world, me, run):
    failing = (call("get_weather", location="Nowhere"), "I could not tell.")
    assert await run(*failing) == []
    assert await run("Dry.") == []
    assert await run(*failing) == []
    assert await run(*failing) == []
    (report,) = await run(*failing)
    assert "failed three times in a row" in report
    assert await run(*failing) == []
    assert "Its last run failed" in await me.say("/reminders")
    assert (await listed(me))[0]["failed_runs"] == 4


async def test_a_single_check_whose_model_fails_is_tried_three_times(world, me):
    await me.use(call("schedule_task", instruction="Check the sky", when=MAY, only_if="rain"))
    world.gemini.otherwise = failure(400)
    for _try in range(2):
        await fall_due(world, "task")
    assert "failed" not in me.text
    await fall_due(world, "task")
    assert "failed three times in a row" in me.text
    assert await me.say("/reminders") == "Nothing is scheduled."
