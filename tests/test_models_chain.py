import threading
import time
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from bot.models import chain
from bot.models.base import FAILED, ModelError, Prompt, Trouble, Turn
from bot.models.providers import FREE_TIER, Providers, default_chain
from memory.ledger import TURN, Ledger
from memory.store.tables import usage
from tests.support.gemini import Reply, call, failure, over_quota
from tests.support.world import FRIEND

FIRST, SECOND = "gemini-3.8-flash", "gemini-3.5-flash-lite"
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
    monkeypatch.setattr(chain, "HEAD_START_SECONDS", 0)
    monkeypatch.setattr(chain, "SILENCE_SECONDS", 0)

    def hang(asked):
        hang.released.wait()
        return "At last."

    hang.released = threading.Event()
    yield hang
    hang.released.set()


async def make_chain(world, quota=500):
    providers, ledger, alarms = Providers(world.settings), Ledger(world.db), []
    await providers.check()
    models = chain.Chain(providers.models(ledger), ledger, quota, alarms.append)

    async def ask(**options):
        try:
            return (await models.generate(Prompt(1, "", Turn("Hi"), **options))).model
        except ModelError as error:
            return error.trouble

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
    assert [await ask(), await ask()] == [SECOND, SECOND]
    clock.ahead = rest
    assert await ask() == FIRST and len(world.gemini.asked) == 4 and not alarms


async def test_a_switch_in_mid_turn_repeats_no_tool_and_the_ledger_says_who_answered(world, me):
    world.gemini.will(call("list_reminders"), over_quota("Day", 5), call("remember", fact="I row"), "Done.")
    assert await me.say("Go") == "Done.\n\n🧠 I row"
    assert asked(world) == [FIRST, FIRST, SECOND, SECOND]
    assert f"{SECOND}: requests 2" in await me.say("/usage")
    rows = await world.db.rows(select(usage.c.model, usage.c.purpose, usage.c.requests).where(usage.c.purpose != TURN))
    assert set(rows) == {(FIRST, "chat", 1), (FIRST, FAILED, 1), (SECOND, "chat", 2)}


async def test_a_silent_model_is_overtaken_and_then_passed_over(world, hang):
    ask, _alarms = await make_chain(world)
    world.gemini.otherwise = lambda request: hang(request) if request.model == FIRST else "Here."
    assert [await ask(), await ask()] == [SECOND, SECOND] and asked(world).count(FIRST) == 1


async def test_a_slow_model_can_still_win(world, hang):
    ask, _alarms = await make_chain(world)
    world.gemini.will(hang, lambda request: hang.released.set() or Reply("Later.", wait=5))
    assert await ask() == FIRST


async def test_with_one_model_silent_and_one_down_the_user_is_told_and_retry_waits_longer(world, me, hang, monkeypatch):
    monkeypatch.setattr(chain, "BUSY_PAUSES", ())
    world.gemini.will(hang, failure(503), Reply("Slow but sure.", wait=1.2))
    assert "cannot reach my model" in await me.say("Hi")
    assert await me.tap("Retry") == "Slow but sure."


async def test_the_owner_hears_once_that_the_chain_is_spent_and_retry_tries_at_once(world, me):
    friend = world.person(FRIEND)
    world.gemini.will(over_quota("Day", 5), over_quota("Day", 5))
    assert "used up until" in await friend.say("One") and "used up until" in await friend.say("Two")
    await me.hears("Every model has used up")
    assert len(me.messages) == 1 and len(world.gemini.asked) == 2
    world.gemini.will(over_quota("Day", 5), call("list_reminders"), "Back.")
    assert await friend.tap("Retry") == "Back."
    assert asked(world)[2:] == [FIRST, SECOND, SECOND]


@pytest.mark.parametrize(("refusal", "trouble"), [(BAD_KEY, Trouble.KEY), (failure(404), Trouble.RETIRED)])
async def test_an_alarm_is_raised_once_for_each_outage(world, refusal, trouble):
    ask, alarms = await make_chain(world)
    world.gemini.will(*[refusal] * 4, "Back.", refusal, refusal)
    assert [await ask(), await ask(insist=True)] == [trouble] * 2 and alarms == [trouble]
    assert [await ask(insist=True), await ask(insist=True)] == [FIRST, trouble] and alarms == [trouble] * 2


async def test_a_long_quota_wait_is_reported_and_not_slept_through(world):
    ask, alarms = await make_chain(world)
    world.gemini.will(over_quota("Day", 5), over_quota("Minute", 600))
    assert await ask() is Trouble.MINUTE_QUOTA and not alarms


async def test_background_work_leaves_a_reserve_and_the_fallbacks(world):
    ask, alarms = await make_chain(world, quota=10)
    world.gemini.otherwise = "Yes."
    assert [await ask(background=True) for _ in range(8)] == [FIRST] * 7 + [Trouble.DAY_QUOTA]
    assert await ask() == FIRST and not alarms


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
    world.gemini.models, world.gemini.otherwise = ["gemini-5-pro", "gemini-5-flash-lite"], "New."
    assert [await ask(), await ask()] == [outcome] * 2


async def test_a_model_without_thinking_levels_is_asked_without_one(world):
    ask, _alarms = await make_chain(world)
    world.gemini.will(failure(400, "Thinking level is not supported for this model."), "Plain.")
    assert await ask() == FIRST and "thinking" not in world.gemini.asked[-1].text


async def test_a_refused_key_is_named_though_another_model_is_spent(world):
    ask, alarms = await make_chain(world)
    world.gemini.will(over_quota("Day", 5), BAD_KEY)
    assert await ask() is Trouble.KEY and alarms == [Trouble.KEY]
