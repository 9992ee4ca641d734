"""Syncing and changing a connected calendar: python -m benchmarks.accounts [EVENTS] [google|caldav]

A real worker process on SQLite, against the tests' Google and a real Radicale. A tenth of the events repeat. The time
that the server itself spends on the requests is taken off.
"""

import asyncio
import random
import re
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from tests.support.calendar import create, event, ics
from tests.support.google_calendar import ZONE, GoogleCalendar, timed
from tests.support.radicale import PASSWORDS, running_radicale
from tests.support.world import World

from .stalls import StallLog

CALENDAR = "owner@example.org"
RULE = "RRULE:FREQ=WEEKLY;COUNT=20"


class ServerClock:
    """Adds up the time spent in a server's handler."""

    def __init__(self):
        self.seconds = 0
        self.requests = 0

    def around(self, handler):
        def timed_handler(*arguments):
            began = time.perf_counter()
            try:
                return handler(*arguments)
            finally:
                self.seconds += time.perf_counter() - began
                self.requests += 1

        return timed_handler


def sample(count):
    dice = random.Random(1)
    for number in range(count):
        start = datetime(2021, 1, 1, dice.randrange(8, 20)) + timedelta(days=dice.randrange(3800))
        notes = " ".join(f"word{dice.randrange(999)}" for _ in range(dice.choice((0, 0, 10, 60))))
        yield f"Event {number}", start, notes, number % 10 == 0


async def measure(name, work, clock, stalls):
    stalls.clear()
    clock.seconds = 0
    clock.requests = 0
    began = time.perf_counter()
    await work
    own = time.perf_counter() - began - clock.seconds
    server = f"{clock.requests} requests and {clock.seconds:.2f} s at the server"
    print(f"{name}: {own:.2f} s, beside {server}; longest stall {stalls.longest() * 1000:.0f} ms")


async def measure_all(world, connecting, clock, stalls):
    me = world.person()
    await measure("first sync", connecting, clock, stalls)
    assert "Up to date" in me.text, me.text
    await measure("no change", me.say("/calendar refresh"), clock, stalls)
    await create(me, "First", "2031-03-04T09:00")
    await measure("a new event", create(me, "Lunch", "2031-03-04T13:00"), clock, stalls)
    await measure("its Undo", me.tap("Undo"), clock, stalls)
    await measure("/calendar", me.say("/calendar"), clock, stalls)


async def with_google(world, count, stalls):
    google = GoogleCalendar(world.server)
    google.page_size = 2500
    google.roles[CALENDAR] = "writer"
    clock = ServerClock()
    pattern, route = world.server.routes.popitem()
    world.server.routes[pattern] = clock.around(route)
    await world.spawn_worker(GOOGLE_SERVICE_ACCOUNT=google.key)
    me = world.person()
    await me.say(f"/connect google {CALENDAR}")
    (code,) = re.findall(r"\d{6}", str(google.shown(CALENDAR)))
    for title, start, notes, repeats in sample(count):
        recurrence = {"recurrence": [RULE]} if repeats else {}
        google.add(CALENDAR, summary=title, description=notes, **timed(start.isoformat()), **recurrence)
    await measure_all(world, me.say(f"/connect {code}"), clock, stalls)


@contextmanager
def filled_radicale(world, count):
    """A Radicale with a calendar of so many events, and the command that connects it."""
    with running_radicale(world.folder / "radicale") as radicale:
        folder = world.folder / "radicale/store/collection-root/owner/home"
        for number, (title, start, notes, repeats) in enumerate(sample(count)):
            lines = ["DURATION:PT1H", "DTSTAMP:20200101T000000Z", f"DESCRIPTION:{notes}", *[RULE] * repeats]
            content = ics(event(f"e{number}", f";TZID={ZONE}:{start:%Y%m%dT%H%M%S}", *lines, title=title))
            (folder / f"e{number}.ics").write_bytes(content)
        radicale.send("GET", "/owner/home/")  # It fills its cache.
        yield radicale, f"/connect caldav {radicale.url}/owner/home/ owner {PASSWORDS['owner']}"


async def with_caldav(world, count, stalls):
    with filled_radicale(world, count) as (radicale, command):
        clock = ServerClock()
        radicale.httpd.set_app(clock.around(radicale.httpd.get_app()))
        await world.spawn_worker()
        await measure_all(world, world.person().say(command), clock, stalls)


async def main(count, kinds):
    for kind in kinds:
        with tempfile.TemporaryDirectory() as folder:
            world = World(Path(folder))
            print(f"{kind}, {count} events")
            try:
                await {"google": with_google, "caldav": with_caldav}[kind](world, count, StallLog(world))
            finally:
                await world.close()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 10_000, sys.argv[2:] or ["google", "caldav"]))
