import time

import pytest
from sqlalchemy import select

from memory.store.tables.subjects.schedule import schedule
from tests.support.gemini import call
from tests.support.schedule import MAY, fall_due, listed


async def test_each_edit_corrects_the_one_reminder_and_counts_from_the_first_version(world, me):
    written = int(time.time()) - 300
    message = me.post("/remind in 20 minutes chek oven", date=written)
    await me.answer()
    assert "In place of: ⏰ chek oven" in await me.edit(message, "/remind in 20 minutes check oven")
    await me.edit(message, "/remind in 30 minutes check oven")
    (row,) = await world.db.rows(select(schedule))
    assert row.text == "check oven"
    assert row.due == pytest.approx(written + 1800, abs=1)


async def test_undo_brings_back_what_was_corrected(me):
    message = me.post("/remind in 20 minutes oven")
    await me.answer()
    await me.edit(message, "/remind in 20 minutes bath")
    await me.tap("Undo")
    assert [entry["task"] for entry in await listed(me)] == ["oven"]


async def test_the_agent_corrects_what_the_grammar_cannot_read(world, me):
    world.gemini.will(call("create_reminder", task="Ofen", when=MAY), "Gut.")
    message = me.post("/remind am ersten Mai um neun Ofen")
    await me.answer()
    world.gemini.will(call("update_reminder", id=1, when="2031-05-01T10:00"), "Gut.")
    await me.edit(message, "/remind am ersten Mai um zehn Ofen")
    assert world.gemini.asked[-1].words.startswith("Correct the reminder with id 1")
    assert [entry["due"] for entry in await listed(me)] == ["2031-05-01T10:00"]


@pytest.mark.parametrize("text", ["/remind in 30 minutes oven", "/remind nachher Ofen"])
async def test_an_edit_after_the_ring_changes_nothing(world, me, text):
    message = me.post("/remind in 20 minutes oven")
    await me.answer()
    await fall_due(world, "reminder")
    assert "the edit changes nothing" in await me.edit(message, text)
