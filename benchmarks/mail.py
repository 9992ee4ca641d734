"""How long searching and reading mail take against a Dovecot on loopback, and the longest stall of the event loop.

From the project's root: python -m benchmarks.mail
"""

import asyncio
import random
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.dovecot import PASSWORD, Dovecot, letter
from tests.support.gemini import call
from tests.support.world import World

from .stalls import StallLog

SIZES = (50, 5000)
RUNS = 5
WORDS = ("school", "bus", "lunch", "term", "trip", "fee", "form", "club", "choir", "match", "coat", "book")


def ordinary_letters(count):
    chance = random.Random(1)
    for number in range(count):
        lines = [" ".join(chance.choices(WORDS, k=10)) for _line in range(100)]
        yield letter(f"Letter {number}", "\n".join(lines))


async def measure(label, stalls, action, runs=RUNS):
    stalls.clear()
    seconds = []
    for _run in range(runs):
        began = time.perf_counter()
        response = await action()
        seconds.append(time.perf_counter() - began)
        assert "error" not in response, response
    print(f"  {label:28} {1000 * statistics.median(seconds):5.0f} ms, stall {1000 * stalls.longest():.0f} ms")
    return response


async def measure_mailbox(world, dovecot):
    stalls = StallLog(world)
    await world.spawn_worker(WATCH_INTERVAL_SECONDS="1")
    me = world.person()

    async def use(label, tool, runs=RUNS, **arguments):
        response = await measure(label, stalls, lambda: me.use(call(tool, **arguments)), runs)
        return response["output"]

    await me.use(call("calculate", expression="1"))
    await use("a turn with no mail", "calculate", expression="1")
    line = f"/connect mail imaps://127.0.0.1:{dovecot.tls_port} ann {PASSWORD}"
    await measure("/connect", stalls, lambda: me.say(line), runs=1)
    await use("the latest", "search_mail")
    await use("a word in every message", "search_mail", query="choir")
    found = await use("a word in the oldest alone", "search_mail", query="plimsolls")
    await use("reading one", "read_mail", id=found["messages"][0]["id"])
    await use("setting a watch", "watch_mail", runs=1, query="scan")
    scan = b"%PDF-1.4" + random.Random(1).randbytes(19_000_000)
    large = letter("Scan", attachments=[("scan.pdf", "application/pdf", scan)])
    await asyncio.to_thread(dovecot.deliver, large)
    await me.hears("Scan")
    found = await use("finding one of 26 MB", "search_mail", query="subject:scan")
    await use("reading it", "read_mail", id=found["messages"][0]["id"])
    await use("storing its attachment", "read_mail", runs=1, id=found["messages"][0]["id"], attachment="scan.pdf")


async def main():
    for size in SIZES:
        print(f"{size} messages")
        with tempfile.TemporaryDirectory() as folder, Dovecot() as dovecot:
            dovecot.deliver(letter("Sports day", "Bring plimsolls."), *ordinary_letters(size - 1))
            world = World(Path(folder))
            try:
                await measure_mailbox(world, dovecot)
            finally:
                await world.close()


if __name__ == "__main__":
    asyncio.run(main())
