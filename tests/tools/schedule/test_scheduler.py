import random
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

from sqlalchemy import func, select

from bot.app import App
from bot.models.providers import Providers
from bot.terminal import Terminal
from memory.store.tables import outbox
from memory.store.tables.subjects.schedule import schedule
from tests.support.gemini import call
from tests.support.schedule import ODD_ZONES, STEPS, clock_changes, still_to_come
from tests.support.world import OWNER
from tools.schedule import jobs, ringing, scheduler
from tools.schedule.kinds import Kind


def times_around(near, step, zone):
    """Nine wall-clock times around `near`, worked out with no rule. Two that fall on one instant are one ring."""
    return sorted({(near + step * n).replace(tzinfo=zone).timestamp() for n in range(-4, 5)})


async def test_the_scheduler_rings_each_occurrence_once_in_every_zone(world, db, monkeypatch):
    chance = random.Random(5)
    wanted = {}
    rung = {}
    async with db.transaction() as tx:
        for name in [*ODD_ZONES, "Europe/Berlin", "America/New_York"]:
            zone = ZoneInfo(name)
            for change in clock_changes(zone):
                rule = chance.choice(["FREQ=DAILY", "FREQ=DAILY", "FREQ=WEEKLY", "FREQ=HOURLY;INTERVAL=2"])
                near = change + timedelta(minutes=chance.choice([-60, -30, 0, 15]))
                data = {"rule": f"{rule};COUNT=9", "start": (near - 4 * STEPS[rule]).isoformat(), "zone": name}
                times = times_around(near, STEPS[rule], zone)
                values = {"scope": 1, "author": 1, "topic": 0, "kind": "reminder", "text": "Tea"}
                row = await tx.insert(schedule, **values, due=times[0], data=data)
                wanted[row.id] = times

    async def ring(firing):
        rung.setdefault(firing.entry.id, []).append(now)
        await ringing.ring_reminder(firing)

    monkeypatch.setattr(jobs, "REMINDER_KIND", replace(jobs.REMINDER_KIND, run=ring))
    monkeypatch.setattr(scheduler, "time", SimpleNamespace(time=lambda: now))
    runtime = App(world.settings, db, Providers(world.settings), Terminal(), terminal=False).runtime
    sent = 0
    while now := await db.value(select(func.min(schedule.c.due)).where(schedule.c.kind == "reminder")):
        await scheduler.Scheduler(runtime).ring_due(now)  # A new one each time, as after a restart.
        sent += await db.execute(outbox.delete())
    assert rung == wanted
    assert sent == sum(map(len, wanted.values()))


async def test_a_row_that_fails_to_ring_holds_up_no_other(world, monkeypatch):
    tries = []

    async def fail(firing):
        tries.append(firing.entry.id)
        raise KeyError

    monkeypatch.setattr(jobs, "BROKEN_KIND", Kind("broken", run=fail, listed=False), raising=False)
    await world.start()
    me = world.person()
    async with world.db.transaction() as tx:
        for due, kind, text in (1, "reminder", "Before"), (2, "broken", "Never"), (3, "reminder", "After"):
            await tx.insert(schedule, scope=OWNER, author=OWNER, topic=0, kind=kind, text=text, due=due)
    await me.hears("After")
    assert (await me.answer()).count("Before") == 1
    assert len(tries) == 1
    assert await still_to_come(me) == []
    assert "error" in await me.use(call("cancel", id=tries[0]))


async def test_a_row_with_damaged_data_holds_up_no_other(world, me):
    values = {"scope": OWNER, "author": OWNER, "topic": 0, "kind": "reminder"}
    async with world.db.transaction() as tx:
        await tx.insert(schedule, **values, text="Never", due=1, data={"rule": "FREQ=DAILY"})
        await tx.insert(schedule, **values, text="After", due=2)
    await me.hears("After")
    assert "Never" not in await me.answer()
