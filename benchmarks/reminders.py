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
from tools.schedule.entry import EntryData, Repeat

STORED = 100_000
SPREAD = 300
BURST = 1000
IDLE_SECONDS = 30
ZONE = "Europe/Berlin"


async def store_reminders(world, name, dues):
    def row(number, due):
        start = f"{datetime.fromtimestamp(due, ZoneInfo(ZONE)):%Y-%m-%dT%H:%M:%S}"
        repeat = Repeat("FREQ=DAILY", start, ZONE) if number % 2 else None
        user = 1 + number % 5000
        fields = {"scope": user, "author": user, "topic": 0, "kind": "reminder", "text": f"{name} {due}"}
        return fields | {"due": due, "data": EntryData(repeat).to_json()}

    await world.db.execute(insert(schedule), [row(number, due) for number, due in enumerate(dues)])


def rung(world, name):
    return [message for message in world.telegram.shown if message.text.startswith(f"⏰ {name}")]


def percentiles(seconds):
    ordered = sorted(seconds)

    def ms_at(share):
        return 1000 * ordered[round(share * (len(ordered) - 1))]

    return f"median {ms_at(0.5):.0f} ms, p99 {ms_at(0.99):.0f} ms, slowest {ms_at(1):.0f} ms"


def cpu_seconds(process):
    times = process.cpu_times()
    return times.user + times.system


async def measure_idle(worker):
    await asyncio.sleep(7)  # The start's own jobs are over by then.
    process = psutil.Process(worker.pid)
    before = cpu_seconds(process)
    await asyncio.sleep(IDLE_SECONDS)
    used = cpu_seconds(process) - before
    print(f"idle: {100 * used / IDLE_SECONDS:.2f}% of a core")


async def measure_punctuality(world, chance):
    await store_reminders(world, "spread", [time.time() + 2 + chance.uniform(0, SPREAD / 10) for _ in range(SPREAD)])
    await asyncio.sleep(2 + SPREAD / 10)
    await until(lambda: len(rung(world, "spread")) == SPREAD)
    lateness = [message.at - float(message.text.split()[2]) for message in rung(world, "spread")]
    print(f"{SPREAD} rings, about ten a second: {percentiles(lateness)}")


async def measure_burst(world):
    me = world.person()
    waits = []
    due = time.time() + 2
    world.gemini.otherwise = "Here."
    await store_reminders(world, "burst", [due] * BURST)
    await asyncio.sleep(due - time.time())
    while len(rung(world, "burst")) < BURST:
        assert time.time() < due + 300, "some reminders never arrived"
        asked = time.time()
        me.post("Are you there?")
        answer = await me.hears("Here.")
        waits.append(answer.at - asked)
        await asyncio.sleep(0.5)
    await world.settled()
    sent = sorted(message.at for message in world.telegram.shown if message.at >= due)
    busiest = max(bisect_left(sent, at + 1) - place for place, at in enumerate(sent))
    rings = rung(world, "burst")
    print(
        f"{BURST} due at once: {len(rings)} rings in {len({ring.chat for ring in rings})} chats, "
        f"the last after {rings[-1].at - due:.1f} s, at most {busiest} messages in a second"
    )
    print(f"{len(waits)} answers meanwhile: {percentiles(waits)}")


async def main(folder):
    world = World(Path(folder))
    chance = random.Random(1)
    try:
        Path(folder, "data").mkdir()
        await migrate(world.db)
        await store_reminders(world, "later", [time.time() + chance.uniform(3600, 3e7) for _ in range(STORED)])
        await measure_idle(await world.spawn_worker(ACCESS="open"))
        await measure_punctuality(world, chance)
        await measure_burst(world)
    finally:
        await world.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)  # Away from the developer's .env.
        asyncio.run(main(scratch))
