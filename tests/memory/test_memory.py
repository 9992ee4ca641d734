"""Memory as its user meets it: facts, learning, Forget, export and Erase."""

import io
import json
import time
import zipfile

import pytest
from sqlalchemy import func, select

from bot.jobs import learning
from bot.privacy import export as privacy
from memory.store.tables import memories, users
from tests.support.gemini import Reply, call, failure
from tests.support.stored import everything
from tests.support.world import FRIEND, GROUP, OWNER, until
from tools.kit.jobs import Job


@pytest.fixture(autouse=True)
def agreeable(world):
    world.gemini.otherwise = "All right."


@pytest.fixture
def learn_later(monkeypatch):
    """Have the running bot look for something to learn, as if this many minutes had passed."""
    running = []

    async def capture(parts):
        running.append(parts)

    monkeypatch.setattr(learning.learn_regularly, "registered", [Job("Learning", capture, everywhere=False)])
    return lambda minutes: learning.learn(running[-1], time.time() + minutes * 60)


def lesson(fact, replacing=""):
    def reply(asked):
        notes = json.loads(asked.words)
        replaces = [int(number) for number, text in notes["known"].items() if text == replacing]
        return json.dumps({"facts": [{"fact": fact, "message": int(min(notes["messages"])), "replaces": replaces}]})

    return reply


async def test_what_was_said_is_recalled_later_and_why_shows_it(world, me):
    await me.say("the plumber was called Okonkwo")
    await me.say("and the plumber was cheap")
    assert world.gemini.asked[-1].text.count("Okonkwo") == 1
    await me.say("/new")
    found = await me.use(call("recall", query="cheap"), saying="who was the plumber?")
    assert found["output"][0]["text"] == "and the plumber was cheap"
    why = await me.say("/why")
    assert "Okonkwo" in why
    assert 'recall {"query": "cheap"}' in why
    assert "Okonkwo" not in await world.person(chat=GROUP).say("/why")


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


async def test_facts_are_embedded_at_once_and_a_broken_embedder_costs_no_answer(world, me):
    await me.say("/remember I keep bees")
    await me.say("the hive is in the orchard")
    await until(lambda: any("bees" in text for text in world.gemini.embedded))
    world.gemini.embedding_failure = failure(503)
    assert "orchard" in await me.say("/memories hive")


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


async def test_what_is_given_to_translate_is_not_remembered(world, me):
    await me.say("/translate Spanish I am pregnant")
    await me.say(caption="/translate Spanish I am broke", photo=[me.file(b"jpeg", width=9, height=9)])
    assert len(world.gemini.asked) == 2
    assert await world.db.rows(select(memories)) == []


@pytest.mark.parametrize("first_reply", [failure(503), "Sorry, no JSON today."])
async def test_a_lesson_that_failed_is_tried_again_in_an_hour(world, learn_later, me, first_reply):
    await me.say("I am a vet")
    world.gemini.will(first_reply, lesson("I am a vet"))
    await learn_later(6)
    await learn_later(67)
    assert "vet" in await me.say("/memories")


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
    await (friend := world.person(FRIEND, GROUP)).say("/forget wifi")
    world.gemini.will(Reply("A private answer", wait=0.5))
    me.post("a private question")
    await until(lambda: world.gemini.asked)
    await friend.tap("Forget")
    assert me.text == "A private answer"
    assert "wifi" not in await everything(world)


async def test_a_private_fact_neither_hangs_on_a_groups_nor_ends_it(world, me):
    group, friend = world.person(chat=GROUP), world.person(FRIEND, GROUP)
    for chat in (group, me):
        await chat.say("/remember I am allergic to peanuts")
    await friend.say("/forget peanuts")
    await friend.tap("Forget")
    assert "peanuts" in await me.say("/memories")
    await group.say("/remember I work at Acme")
    await me.use(call("remember", fact="I left Acme", replaces="I work at Acme"))
    assert "I work at Acme" in await friend.say("/memories")


async def test_learning_goes_by_the_users_day_and_ends_no_newer_fact(world, learn_later, me):
    await me.say("/timezone America/Los_Angeles")
    await me.say("I live in Paris", date=1767146400)  # 02:00 UTC on the 31st
    await me.say("/remember I live in Rome")
    world.gemini.will(lesson("I live in Paris", replacing="I live in Rome"))
    await learn_later(6)
    assert "Tue 2025-12-30" in world.gemini.asked[-1].words
    assert "Rome" in await me.say("/memories")
    assert "Paris" not in me.text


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
    mine, theirs = world.person(chat=GROUP), world.person(FRIEND, GROUP)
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


async def test_export_holds_only_the_users_rows_and_splits_at_the_limit(world, me, friend, monkeypatch):
    await me.say("/remember my boat is Halcyon")
    await world.person(chat=GROUP).say("/remember my bike is Pegasus")
    await world.person(FRIEND, GROUP).say("I ride a tandem")
    await friend.use(call("save_file", name="notes.txt", content="plain words"))
    monkeypatch.setattr(privacy, "ZIP_BYTES", 1500)
    await friend.say("/export")
    archives = [zipfile.ZipFile(io.BytesIO(message.file)) for message in friend.messages]
    exported = {name: archive.read(name) for archive in archives for name in archive.namelist()}
    assert len(archives) > 1
    assert exported["files/notes.txt"] == b"plain words"
    assert b"tandem" in exported["memories.jsonl"]
    assert not any(word in content for word in (b"Halcyon", b"Pegasus") for content in exported.values())
    assert "private chat" in await world.person(chat=GROUP).say("/export")


async def test_erase_leaves_no_byte_and_keeps_the_limit_and_other_peoples_rows(world):
    await world.start(DAILY_MESSAGE_LIMIT="2")
    friend, theirs, mine = world.person(FRIEND), world.person(FRIEND, GROUP), world.person(chat=GROUP)
    await friend.use(call("create_reminder", task="feed xylophonist", when="2031-05-01T09:00"))
    await friend.say("/persona Talk like a xylophonist")
    await theirs.say("/remember my ferret is xylophonist")
    await theirs.say("/persona Be a xylophonist")
    await theirs.say("xylophonist bit me")
    await mine.say("/remember my boat is Halcyon")
    world.gemini.will("Xylophonist.", "Lima.")
    await mine.say("what is that animal called?")
    await mine.say("capital of Peru?")
    await friend.say("/erase")
    assert "Erased" in await friend.tap("Erase")
    left = await everything(world)
    assert "xylophon" not in left
    assert "halcyon" in left
    assert "lima" in left
    assert "daily limit" in await friend.say("Hello")
