"""Drawing facts from what people have said."""

import json
import time

import pytest
from sqlalchemy import func, select

from bot.jobs import learning
from memory.store.tables import memories, users
from tests.support.gemini import call, failure
from tests.support.world import FRIEND, GROUP
from tools.kit.jobs import Job


@pytest.fixture(autouse=True)
def agreeable(world):
    world.gemini.otherwise = "All right."


@pytest.fixture
def learn_later(monkeypatch):
    """Have the running bot look for something to learn, as if this many minutes had passed."""
    running = []

    async def capture(runtime):
        running.append(runtime)

    monkeypatch.setattr(learning.learn_regularly, "registered", [Job("Learning", capture, everywhere=False)])
    return lambda minutes: learning.learn(running[-1], time.time() + minutes * 60)


def lesson(fact, replacing=""):
    def reply(asked):
        notes = json.loads(asked.words)
        replaces = [int(number) for number, text in notes["known"].items() if text == replacing]
        return json.dumps({"facts": [{"fact": fact, "message": int(min(notes["messages"])), "replaces": replaces}]})

    return reply


async def test_learning_waits_for_quiet_replaces_and_keeps_to_one_request_an_hour(world, learn_later, me):
    await me.say("/remember I live in Paris")
    await me.say("I moved to Rome")
    await learn_later(1)
    assert len(world.gemini.asked) == 1
    world.gemini.will(lesson("I live in Rome", replacing="I live in Paris"))
    await learn_later(6)
    assert "All right" not in world.gemini.asked[-1].text
    assert "Rome" in await me.say("/memories")
    assert "Paris" not in me.text
    await me.say("Rome is home now")
    await world.start()
    await learn_later(60)
    assert len(world.gemini.asked) == 3
    world.gemini.will(lesson("i live in rome."))
    await learn_later(67)
    assert len(world.gemini.asked) == 4
    assert len((await me.say("/memories")).splitlines()) == 1


async def test_a_groups_lesson_stays_there_and_sees_nothing_private(world, learn_later, me, friend):
    await me.say("/remember I have asthma")
    await world.person(chat=GROUP).say("I coach the juniors")
    await me.say("my salary is secret")
    world.gemini.will(lesson("I am a coach"))
    await learn_later(6)
    assert "asthma" not in world.gemini.asked[-1].text
    assert "salary" not in world.gemini.asked[-1].text
    assert "coach" in await world.person(FRIEND, GROUP).say("/memories")
    await world.person(FRIEND, GROUP).leave()
    assert "coach" not in await friend.say("/memories")


async def test_nothing_is_learned_when_it_is_off_or_was_undone(world, learn_later, me, friend):
    await friend.say("I like jazz")
    await world.db.execute(users.update().where(users.c.id == FRIEND).values(learn=False))
    await me.use(call("remember", fact="I like polka"), saying="remember that I like polka")
    await me.tap("Undo")
    asked = len(world.gemini.asked)
    await learn_later(6)
    assert len(world.gemini.asked) == asked
    assert not await world.db.value(select(func.count()).where(memories.c.unstudied))


async def test_repeating_a_known_fact_does_not_stop_learning_from_the_rest(world, learn_later, me):
    await me.say("/remember I row")
    await me.use(call("remember", fact="I row"), saying="I row, and I am a vet")
    world.gemini.will(lesson("I am a vet"))
    await learn_later(6)
    assert "I am a vet" in await me.say("/memories")


@pytest.mark.parametrize("first_reply", [failure(503), "Sorry, no JSON today."])
async def test_a_lesson_that_failed_is_tried_again_in_an_hour(world, learn_later, me, first_reply):
    await me.say("I am a vet")
    world.gemini.will(first_reply, lesson("I am a vet"))
    await learn_later(6)
    await learn_later(67)
    assert "vet" in await me.say("/memories")


async def test_learning_goes_by_the_users_day_and_ends_no_newer_fact(world, learn_later, me):
    await me.say("/timezone America/Los_Angeles")
    await me.say("I live in Paris", date=1767146400)  # 02:00 UTC on the 31st
    await me.say("/remember I live in Rome")
    world.gemini.will(lesson("I live in Paris", replacing="I live in Rome"))
    await learn_later(6)
    assert "Tue 2025-12-30" in world.gemini.asked[-1].words
    assert "Rome" in await me.say("/memories")
    assert "Paris" not in me.text
