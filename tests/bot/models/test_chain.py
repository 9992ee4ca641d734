import asyncio
import threading
import time
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from bot.models import chain, deadline
from bot.models.base import FAILED, ModelError, Prompt, Step, Trouble, Turn, unwatched
from bot.models.providers import FREE_TIER, Providers, default_chain
from memory.ledger import TURN, Ledger
from memory.store.tables import usage
from tests.support.gemini import Reply, call, failure, over_quota
from tests.support.world import FRIEND

FIRST = "gemini-3.8-flash"
SECOND = "gemini-3.5-flash-lite"
THIRD = "gemini-3.1-flash-lite"
BAD_KEY = failure(400, "API key not valid.", {"reason": "API_KEY_INVALID"})


@pytest.fixture(autouse=True)
def two_models(world, monkeypatch):
    world.env |= {"CHAT_MODELS": f"{FIRST},{SECOND}", "EMBEDDER": "none"}
    monkeypatch.setattr(chain, "BUSY_PAUSES", (0.01,))


@pytest.fixture
def clock(monkeypatch):
    """The chain's own time, which a test moves on."""
    clock = SimpleNamespace(ahead=0, time=time.time, monotonic=lambda: time.monotonic() + clock.ahead)
    monkeypatch.setattr(chain, "time", clock)
    return clock


@pytest.fixture
def hang(monkeypatch):
    """A reply that comes only when it is released."""
    monkeypatch.setattr(chain, "REMOTE_SECONDS", 1)

    def hang(asked):
        hang.released.wait()
        return "At last."

    hang.released = threading.Event()
    yield hang
    hang.released.set()


async def make_chain(world, quota=500):
    providers = Providers(world.settings)
    ledger = Ledger(world.db)
    alarms = []
    await providers.check()
    models = chain.Chain(providers.models(ledger), ledger, quota, alarms.append)

    async def ask(**options):
        try:
            step = await models.generate(Prompt(1, "", Turn("Hi"), **options))
        except ModelError as error:
            return error.trouble
        return step.model

    return ask, alarms


def asked(world):
    return [request.model for request in world.gemini.asked]


@pytest.mark.parametrize(
    ("refusal", "rest"),
    [(failure(503), 30), (over_quota("Minute", 40), 40), (failure(404), 6 * 3600), (over_quota("Day", 5), 25 * 3600)],
)
async def test_a_model_that_failed_is_passed_over_until_it_is_likely_back(world, clock, refusal, rest):
    ask, alarms = await make_chain(world)
    world.gemini.will(refusal, "A", "B", "C")
    assert await ask() == SECOND
    assert await ask() == SECOND
    clock.ahead = rest
    assert await ask() == FIRST
    assert len(world.gemini.asked) == 4
    assert not alarms


async def test_a_switch_in_mid_turn_repeats_no_tool_and_the_ledger_says_who_answered(world, me):
    world.gemini.will(call("list_reminders"), over_quota("Day", 5), call("remember", fact="I row"), "Done.")
    assert await me.say("Go") == "Done.\n\n🧠 I row"
    assert asked(world) == [FIRST, FIRST, SECOND, SECOND]
    assert f"{SECOND}: requests 2" in await me.say("/usage")
    rows = await world.db.rows(select(usage.c.model, usage.c.purpose, usage.c.requests).where(usage.c.purpose != TURN))
    assert set(rows) == {(FIRST, "chat", 1), (FIRST, FAILED, 1), (SECOND, "chat", 2)}


async def test_a_slow_model_is_waited_for_in_sight_of_the_user_and_no_other_is_asked(world, me, monkeypatch):
    monkeypatch.setattr(deadline, "NOTICE_SECONDS", 0.1)
    world.gemini.will(Reply("Slow but sure.", wait=1))
    assert await me.say("Hi") == "Slow but sure."
    assert asked(world) == [FIRST]
    assert "Still waiting for the model…" in [draft.get("text") for draft in world.telegram.called("sendMessageDraft")]


@pytest.mark.parametrize(("fallback", "next_asked"), [(FIRST, SECOND), (THIRD, THIRD)])
async def test_silence_sends_the_next_message_to_another_model_only_if_that_is_not_scarce(
    world, hang, fallback, next_asked
):
    world.gemini.models.append(THIRD)
    world.env["CHAT_MODELS"] = f"{SECOND},{fallback}"
    ask, _alarms = await make_chain(world)
    world.gemini.will(hang, "Here.")
    assert await ask() is Trouble.SILENT
    assert await ask() == next_asked
    assert len(world.gemini.asked) == 2


async def test_after_silence_the_user_is_told_and_retry_asks_another_model(world, me, hang):
    world.gemini.will(hang, "Here.")
    assert "in time" in await me.say("Hi")
    assert await me.tap("Retry") == "Here."
    assert asked(world) == [FIRST, SECOND]


@pytest.mark.parametrize(("drip", "outcome"), [(30, Trouble.STALLED), (0.3, FIRST)])
async def test_a_stalled_stream_is_given_up_and_one_that_keeps_coming_is_not(world, hang, monkeypatch, drip, outcome):
    monkeypatch.setattr(deadline, "GAP_SECONDS", 1)
    ask, _alarms = await make_chain(world)
    world.gemini.will(Reply("Word. " * 200, drip=drip))
    assert await ask() == outcome
    assert len(world.gemini.asked) == 1


