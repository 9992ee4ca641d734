"""Memory as its user meets it: what is kept and recalled, export and Erase."""

import io
import zipfile

import pytest
from sqlalchemy import select

from bot.privacy import export
from memory.store.tables import memories
from tests.support.gemini import call, failure
from tests.support.stored import everything
from tests.support.world import FRIEND, GROUP, until


@pytest.fixture(autouse=True)
def agreeable(world):
    world.gemini.otherwise = "All right."


async def test_what_was_said_is_recalled_later_and_why_shows_it(world, me):
    await me.say("the plumber was called Okonkwo")
    await me.say("and the plumber was cheap")
    assert world.gemini.asked[-1].text.count("Okonkwo") == 1
    await me.say("/new")
    found = await me.use(call("recall", query="cheap"), saying="who was the plumber?")
    assert found["output"][0]["text"] == "and the plumber was cheap"
    why = await me.say("/why")
    assert "Okonkwo" in why
    assert "I used recall, with query: cheap." in why
    assert "Okonkwo" not in await world.person(chat=GROUP).say("/why")


async def test_facts_are_embedded_at_once_and_a_broken_embedder_costs_no_answer(world, me):
    await me.say("/remember I keep bees")
    await me.say("the hive is in the orchard")
    await until(lambda: any("bees" in text for text in world.gemini.embedded))
    world.gemini.embedding_failure = failure(503)
    assert "orchard" in await me.say("/memories hive")


async def test_what_is_given_to_translate_is_not_remembered(world, me):
    await me.say("/translate Spanish I am pregnant")
    await me.say(caption="/translate Spanish I am broke", photo=[me.file(b"jpeg", width=9, height=9)])
    assert len(world.gemini.asked) == 2
    assert await world.db.rows(select(memories)) == []


async def test_export_holds_only_the_users_rows_and_splits_at_the_limit(world, me, friend, monkeypatch):
    await me.say("/remember my boat is Halcyon")
    await world.person(chat=GROUP).say("/remember my bike is Pegasus")
    await world.person(FRIEND, GROUP).say("I ride a tandem")
    await friend.use(call("save_file", name="notes.txt", content="plain words"))
    monkeypatch.setattr(export, "ZIP_BYTES", 1000)
    await friend.say("/export")
    archives = [zipfile.ZipFile(io.BytesIO(message.file)) for message in friend.messages]
    exported = {name: archive.read(name) for archive in archives for name in archive.namelist()}
    assert len(archives) > 1
    assert exported["files/notes.txt"] == b"plain words"
    assert b"tandem" in exported["memories.jsonl"]
    assert not any(b"Halcyon" in content for content in exported.values())
    assert not any(b"Pegasus" in content for content in exported.values())
    assert "private chat" in await world.person(chat=GROUP).say("/export")


async def test_erase_leaves_no_byte_and_keeps_the_limit_and_other_peoples_rows(world):
    await world.start(DAILY_MESSAGE_LIMIT="2")
    friend = world.person(FRIEND)
    theirs = world.person(FRIEND, GROUP)
    mine = world.person(chat=GROUP)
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
