"""Models whose template has no place for tools: held to a schema, and if small, led through the job."""

import asyncio
import json

import pytest

from bot.models import giving_way
from bot.models.base import Prompt, Step, Turn
from bot.models.chain import Chain
from bot.models.local.examples import NO_TOOL, all_examples, example_call
from bot.models.local.tool_choice import ToolChooser
from bot.models.providers import Providers
from memory.ledger import Ledger
from tests.support.calendar import event, ics
from tests.support.local import LocalServer
from tests.support.server import Status
from tests.support.world import until
from tools.discovery import built_in_tools

TOOLS = {tool.name: tool for tool in built_in_tools()}


@pytest.fixture
def local(world):
    server = LocalServer(world.server)
    world.env |= server.env
    world.server.routes["/props"] = lambda request: {"chat_template_caps": {"supports_tools": False}}
    yield server
    assert not server.mistakes


@pytest.fixture
async def me(world, local):
    """The owner, with a model of 1.7 billion parameters."""
    local.card["meta"] = {"n_params": 1_700_000_000}
    await world.start()
    return world.person()


def schema_of(request):
    return request["response_format"]["json_schema"]["schema"]


async def test_a_capable_model_is_held_to_a_schema_of_every_tool(world, local):
    await world.start()
    local.will('{"name": "get_stock_price", "arguments": {"symbol": "ACME"}}', '{"answer": "It is 110."}')
    assert await world.person().say("Share price of ACME?") == "It is 110."
    *calls, answer = schema_of(local.asked[0])["anyOf"]
    assert len(calls) > 25
    assert all(call["properties"]["arguments"]["additionalProperties"] is False for call in calls)
    assert answer["required"] == ["answer"]


async def test_a_server_that_refuses_schemas_gets_tags_instead(world, local):
    await world.start()
    local.will(Status(400, {"error": "response_format is not supported"}), "Hello.")
    assert await world.person().say("Hi") == "Hello."
    assert "<tool_call>" in local.asked[-1]["messages"][0]["content"]


async def test_a_small_model_with_tools_of_its_own_gets_a_few_with_examples(world, local):
    del world.server.routes["/props"]
    await world.start(CHAT_MODELS="local:qwen3:1.7b")
    local.will("No.")
    await world.person().say("please cancel the reminder about the roof")
    assert local.tools()[:2] == ["cancel", "list_reminders"]
    assert len(local.tools()) == 8
    assert "For “" in local.asked[0]["tools"][1]["function"]["description"]


@pytest.mark.parametrize(
    ("name", "is_small"), [("llama3.2:3b", True), ("gemma3:270m", True), ("qwen3:30b-a3b", False), ("mistral", False)]
)
async def test_a_name_can_tell_the_size(world, local, name, is_small):
    assert (await Providers(world.settings).local.describe(name)).is_small is is_small


async def test_the_model_writes_only_the_words_and_code_finds_the_time(me, local):
    local.will('{"task": "ring the roofer", "who": "Sam"}')
    assert "ring the roofer, Thu, 1 May 2031, 17:00" in await me.say("on 1 May 2031 remind me to ring the roofer at 5")
    (request,) = local.asked
    assert list(schema_of(request)["properties"]) == ["task", "who"]


async def test_a_missing_time_is_asked_for_and_the_reply_completes_the_job(me, local):
    assert await me.say("remind me to ring the roofer") == "When?"
    local.will('{"task": "ring the roofer"}')
    assert "⏰ ring the roofer" in await me.say("in 45 minutes")


async def test_an_unknown_zone_is_asked_for_and_the_job_goes_on(world, me, local):
    await world.start(DEFAULT_TIMEZONE=None)
    local.will(*['{"task": "ring the roofer"}'] * 2)
    assert "time zone" in await me.say("remind me tomorrow at 9am to ring the roofer")
    assert "⏰ ring the roofer" in await me.say("Europe/Lisbon")


async def test_a_row_is_found_by_its_words_and_a_doubt_is_asked_about(me, local):
    for task in ("ring the roofer", "pay the roofer", "buy nails"):
        await me.say(f"/remind 2031-05-01 09:00 {task}")
    assert "which one" in await me.say("cancel the roofer reminder")
    assert "which one" in await me.say("cancel the reminder about the dentist")
    assert "Cancel: ⏰ buy nails" in await me.say("cancel the reminder about nails")
    local.will("{}")
    assert "pay the roofer, Thu, 1 May 2031, 18:00" in await me.say("move the reminder to pay the roofer to 6pm")