@pytest.mark.parametrize("code", [402, 429])
async def test_spent_credit_is_named_costs_one_request_and_alerts_the_owner_once(world, me, friend, code):
    world.gemini.will(failure(code, "Your prepayment credits are depleted."), "Paid.", "Next.")
    assert "prepaid credit" in await friend.say("One")
    assert "prepaid credit" in await friend.say("Two")
    await me.hears("Add credit")
    assert len(me.messages) == 1
    assert len(world.gemini.asked) == 1
    assert await friend.tap("Retry") == "Paid."
    assert await friend.say("Three") == "Next."


async def test_background_work_never_falls_back_on_a_scarce_model(world):
    world.env["CHAT_MODELS"] = f"{SECOND},{FIRST}"
    ask, _alarms = await make_chain(world)
    world.gemini.will(over_quota("Day", 5))
    await ask(background=True)
    assert await ask(background=True) is Trouble.DAY_QUOTA
    assert asked(world) == [SECOND]


async def test_the_owner_hears_once_that_the_chain_is_spent_and_retry_tries_at_once(world, me):
    friend = world.person(FRIEND)
    world.gemini.will(over_quota("Day", 5), over_quota("Day", 5))
    assert "used up until" in await friend.say("One")
    assert "used up until" in await friend.say("Two")
    await me.hears("Every model has used up")
    assert len(me.messages) == 1
    assert len(world.gemini.asked) == 2
    world.gemini.will(over_quota("Day", 5), call("list_reminders"), "Back.")
    assert await friend.tap("Retry") == "Back."
    assert asked(world)[2:] == [FIRST, SECOND, SECOND]


@pytest.mark.parametrize(("refusal", "trouble"), [(BAD_KEY, Trouble.KEY), (failure(404), Trouble.RETIRED)])
async def test_an_alarm_is_raised_once_for_each_outage(world, refusal, trouble):
    ask, alarms = await make_chain(world)
    world.gemini.will(*[refusal] * 4, "Back.", refusal, refusal)
    assert await ask() is trouble
    assert await ask(insist=True) is trouble
    assert alarms == [trouble]
    assert await ask(insist=True) == FIRST
    assert await ask(insist=True) is trouble
    assert alarms == [trouble] * 2


async def test_a_long_quota_wait_is_reported_and_not_slept_through(world):
    ask, alarms = await make_chain(world)
    world.gemini.will(over_quota("Day", 5), over_quota("Minute", 600))
    assert await ask() is Trouble.MINUTE_QUOTA
    assert not alarms


async def test_background_work_leaves_a_reserve_and_the_fallbacks(world):
    ask, alarms = await make_chain(world, quota=10)
    world.gemini.otherwise = "Yes."
    for _request in range(7):
        assert await ask(background=True) == FIRST
    assert await ask(background=True) is Trouble.DAY_QUOTA
    assert await ask() == FIRST
    assert not alarms


@pytest.mark.parametrize(
    ("listed", "chosen"),
    [
        (None, list(FREE_TIER)),
        (["gemini-4-carbon", FIRST, SECOND, "gemini-9-flash-lite"], [SECOND, FIRST]),
        (
            ["gemini-4.9-flash-lite", "gemini-4.10-flash-lite", "gemini-5-flash-lite-tts", "gemini-5-pro"],
            ["gemini-4.10-flash-lite"],
        ),
    ],
)
def test_the_default_chain_is_free_models_or_the_newest_flash_lite(listed, chosen):
    assert default_chain(listed) == chosen


@pytest.mark.parametrize(("named", "outcome"), [(None, "gemini-5-flash-lite"), (SECOND, Trouble.RETIRED)])
async def test_a_default_chain_that_is_retired_while_running_finds_a_successor(world, named, outcome):
    world.env["CHAT_MODELS"] = named
    ask, _alarms = await make_chain(world)
    world.gemini.models = ["gemini-5-pro", "gemini-5-flash-lite"]
    world.gemini.otherwise = "New."
    assert await ask() == outcome
    assert await ask() == outcome


async def test_a_model_without_thinking_levels_is_asked_without_one(world):
    ask, _alarms = await make_chain(world)
    world.gemini.will(failure(400, "Thinking level is not supported for this model."), "Plain.")
    assert await ask() == FIRST
    assert "thinking" not in world.gemini.asked[-1].text


async def test_a_refused_key_is_named_though_another_model_is_spent(world):
    ask, alarms = await make_chain(world)
    world.gemini.will(over_quota("Day", 5), BAD_KEY)
    assert await ask() is Trouble.KEY
    assert alarms == [Trouble.KEY]


async def test_a_stream_whose_first_words_come_late_and_then_stop_gets_no_extra_time(monkeypatch):
    monkeypatch.setattr(deadline, "FLOWING_SECONDS", 0.01)

    async def generate(prompt, watch):
        watch("First words")
        await asyncio.sleep(deadline.GAP_SECONDS / 3)
        return Step("First words, and the rest")

    with pytest.raises(ModelError) as raised:
        await deadline.generate_within(SimpleNamespace(generate=generate), None, unwatched, seconds=0.2)
    assert raised.value.trouble is Trouble.STALLED
