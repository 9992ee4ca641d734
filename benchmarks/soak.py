"""Kills at random moments under load, with every service misbehaving, then takeovers, and a long run for memory.

    python -m benchmarks.soak [--postgres URL --restart 'COMMAND THAT RESTARTS IT'] [--kills 100] [--turns 40000]
    python -m benchmarks.soak --memories 1000 --turns 20000

Each kill has 10 messages to itself, of which four come as two bursts of two. Each message makes one reminder.
One in five of those falls due during the run, and half of these ask again each minute.
"""

import argparse
import asyncio
import json
import random
import re
import shlex
import subprocess
import tempfile
import time
from collections import Counter
from itertools import chain
from pathlib import Path

from sqlalchemy import delete, insert, select

from memory.embedders import GeminiEmbedder
from memory.episodes import episode_rows
from memory.store.migrate import migrate
from memory.store.tables import memories, turns
from memory.store.tables.subjects.schedule import schedule
from tests.support.gemini import Reply, call, calls, failure
from tests.support.telegram import refusal
from tests.support.world import World, until

from .tree_memory import own_megabytes

USERS = 100
TURNS_A_REPORT = 2000
FIRST_USER = 7_000_000_000
ASKS_AGAIN = "🔔"  # Only a ring that asks again has it.
# Or the rate of turns would be that at which Telegram lets a bot send.
UNPACED_PLUGIN = """
from bot.delivery import rate_limiter

rate_limiter.WINDOW_SECONDS = 0
"""
dice = random.Random(1)


def unreliable_model(asked):
    if dice.random() < 0.03:
        return failure(503, "The model is overloaded.")
    jobs = [int(job) for job in re.findall(r"^job (\d+)$", asked.words, re.M)]
    if not jobs:
        return '{"facts": []}'
    reply = calls(*map(reminder_for, jobs))
    if asked.results:
        reply = Reply("\n".join(f"Booked #{job}#" for job in jobs))
    reply.wait = dice.uniform(0, 0.4)
    return reply


def reminder_for(job):
    when = "in 8 seconds" if job % 5 == 0 else "2040-05-01T09:00"
    return call("create_reminder", task=f"do #{job}#", when=when, nag_minutes=1 if nags(job) else 0)


def nags(job):
    return job % 10 == 0


def sender_of(job):
    """The sender of the message before, for two messages in ten."""
    follows_another = job % 10 in (3, 6)
    return FIRST_USER + (job - follows_another) % USERS


def unreliable_telegram(method, params):
    if method not in ("sendMessage", "getUpdates"):
        return
    roll = dice.random()
    if roll < 0.02:
        raise refusal(429, "Too Many Requests", retry_after=1)
    if roll < 0.04:
        raise refusal(502, "Bad Gateway")


def reliable_telegram(method, params):
    """Refuse nothing."""


def count_numbers(pattern, texts):
    return Counter(int(number) for text in texts for number in re.findall(pattern, text))


async def kill_under_load(world, count, restart):
    world.gemini.otherwise = unreliable_model
    world.telegram.interfere = unreliable_telegram
    worker = await world.spawn_worker()
    for round_ in range(count):
        for job in range(10 * round_, 10 * round_ + 10):
            world.person(sender_of(job)).post(f"job {job}")
            await asyncio.sleep(dice.uniform(0, 0.06))
        if restart and round_ % 25 == 12:
            await asyncio.to_thread(subprocess.run, shlex.split(restart), check=True, capture_output=True)
            polls = world.telegram.polls
            await until(lambda polls=polls: world.telegram.polls > polls, 60)  # It comes back without a kill.
        await asyncio.sleep(dice.uniform(0, 1.2))
        worker.kill()
        worker.wait()
        worker = await world.spawn_worker()
    await asyncio.sleep(20)
    await world.settled()
    await until(lambda: have_all_asked_again(world), 120)
    await world.settled()
    await report(world, set(range(10 * count)))
    await report_nagging(world, set(filter(nags, range(10 * count))))
    await world.db.execute(delete(schedule))  # Nothing is to ring in the later parts.
    return worker


def sent_texts(world):
    """Every message that arrived, including those that were deleted since."""
    return [params["text"] for params in world.telegram.called("sendMessage")]


async def nags_by_job(world):
    """How often each open ring has asked again, as the bot has recorded it."""
    rows = await world.db.rows(select(*schedule.c["text", "data"]).where(schedule.c.kind == "open"))
    return {int(row.text.split("#")[1]): row.data["ring"]["nags"] for row in rows if row.data.get("nag")}


async def have_all_asked_again(world):
    await asyncio.sleep(1)
    return all((await nags_by_job(world)).values())


