import time

import pytest
from sqlalchemy import select

from memory.store.tables.subjects.schedule import schedule
from tests.support.gemini import call
from tests.support.schedule import MAY, fall_due, listed, make_due
from tests.support.telegram import refusal
from tests.support.world import until
from tools.schedule.nagging_phrase import split_off_nagging


def rings(world):
    return [message for message in world.telegram.shown if "Done" in message.labels]


async def ring_with_nagging(world, me, repeat=""):
    made = await me.use(call("create_reminder", task="tablet", when=MAY, repeat=repeat, nag_minutes=10))
    await fall_due(world, "reminder")
    return made["output"]["id"]


@pytest.mark.parametrize(
    ("ending", "minutes"),
    [
        (" until done", 15),
        (" (until done)", 15),
        (" until done please", 15),
        (", keep reminding me until it's done.", 15),
        (", nag me", 15),
        (", nag me every 5 minutes until done", 5),
        (" every hour until done", 60),
        (" until done, every 2 hours", 120),
        (" alle 20 Minuten bis erledigt", 20),
        (" hasta que esté hecho", 15),
        (" jusqu’à ce que ce soit fait", 15),
        (" пока не сделаю", 15),
    ],
)
def test_the_ending_that_asks_for_nagging_is_no_part_of_the_task(ending, minutes):
    assert split_off_nagging(f"at 8pm tablet{ending}") == (minutes, "at 8pm tablet")


@pytest.mark.parametrize("text", ["at 8pm ask if it is done", "stretch every 2 hours", "at 8pm tell Tom not to nag"])
def test_other_endings_are_left_alone(text):
    assert split_off_nagging(text) == (0, text)


async def test_each_new_ring_replaces_the_last_and_the_twelfth_is_the_end(world, me):
    assert "asks again every 15 mins until done" in await me.say("/remind in 1 hour tablet until done")
    await fall_due(world, "reminder")
    for _nag in range(11):
        await fall_due(world, "open")
    (eleventh,) = rings(world)
    assert "I will ask again" in eleventh.text

    await fall_due(world, "open")
    (twelfth,) = rings(world)
    assert "the last time" in twelfth.text
    assert await world.db.value(select(schedule.c.due)) > time.time() + 300 * 86400
    assert "tablet, open since" in await me.say("/reminders")
    assert "asks again" not in me.text


async def test_it_asks_again_after_a_restart_until_it_is_done(world, me):
    await ring_with_nagging(world, me)
    assert await world.db.value(select(schedule.c.due)) == pytest.approx(time.time() + 600, abs=60)
    await world.stop()
    await make_due(world)
    await world.start()
    await me.hears("I will ask again")
    await world.settled()
    assert len(rings(world)) == 1

    await me.tap("Done")
    assert not rings(world)
    assert await listed(me) == []


async def test_a_kill_just_after_a_ring_neither_doubles_it_nor_leaves_it_behind(world):
    def kill_at_the_deletion(method, params):
        if method == "deleteMessage" and worker.poll() is None:
            worker.kill()
            worker.wait()
            raise refusal(502, "Bad Gateway")

    worker = await world.spawn_worker()
    await ring_with_nagging(world, world.person())
    world.telegram.interfere = kill_at_the_deletion
    await make_due(world)
    await until(lambda: worker.returncode is not None)
    await world.start()
    await world.settled()
    assert len(rings(world)) == 1
    await fall_due(world, "open")
    assert len(rings(world)) == 1


async def test_a_ring_that_cannot_be_deleted_loses_its_buttons(world, me):
    def too_old(method, params):
        if method == "deleteMessage":
            raise refusal(400, "Bad Request: message can't be deleted")

    await ring_with_nagging(world, me)
    world.telegram.interfere = too_old
    await fall_due(world, "open")
    assert len(rings(world)) == 1


async def test_an_outage_uses_up_no_rings(world, me):
    def down(method, params):
        if method == "sendMessage":
            raise refusal(502, "Bad Gateway")

    await me.use(call("create_reminder", task="tablet", when=MAY, nag_minutes=10))
    world.telegram.interfere = down
    for _time in range(3):
        await make_due(world)
        await until(lambda: world.db.value(select(schedule.c.due > time.time())))
    world.telegram.interfere = lambda method, params: None
    await world.settled()
    assert len(rings(world)) == 1
    assert (await world.db.value(select(schedule.c.data)))["ring"]["nags"] == 0


async def test_the_next_ring_of_a_series_takes_the_place_of_an_open_one(world, me):
    await ring_with_nagging(world, me, "FREQ=DAILY")
    await fall_due(world, "reminder")
    assert len(rings(world)) == 1
    assert [entry.get("kind") for entry in await listed(me)] == ["open", None]


async def test_cancelling_a_series_ends_the_nagging_of_its_open_ring(world, me):
    series = await ring_with_nagging(world, me, "FREQ=DAILY")
    await me.use(call("cancel", id=series))
    assert await listed(me) == []
    await me.tap("Undo")
    assert len(await listed(me)) == 2


@pytest.mark.parametrize("repeat", ["", "FREQ=DAILY"])
async def test_nagging_can_be_stopped_while_the_ring_stays_open(world, me, repeat):
    entry = await ring_with_nagging(world, me, repeat)
    await me.use(call("update_reminder", id=entry, nag_minutes=0))
    ring = (await listed(me))[0]
    assert ring["kind"] == "open"
    assert "nag_minutes" not in ring


async def test_a_task_cannot_nag(me):
    task = await me.use(call("schedule_task", instruction="Sum up", when=MAY))
    refused = await me.use(call("update_reminder", id=task["output"]["id"], nag_minutes=5))
    assert "Only a reminder" in refused["error"]


async def test_an_unanswered_ring_is_listed_for_a_day(world, me):
    await me.say("/remind in 1 hour pay the fine")
    await fall_due(world, "reminder")
    assert "🔔 pay the fine, open since" in await me.say("/reminders")
    assert "🔔 pay the fine, open since" in await me.say("/briefing")
    assert (await listed(me))[0]["kind"] == "open"
    assert await world.db.value(select(schedule.c.due)) == pytest.approx(time.time() + 86400, abs=60)

    await fall_due(world, "open")
    assert await me.say("/reminders") == "Nothing is scheduled."
    past = await me.use(call("list_reminders", done_days=1))
    assert past["output"]["unanswered"][0]["task"] == "pay the fine"


async def test_a_timer_waits_for_no_answer(world, me):
    await me.use(call("set_timer", duration_minutes=5))
    await fall_due(world, "reminder")
    assert await listed(me) == []