async def test_the_words_that_name_an_event_do_not_rename_it(me, local):
    local.will('{"title": "Dentist with Dr Rao"}', '{"title": "Dentist"}')
    await me.say("Add the dentist with Dr Rao to my calendar tomorrow at 10am")
    assert "Dentist with Dr Rao" in await me.say("move the dentist appointment to 4pm")
    assert "16:00" in me.text


async def test_two_errands_in_a_message_are_both_done_and_a_list_of_items_is_one(me, local):
    items = {"name": "shopping", "action": "add", "items": ["rice", "soy sauce"]}
    local.will(json.dumps(items), "{}")
    answer = await me.say("Add rice and soy sauce to the shopping list and set a timer for half an hour")
    assert "rice, soy sauce" in answer
    assert "30 minutes" in answer


async def test_a_number_has_to_be_one_that_the_user_wrote(me, local):
    local.will('{"log": "expenses", "value": 1200.5, "note": "rent", "unit": "kg"}')
    assert "kg" not in await me.say("I spent 1,200.50 on rent")
    assert schema_of(local.asked[0])["properties"]["value"] == {"enum": [1200.5]}


async def test_a_listing_is_worded_by_code(me, local):
    await me.upload("a.ics", ics(event("Swimming", ":20310304T090000Z")), "text/calendar")
    assert "Tue, 4 Mar 2031, 10:00: Swimming" in await me.say("What's on my calendar on 4 March 2031?")
    assert local.asked == []


async def test_a_sum_is_worded_by_code(me, local):
    local.will('{"expression": "4821 * 397"}')
    assert await me.say("What is 4,821 times 397?") == "4821 × 397 = 1913937"


async def test_a_question_is_answered_from_the_memories_with_no_talk_of_tools(me, local):
    await me.say("/remember The gate code is 5521")
    local.will("5521.")
    assert await me.say("what was the gate code again?") == "5521."
    assert "5521" in str(local.asked[0]["messages"][-1])
    assert "tool" not in str(local.asked[0]["messages"])


async def test_a_failure_is_told_in_the_apps_words(me, local):
    local.will('{"task": "ring the roofer"}')
    assert "is in the past" in await me.say("remind me on 1 May 2021 at 9am to ring the roofer")
    assert len(local.asked) == 1


def test_every_tool_has_examples_whose_arguments_it_takes():
    examples = all_examples()
    assert examples.keys() == {NO_TOOL} | {name for name, tool in TOOLS.items() if not tool.quiet_only}
    for name in examples.keys() - {NO_TOOL}:
        properties = TOOLS[name].parameters["properties"]
        assert all(arguments.keys() <= properties.keys() for _sentence, arguments in examples[name].calls)
    assert '"when":"tomorrow at 8am"' in example_call(TOOLS["create_reminder"])


@pytest.mark.parametrize(
    ("message", "tool"),
    [
        ("we have run out of washing powder", "change_list"),
        ("is it raining in Bergen?", "get_weather"),
        ("Which town do I live in?", NO_TOOL),
    ],
)
async def test_the_best_tool_comes_first_without_an_embedder(message, tool):
    assert next(iter(await ToolChooser(None).rank(message, list(TOOLS.values())))) == tool


async def test_background_work_gives_a_local_server_up_to_a_user_and_starts_again(world, monkeypatch):
    class OneSlot:
        name = "local:small"

        def __init__(self):
            self.begun = []
            self.slot = asyncio.Lock()

        async def generate(self, prompt, watch):
            async with self.slot:
                self.begun.append(prompt.turn.text)
                if self.begun == ["learn"]:
                    await asyncio.Event().wait()
                return Step(prompt.turn.text)

    monkeypatch.setattr(giving_way, "QUIET_SECONDS", 0.01)
    model = OneSlot()
    chain = Chain([model], Ledger(world.db), 500, lambda trouble: None)
    learning = asyncio.create_task(chain.generate(Prompt(1, "", Turn("learn"), background=True)))
    await until(lambda: model.begun)
    await chain.generate(Prompt(1, "", Turn("answer")))
    await learning
    assert model.begun == ["learn", "answer", "learn"]
