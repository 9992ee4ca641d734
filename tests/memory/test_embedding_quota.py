"""Gemini counts each embedded text, by the day and by the minute."""

import json

import pytest
from sqlalchemy import func, select

from memory import embedding_quota
from memory.store.tables import memories, usage
from tests.support.gemini import failure
from tests.support.world import OWNER, until


@pytest.fixture
async def notes(world):
    """400 imported rows with no vectors."""
    lines = (json.dumps({"text": f"note about topic{number}"}) for number in range(400))
    (world.folder / "notes.jsonl").write_text("\n".join(lines))
    await world.cli("memory", "import", "--user", OWNER, "notes.jsonl", EMBEDDER="none")


async def test_an_import_and_the_bot_after_it_share_a_minute(world, notes, caplog):
    caplog.set_level("INFO", "memory")
    done = await world.cli("memory", "import", "--user", OWNER, "notes.jsonl")
    assert "The bot does the rest" in done.stderr
    await world.start()
    await until(lambda: "wait for their vectors" in caplog.text)
    assert len(world.gemini.embedded) == 70
    assert await world.db.value(select(func.sum(usage.c.requests))) == 70


async def test_background_work_stops_at_its_share_of_the_day_and_searches_go_on(world, notes, monkeypatch, caplog):
    caplog.set_level("INFO", "memory")
    monkeypatch.setattr(embedding_quota, "MINUTE_SECONDS", 0.05)
    await world.start(DAILY_EMBEDDING_QUOTA="250")
    await until(lambda: world.db.value(select(func.count() == 175).where(memories.c.embedder != "")))
    await world.person().say("/memories topic7")
    assert len(world.gemini.embedded) == 176


async def test_the_newest_rows_are_embedded_first(world, notes):
    await world.start()
    await until(lambda: world.gemini.embedded)
    assert "topic399" in world.gemini.embedded[0]


async def test_spent_credit_is_not_tried_again_for_each_search(world, me):
    await me.say("/remember I keep bees")
    await until(lambda: world.db.value(select(func.count()).where(memories.c.embedder != "")))
    world.gemini.embedding_failure = failure(402, "Your prepayment credits are depleted.")
    for _search in range(2):
        assert "bees" in await me.say("/memories bees")
    assert sum("batchEmbed" in request.path for request in world.server.requests) == 2
