import threading

import pytest
from sqlalchemy import select

from memory.store.tables import inbox
from tests.support.gemini import Reply, call
from tests.support.schedule import MAY, listed
from tests.support.telegram import BOT
from tests.support.world import until


@pytest.fixture
def held():
    """A reply of the model's that waits until `held.release()`."""
    released = threading.Event()

    def reply(asked):
        released.wait(30)
        return "First answer."

    reply.release = released.set
    yield reply
    released.set()


async def asked(world, count):
    await until(lambda: len(world.gemini.asked) >= count)


async def stored(world, count):
    async def has_them():
        return len(await world.db.rows(select(inbox.c.id).where(inbox.c.done.is_(None)))) >= count

    await until(has_them)


async def test_fragments_join_a_turn_that_has_shown_nothing(world, me, held):
    world.gemini.will(held, held, "Booked.")
    me.post("book a table")
    await asked(world, 1)
    me.post("for four")
    await asked(world, 2)
    await me.say("on Friday")
    assert [message.text for message in world.telegram.shown] == ["Booked."]
    assert world.gemini.asked[-1].words == "book a table\nfor four\non Friday"
    assert len(world.gemini.asked[-1].body["contents"]) == 1


async def test_a_comment_and_its_forward_are_one_turn_in_which_the_forward_is_a_quotation(world, me, held):
    world.gemini.will(held, call("remember", fact="The plumber is paid in cash"), "Shall I?")
    me.post("what is this about?")
    await asked(world, 1)
    await me.forward("The plumber is paid in cash")
    assert world.gemini.asked[1].words == "what is this about?"
    assert '<quote from=\\"Landlord' in world.gemini.asked[1].text
    assert "Confirm" in me.sees


async def test_what_comes_after_a_tool_has_run_is_one_next_turn(world, me, held):
    world.gemini.will(call("create_reminder", task="tea", when=MAY), held, "Second answer.")
    me.post("remind me of tea")
    await asked(world, 2)
    me.post("thanks")
    me.post("and good night")
    await stored(world, 3)
    held.release()
    await world.settled()
    assert [message.text.splitlines()[0] for message in world.telegram.shown] == ["First answer.", "Second answer."]
    assert world.gemini.asked[-1].words == "thanks\nand good night"
    assert len(await listed(me)) == 1


async def test_an_answer_that_has_begun_is_finished(world, me):
    world.gemini.will(Reply("Once upon a time. " * 40, drip=0.5), "Second answer.")
    me.post("a story")
    await until(lambda: any(draft.get("text") for draft in world.telegram.called("sendMessageDraft")))
    await me.say("and a poem")
    assert len(world.telegram.shown) == 2
    assert world.gemini.asked[-1].words == "and a poem"


async def test_two_people_are_answered_apart(world, family, held):
    world.gemini.will(held, "Second answer.")
    family.me_in_group.post(f"@{BOT['username']} pizza?")
    await asked(world, 1)
    family.partner_in_group.post(f"@{BOT['username']} pasta?")
    await stored(world, 2)
    held.release()
    await world.settled()
    assert [request.words for request in world.gemini.asked] == ["pizza?", "pasta?"]


async def test_a_joined_turn_is_answered_once_through_a_kill_and_acts_once(world, held):
    worker = await world.spawn_worker()
    me = world.person()
    world.gemini.will(held, call("create_reminder", task="tea", when=MAY), held, "Set.")
    me.post("remind me")
    await asked(world, 1)
    me.post("of tea")
    await asked(world, 3)
    worker.kill()
    worker.wait()
    await world.start()
    await world.settled()
    assert [message.text.splitlines()[0] for message in world.telegram.shown] == ["Set."]
    assert world.gemini.asked[-1].words == "remind me\nof tea"
    assert len(await listed(me)) == 1


async def test_what_was_sent_while_the_bot_was_down_is_one_turn(world):
    me = world.person()
    world.gemini.otherwise = "Booked."
    for fragment in ("book a table", "for four", "on Friday"):
        me.post(fragment)
    await world.start()
    assert await me.answer() == "Booked."
    assert world.gemini.asked[-1].words == "book a table\nfor four\non Friday"


async def test_an_edit_of_a_joined_piece_does_not_act_again(world, me, held):
    world.gemini.will(held, call("create_reminder", task="tea", when=MAY), "Set.")
    me.post("remind me")
    await asked(world, 1)
    piece = me.post("of tee")
    await me.answer()
    assert "the edit changes nothing" in await me.edit(piece, "of tea")


@pytest.mark.parametrize("word", ["Stop!", "stopp", "¡Basta!", "arrête", "Стоп"])
async def test_the_word_stop_stops_an_answer(world, me, held, word):
    world.gemini.will(held)
    me.post("a story")
    await asked(world, 1)
    assert await me.say(word) == "Stopped."
    assert len(world.gemini.asked) == 1


async def test_stop_is_an_ordinary_word_when_nothing_runs(world, me):
    world.gemini.will("Stop what?")
    assert await me.say("stop") == "Stop what?"
