"""Keeping, replacing and listing facts."""

import pytest

from memory.store.tables import memories
from tests.support.gemini import call
from tests.support.world import FRIEND, GROUP, OWNER


@pytest.fixture(autouse=True)
def agreeable(world):
    world.gemini.otherwise = "All right."


async def test_a_repeat_is_kept_once_and_a_near_miss_is_not(me):
    for fact in ("I eat fish", "i eat  fish.", "I do not eat fish", "Blood type A+", "Blood type A-"):
        await me.say(f"/remember {fact}")
    assert len((await me.say("/memories")).splitlines()) == 4


@pytest.mark.parametrize("replaces", ["#1", "lives in Paris"])
async def test_a_new_fact_ends_the_old_one_until_it_is_undone(world, me, replaces):
    await me.say("/remember I live in Paris")
    await me.use(call("remember", fact="I moved to Rome", replaces=replaces))
    assert "Paris" not in await me.say("/memories")
    assert " – " in await me.say("/memories Paris")
    await me.tap("Undo")
    await me.say("/new")
    await me.say("Hello")
    assert "Paris" in world.gemini.asked[-1].text
    assert "Rome" not in world.gemini.asked[-1].text


async def test_memories_come_in_pages(world, me):
    facts = [{"scope": OWNER, "author": OWNER, "kind": "fact", "text": f"fact{n}!", "at": 0} for n in range(20)]
    await world.db.execute(memories.insert(), facts)
    assert "fact19!" in await me.say("/memories")
    assert "fact0!" not in me.text
    await me.tap("Next")
    assert "fact0!" in me.button("Previous")[0].text


async def test_a_private_fact_neither_hangs_on_a_groups_nor_ends_it(world, me):
    group = world.person(chat=GROUP)
    friend = world.person(FRIEND, GROUP)
    for chat in (group, me):
        await chat.say("/remember I am allergic to peanuts")
    await friend.say("/forget peanuts")
    await friend.tap("Forget")
    assert "peanuts" in await me.say("/memories")
    await group.say("/remember I work at Acme")
    await me.use(call("remember", fact="I left Acme", replaces="I work at Acme"))
    assert "I work at Acme" in await friend.say("/memories")
