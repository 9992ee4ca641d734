import time

import pytest
from sqlalchemy import select, update

from bot.membership import households
from memory.store.tables.subjects.schedule import schedule
from tests.support.gemini import call
from tests.support.schedule import MAY, make_due
from tests.support.telegram import refusal
from tests.support.world import FRIEND, GROUP, OWNER, until


async def test_only_its_author_moves_a_groups_task(world, me):
    await world.person(OWNER, GROUP).use(call("schedule_task", instruction="Sum up", when=MAY))
    friend = world.person(FRIEND, GROUP)
    await friend.say("/reminders")
    await friend.tap("Move")
    assert "Only the person who set a task" in await friend.tap("+1 w")


async def test_a_task_that_falls_due_over_the_limit_is_named_and_can_be_run_later(world):
    await world.start(DAILY_MESSAGE_LIMIT="1")
    friend = world.person(FRIEND)
    await friend.use(call("schedule_task", instruction="Check my flight", when=MAY))
    await make_due(world)
    assert "Check my flight" in (await friend.hears("daily limit")).text
    await world.start(DAILY_MESSAGE_LIMIT="2")
    world.gemini.will("On time.")
    assert await friend.tap("Retry") == "On time."


@pytest.mark.parametrize("topic", [None, 7])
async def test_a_repeating_task_rests_while_the_bot_is_out_of_its_group(world, me, topic):
    def kicked(method, params):
        if method == "sendMessage" and params["chat_id"] == str(GROUP):
            refused.append(method)
            raise refusal(403, "Forbidden: bot was kicked from the supergroup chat")

    group = world.person(OWNER, GROUP, topic)
    await group.use(call("schedule_task", instruction="Sum up", when=MAY, repeat="FREQ=DAILY"))
    refused = []
    world.telegram.interfere = kicked
    world.gemini.will("Held.", "Back.")
    await make_due(world)
    await until(lambda: refused)
    me.post("/help")
    await me.hears("/tools")
    await make_due(world)
    await until(lambda: world.db.value(select(schedule.c.due > time.time())))

    world.telegram.interfere = lambda method, params: None
    member = {"user": me.user, "status": "member"}
    change = {"from": me.user, "date": 1, "old_chat_member": member, "new_chat_member": member}
    world.telegram.push(my_chat_member={"chat": {"id": GROUP, "type": "supergroup"}, **change})
    assert (await group.answer()).endswith("Held.")
    await make_due(world)
    await group.hears("Back.")


async def test_a_task_runs_as_a_counted_turn_that_cannot_schedule(world):
    await world.start(DAILY_MESSAGE_LIMIT="2")
    friend = world.person(FRIEND)
    order = await friend.use(call("schedule_task", instruction="Sum up", when=MAY, repeat="FREQ=WEEKLY"))
    attempts = [
        call("set_timer", duration_minutes=5),
        call("schedule_task", instruction="More", when=MAY),
        call("watch_price", symbol="ACME", above=500),
        call("update_reminder", id=order["output"]["id"], when="in 5 seconds"),
    ]
    world.gemini.will(*attempts, "All calm.")
    await make_due(world)
    await friend.hears("All calm.")
    for asked in world.gemini.asked[-4:]:
        assert "cannot schedule" in asked.results[0]["error"]
    assert "daily limit" in await friend.say("Hello")
    assert "🤖 Sum up, Thu, 1 May 2031" in await friend.say("/reminders")


async def test_a_task_waits_for_a_tap_beside_outside_text(world, me):
    world.gemini.will(call("schedule_task", instruction="Sum up", when=MAY), "Asked.")
    await me.say("Do this", forward_origin={"type": "hidden_user", "date": 1, "sender_user_name": "Someone"})
    assert not await world.db.rows(select(schedule))
    assert "🤖 Sum up" in await me.tap("Confirm")


@pytest.mark.parametrize("announced", [True, False])
async def test_leaving_a_group_ends_ones_tasks_there_and_nothing_else(world, family, monkeypatch, announced):
    task = call("schedule_task", instruction="Sum up", when=MAY, repeat="FREQ=DAILY")
    await family.partner.use(task)
    await family.partner_in_group.use(task)
    await family.partner_in_group.say("/remind 2031-05-01 09:00 bins")
    await family.partner_in_group.leave(announced)
    monkeypatch.setattr(households, "FRESH_SECONDS", 0)
    asked = len(world.gemini.asked)
    in_group = (schedule.c.scope == GROUP) & (schedule.c.kind == "task")
    await world.db.execute(update(schedule).where(in_group).values(due=time.time()))
    await family.me_in_group.hears("I have ended this task of the member who has left: Sum up")
    await world.settled()
    assert len(world.gemini.asked) == asked
    assert "bins" in await family.me_in_group.say("/reminders")
    assert "Sum up" in await family.partner.say("/reminders")
