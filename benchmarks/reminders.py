"""How punctually reminders ring, and what waiting for them costs: python -m benchmarks.reminders

A real worker process with 100,000 stored reminders, on SQLite, against the tests' stand-in for Telegram.
Half of all reminders repeat. Lateness runs from the due time to the arrival at the stand-in.
"""

import asyncio
import os
import random
import tempfile
import time
from bisect import bisect_left
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import psutil
from sqlalchemy import insert

from memory.store.migrate import migrate
from memory.store.tables.subjects.schedule import schedule
from tests.support.world import World, until

STORED, SPREAD, BURST, IDLE_SECONDS = 100_000, 300, 1000, 30
ZONE = "Europe/Berlin"


async def store(world, name, dues):
    def row(number, due):
        start = f"{datetime.fromtimestamp(due, ZoneInfo(ZONE)):%Y-%m-%dT%H:%M:%S}"
        data = {"rule": "FREQ=DAILY", "start": start, "zone": ZONE} if number % 2 else {}
        user = 1 + number % 5000
        fields = {"scope": user, "author": user, "topic": 0, "kind": "reminder", "text": f"{name} {due}"}
        return fields | {"due": due, "data": data}

    await world.db.execute(insert(schedule), [row(number, due) for number, due in enumerate(dues)])


def rung(world, name):
    return [message for message in world.telegram.shown if message.text.startswith(f"⏰ {name}")]


def spread(seconds):
    ordered = sorted(seconds)
    median, p99, slowest = (1000 * ordered[round(share * (len(ordered) - 1))] for share in (0.5, 0.99, 1))
    return f"median {median:.0f} ms, p99 {p99:.0f} ms, slowest {slowest:.0f} ms"


async def idle(worker):
    await asyncio.sleep(7)  # The start's own jobs are over by then.
    process = psutil.Process(worker.pid)
    before = sum(process.cpu_times()[:2])
    await asyncio.sleep(IDLE_SECONDS)
    print(f"idle: {100 * (sum(process.cpu_times()[:2]) - before) / IDLE_SECONDS:.2f}% of a core")


async def punctuality(world, chance):
    await store(world, "spread", [time.time() + 2 + chance.uniform(0, SPREAD / 10) for _ in range(SPREAD)])
    await asyncio.sleep(2 + SPREAD / 10)
    await until(lambda: len(rung(world, "spread")) == SPREAD)
    lateness = [message.at - float(message.text.split()[2]) for message in rung(world, "spread")]
    print(f"{SPREAD} rings, about ten a second: {spread(lateness)}")


async def burst(world):
    me, waits, due = world.person(), [], time.time() + 2
    world.gemini.otherwise = "Here."
    await store(world, "burst", [due] * BURST)
    await asyncio.sleep(due - time.time())
    while len(rung(world, "burst")) < BURST:
        assert time.time() < due + 300, "some reminders never arrived"
        asked = time.time()
        me.post("Are you there?")
        waits.append((await me.hears("Here.")).at - asked)
        await asyncio.sleep(0.5)
    await world.settled()
    sent = sorted(message.at for message in world.telegram.shown if message.at >= due)
    busiest = max(bisect_left(sent, at + 1) - place for place, at in enumerate(sent))
    rings = rung(world, "burst")
    print(
        f"{BURST} due at once: {len(rings)} rings in {len({ring.chat for ring in rings})} chats, "
        f"the last after {rings[-1].at - due:.1f} s, at most {busiest} messages in a second"
    )
    print(f"{len(waits)} answers meanwhile: {spread(waits)}")


async def main(folder):
    world, chance = World(Path(folder)), random.Random(1)
    try:
        Path(folder, "data").mkdir()
        await migrate(world.db)
        await store(world, "later", [time.time() + chance.uniform(3600, 3e7) for _ in range(STORED)])
        await idle(await world.spawn_worker(ACCESS="open"))
        await punctuality(world, chance)
        await burst(world)
    finally:
        await world.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)  # Away from the developer's .env.
        asyncio.run(main(scratch))
