import asyncio
import time

import pytest

from bot.delivery import turn_limiter
from bot.delivery.rate_limiter import SendRateLimiter
from tests.support.gemini import Reply
from tests.support.world import until


async def test_sends_that_were_held_up_do_not_bunch_past_telegrams_limit():
    limiter = SendRateLimiter()
    times = []

    async def send():
        async with limiter.slot():
            times.append(time.monotonic())
            if len(times) == 1:
                time.sleep(1.1)  # A busy worker.

    await asyncio.gather(*(send() for _message in range(40)))
    assert min(later - earlier for earlier, later in zip(times, times[30:], strict=False)) >= 1


async def test_an_answer_passes_the_reminders_that_wait():
    limiter = SendRateLimiter()
    order = []

    async def send(name):
        async with limiter.slot() as sent:
            order.append(name)
            sent.set()
            await asyncio.sleep(0.01)

    async def ring():
        await limiter.wait_behind_answers()
        await send("ring")

    await asyncio.gather(*(ring() for _reminder in range(20)), send("answer"))
    assert order.index("answer") <= 3
    assert len(order) == 21


async def test_a_crowd_starts_a_few_turns_at_a_time_and_commands_pass_it(world, monkeypatch):
    monkeypatch.setattr(turn_limiter, "PLACES", 2)
    monkeypatch.setattr(turn_limiter, "HOLD_SECONDS", 60)
    await world.start(ACCESS="open")
    world.gemini.otherwise = lambda asked: Reply("Never.", wait=60) if asked.words == "slow" else "Quick."
    crowd = [world.person(user) for user in range(1, 5)]
    for person, words in zip(crowd, ("slow", "slow", "quick", "quick"), strict=True):
        person.post(words)
    await until(lambda: len(world.gemini.asked) == 2)
    me = world.person()
    me.post("/help")
    await me.hears("/remind")
    assert [asked.words for asked in world.gemini.asked] == ["slow", "slow"]
    crowd[0].post("/stop")
    await crowd[2].hears("Quick.")
    await crowd[3].hears("Quick.")


async def test_slow_turns_give_up_their_places_once(monkeypatch):
    monkeypatch.setattr(turn_limiter, "PLACES", 1)
    monkeypatch.setattr(turn_limiter, "HOLD_SECONDS", 0.01)
    limiter = turn_limiter.TurnLimiter()
    async with asyncio.timeout(10), limiter.place(), limiter.place():
        monkeypatch.setattr(turn_limiter, "HOLD_SECONDS", 60)
    async with limiter.place():
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(0.05), limiter.place():
                pass


async def test_a_busy_process_keeps_a_place_longer_but_not_for_ever(monkeypatch):
    monkeypatch.setattr(turn_limiter, "PLACES", 1)
    monkeypatch.setattr(turn_limiter, "HOLD_SECONDS", 0.001)
    readings = []

    def always_busy():
        readings.append(len(readings))
        return readings[-1]

    monkeypatch.setattr(turn_limiter.time, "thread_time", always_busy)
    limiter = turn_limiter.TurnLimiter()
    async with asyncio.timeout(10), limiter.place(), limiter.place():
        assert len(readings) > 2 * turn_limiter.MOST_HOLDS
