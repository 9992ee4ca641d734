"""What the tests of the schedule, its kinds and its repeats share."""

import time
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import pairwise
from zoneinfo import ZoneInfo

from sqlalchemy import select, update

from memory.store.tables.subjects.schedule import schedule

from .gemini import call
from .world import until

BERLIN = ZoneInfo("Europe/Berlin")
MAY = "2031-05-01T09:00"
# Clocks that change at midnight, by half an hour, by two hours, in the south, and for Ramadan.
ODD_ZONES = ["America/Havana", "America/Santiago", "Australia/Lord_Howe", "Antarctica/Troll", "Africa/Casablanca"]
STEPS = {
    "FREQ=HOURLY;INTERVAL=2": timedelta(hours=2),
    "FREQ=HOURLY;INTERVAL=8": timedelta(hours=8),
    "FREQ=DAILY": timedelta(days=1),
    "FREQ=WEEKLY": timedelta(weeks=1),
}


async def listed(person):
    response = await person.use(call("list_reminders"))
    return response["output"]["reminders"]


async def still_to_come(person):
    return [entry for entry in await listed(person) if entry.get("kind") != "open"]


async def make_due(world, ago=0):
    await world.db.execute(update(schedule).where(schedule.c.kind != "watch").values(due=time.time() - ago))


@cache
def clock_changes(zone):
    """The hour after each change of the clocks in 2031, or else any hour, as the wall clock shows it."""
    hours = [(datetime(2031, 1, 1, tzinfo=UTC) + timedelta(hours=n)).astimezone(zone) for n in range(365 * 24)]
    found = [hour for before, hour in pairwise(hours) if before.utcoffset() != hour.utcoffset()]
    return [hour.replace(tzinfo=None, fold=0) for hour in found or hours[:1]]


async def fall_due(world, *kinds):
    """Make the entries of these kinds due, and wait until the bot has dealt with them."""
    now = time.time()
    await world.db.execute(update(schedule).where(schedule.c.kind.in_(kinds)).values(due=now))

    async def have_moved_on():
        return not await world.db.row(select(schedule.c.id).where(schedule.c.due == now))

    await until(have_moved_on)
    await world.settled()
