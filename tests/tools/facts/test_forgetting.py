"""The Forget card, and what its tap removes."""

import pytest

from tests.support.gemini import Reply, call
from tests.support.stored import everything
from tests.support.world import FRIEND, GROUP, until


@pytest.fixture(autouse=True)
def agreeable(world):
    world.gemini.otherwise = "All right."


async def test_forget_reaches_every_copy_and_nothing_else(world, me):
    await me.say("/remember My sister lives in Oslo")
    await me.use(call("remember", fact="My dog is called Biscuit"), saying="note the name of my pup: Biscuit")
    world.gemini.will("Biscuit!", "Lima.")
    await me.say("what is my pet's name?")
    await me.say("capital of Peru?")
    assert "Biscuit" in await me.say("/forget dog")
    assert "Oslo" not in me.text
    card = me.button("Forget")[0]
    assert "Forgotten" in await me.tap("Forget")
    assert "biscuit" not in await everything(world)
    assert "Biscuit" not in card.text
    await me.say("Hello")
    assert "Oslo" in world.gemini.asked[-1].text
    assert "Lima" in world.gemini.asked[-1].text


async def test_forget_takes_no_time_for_a_code_and_its_card_shows_all_that_was_said_and_will_go(world, me):
    await me.say("/remember My therapist is at 10am for 1200, door code 4821")
    await me.say("The ferry leaves at 10am and costs 1200")
    await me.say("I wrote 4821 on my hand")
    assert "on my hand" in await me.say("/forget therapist")
    assert "ferry" not in me.text
    await me.tap("Forget")
    assert "ferry" in await me.say("/memories ferry")
    assert "on my hand" not in await everything(world)


async def test_forgetting_in_a_group_lets_a_members_private_answer_finish(world, me):
    await world.person(chat=GROUP).say("/remember the wifi is slow")
    friend = world.person(FRIEND, GROUP)
    await friend.say("/forget wifi")
    world.gemini.will(Reply("A private answer", wait=0.5))
    me.post("a private question")
    await until(lambda: world.gemini.asked)
    await friend.tap("Forget")
    assert me.text == "A private answer"
    assert "wifi" not in await everything(world)


async def test_asking_in_words_forgets_too_and_stops_a_running_turn(world, me):
    await me.say("my locker code is zq4821")
    await me.use(call("forget", words="locker code"), saying="forget my locker code")
    world.gemini.will(Reply("It is zq4821", wait=1))
    me.post("is zq4821 a good one?")
    await until(lambda: not world.gemini.script)
    me.post("I also wrote zq4821 on my hand")
    await me.tap("Forget")
    assert "zq4821" not in await everything(world)


async def test_only_the_asker_can_forget_and_cancel_keeps_it(world, me):
    mine = world.person(chat=GROUP)
    theirs = world.person(FRIEND, GROUP)
    await mine.say("/remember The gate code is 7391")
    await me.say("Hello")
    await mine.say("/forget gate")
    assert "Only the person" in await theirs.tap("Forget")
    await mine.tap("Cancel")
    assert "7391" in await theirs.say("/memories")
    await theirs.say("/forget gate")
    await theirs.tap("Forget")
    assert "gate code" not in await everything(world)
    assert "nothing like that" in await me.say("/forget gate")