async def report_nagging(world, jobs):
    recorded = Counter(await nags_by_job(world))
    await world.settled()
    arrived = count_numbers(r"^⏰ do #(\d+)#", [text for text in sent_texts(world) if ASKS_AGAIN in text])
    recorded_by_now = Counter(await nags_by_job(world))  # They go on ringing meanwhile.
    in_chat = count_numbers(r"^⏰ do #(\d+)#", [message.text for message in world.telegram.shown])
    print(f"never asked again    {len(jobs - set(arrived))} of {len(jobs)}")
    print(f"nags lost            {(recorded - arrived).total()} of {recorded.total()}")
    print(f"nags sent twice      {(arrived - recorded_by_now).total()}")
    print(f"old rings left over  {sum(in_chat[job] - 1 for job in jobs)}", flush=True)


async def report(world, jobs):
    texts = sent_texts(world)
    answers = count_numbers(r"Booked #(\d+)#", texts)
    rings = count_numbers(r"^⏰ do #(\d+)#", [text for text in texts if ASKS_AGAIN not in text])
    joined = sum(text.count("Booked") > 1 for text in set(texts))
    # Each reminder that was made is either still to come or has left a note in the history by ringing.
    coming = await world.db.rows(select(schedule.c.text).where(schedule.c.kind == "reminder"))
    rung = await world.db.rows(select(turns.c.body).where(turns.c.body.contains("A reminder rang")))
    made = count_numbers(r"#(\d+)#", [row[0] for row in [*coming, *rung]])
    twice = answers.total() - len(answers) + rings.total() - len(rings)
    due = {job for job in jobs if job % 5 == 0}
    print(f"messages unanswered  {len(jobs - set(answers))} of {len(jobs)}")
    print(f"  of them, set aside {sum('set it aside' in text for text in texts)}")
    print(f"turns that joined    {joined} of {len(jobs) // 5} bursts")
    print(f"reminders lost       {len(due - set(rings))} of {len(jobs) // 5}")
    print(f"actions done twice   {sum(times > 1 for times in made.values())} of {len(made)}")
    print(f"replies sent twice   {twice} of {len(answers) + len(rings)}", flush=True)


async def time_takeovers(world, worker, count):
    """Time each from a kill to a standby's answer to a message that is sent just after it."""
    world.telegram.interfere = reliable_telegram
    person = world.person(FIRST_USER)
    seconds = []
    for _takeover in range(count):
        standing = world.log.count("Standing by")
        standby = world.spawn("run")
        await until(lambda standing=standing: world.log.count("Standing by") > standing, 60)
        await asyncio.sleep(dice.random())
        worker.kill()
        killed = time.time()
        worker = standby
        await person.say("/stop")
        seconds.append(person.messages[0].at - killed)
    print(f"slowest of {count} takeovers: {max(seconds):.2f} s", flush=True)
    return worker


def sentence():
    return " ".join(f"word{dice.randrange(5000)}" for _word in range(15))


async def give_everyone_a_past(db, count):
    """Store a full history and so many memories for each user."""
    await migrate(db)
    for user in range(FIRST_USER, FIRST_USER + USERS):
        theirs = {"scope": user, "author": user, "at": time.time() - 86400}
        said = (json.dumps({"text": sentence(), "steps": [{"text": "All right."}]}) for _turn in range(100))
        await db.execute(insert(turns), [theirs | {"topic": 0, "body": body} for body in said])
        theirs |= {"kind": "said", "embedder": GeminiEmbedder.name}
        vectors = (dice.randbytes(GeminiEmbedder.SIZE) for _row in range(count))
        rows = (episode_rows(sentence(), **theirs, vector=vector) for vector in vectors)
        await db.execute(insert(memories), list(chain(*rows)))


async def long_run(world, worker, count):
    world.gemini.otherwise = "All right."
    world.telegram.interfere = reliable_telegram
    began = time.monotonic()
    for done in range(USERS, count + 1, USERS):
        for user in range(USERS):
            world.person(FIRST_USER + user).post(sentence())
        await world.settled()
        for record in (world.gemini.asked, world.gemini.embedded, world.server.requests, world.telegram.calls):
            record.clear()
        if done % TURNS_A_REPORT == 0:
            rate = TURNS_A_REPORT / (time.monotonic() - began)
            print(f"after {done} turns: {own_megabytes(worker.pid):.0f} MB, {rate:.0f} turns a second", flush=True)
            began = time.monotonic()


async def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--postgres", help="an empty database on this machine")
    parser.add_argument("--restart")
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--takeovers", type=int, default=10)
    parser.add_argument("--turns", type=int, default=40_000)
    parser.add_argument("--memories", type=int, help="no kills, and users who begin with so many memories each")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder), options.postgres)
        world.env |= {"ACCESS": "open", "DAILY_MESSAGE_LIMIT": "100000", "DAILY_EMBEDDING_QUOTA": "10000000"}
        try:
            if options.memories:
                await give_everyone_a_past(world.db, options.memories)
                (world.folder / "unpaced.py").write_text(UNPACED_PLUGIN)
                worker = await world.spawn_worker(PLUGINS_DIR=folder)
            else:
                worker = await kill_under_load(world, options.kills, options.restart)
                worker = await time_takeovers(world, worker, options.takeovers)
            await long_run(world, worker, options.turns)
        finally:
            await world.close()


if __name__ == "__main__":
    asyncio.run(main())
