"""What being in groups adds to a private turn: python -m benchmarks.household

A real worker process on SQLite, against the tests' stand-ins. Two users have 1,000 embedded memories each, and one is
also in three groups of four members that have as many. They take turns, so that both meet the same machine. Telegram
takes 250 ms to say who is a member, and the run lasts for over a minute, so that its answers have to be renewed.
"""

import asyncio
import random
import statistics
import tempfile
import time
from pathlib import Path

import psutil
from sqlalchemy import func, insert, select

from memory.store.migrate import migrate
from memory.store.tables import memories
from tests.support.world import GROUP, World, until

MEMORIES = 1000
FACTS = 10
ROUNDS = 15
TURNS_A_ROUND = 10
MEMBERSHIP_SECONDS = 0.25
LONER = 1
MEMBERS = (2, 3, 4, 5)
GROUPS = (GROUP, GROUP - 1, GROUP - 2)
dice = random.Random(1)


def sentence(words=12):
    return " ".join(f"w{dice.randrange(3000)}ord" for _ in range(words))


async def store_memories(world, scope, author):
    kinds = ["fact"] * FACTS + ["said"] * (MEMORIES - FACTS)
    rows = [{"kind": kind, "text": sentence(6 if kind == "fact" else 12), "at": time.time() - 86400} for kind in kinds]
    await world.db.execute(insert(memories).values(scope=scope, author=author), rows)


def slow_membership(method, _params):
    if method == "getChatMember":
        time.sleep(MEMBERSHIP_SECONDS)


async def timed_turn(person):
    began = time.time()
    person.post(f"What was that about {sentence(3)}?")
    answer = await person.hears("All right.")
    return answer.at - began


async def main(world):
    await migrate(world.db)
    for user in (LONER, MEMBERS[0]):
        await store_memories(world, user, user)
    for group in GROUPS:
        world.telegram.titles[group] = f"Group {-group % 10}"
        await store_memories(world, group, MEMBERS[1])
    world.gemini.otherwise = "All right."
    world.telegram.interfere = slow_membership
    allowed = ",".join(map(str, (LONER, *MEMBERS)))
    worker = await world.spawn_worker(
        ALLOWED_USER_IDS=allowed,
        DAILY_EMBEDDING_QUOTA="1000000",
        DAILY_REQUEST_QUOTA="100000",
        DAILY_MESSAGE_LIMIT="10000",
    )
    for group in GROUPS:
        for user in MEMBERS:
            await world.person(user, group).say("/help")

    async def all_embedded():
        return not await world.db.value(select(func.count()).where(memories.c.embedder.is_(None)))

    await until(all_embedded, 300)
    people = {"in no group": world.person(LONER), "in three groups": world.person(MEMBERS[0])}
    waits = {name: [] for name in people}
    cpu = dict.fromkeys(people, 0)
    sent = {name: [] for name in people}
    process = psutil.Process(worker.pid)
    for person in people.values():
        await timed_turn(person)
    for _ in range(ROUNDS):
        for name, person in people.items():
            before = sum(process.cpu_times()[:2])
            for _ in range(TURNS_A_ROUND):
                waits[name].append(await timed_turn(person))
                sent[name].append(len(world.gemini.asked[-1].text))
                await asyncio.sleep(0.2)
            cpu[name] += sum(process.cpu_times()[:2]) - before
    for name, seconds in waits.items():
        held_up = sum(wait > MEMBERSHIP_SECONDS for wait in seconds)
        print(
            f"{name}: median wait {1000 * statistics.median(seconds):.1f} ms, "
            f"CPU {1000 * cpu[name] / len(seconds):.1f} ms, {statistics.mean(sent[name]) / 1000:.1f} kB to the model, "
            f"{held_up} of {len(seconds)} turns as slow as a membership check"
        )


async def run():
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        try:
            await main(world)
        finally:
            await world.close()


if __name__ == "__main__":
    asyncio.run(run())
