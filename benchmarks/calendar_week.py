"""How long a week of a 10,000-event calendar takes to list: python -m benchmarks.calendar_week

The calendar spans five years, up to a year from now. One event in twenty repeats: 200 birthdays, and 300 meetings,
of which a fifth never end. Every meeting has skipped and moved occurrences.
"""

import asyncio
import os
import random
import statistics
import tempfile
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import URL, select

from bot.cli.memory_tuning import tune_memory
from memory.store.database import Database
from memory.store.migrate import migrate
from memory.store.tables import receipts
from tests.support.calendar import event, ics
from tools.calendar.files import import_calendar
from tools.calendar.settings import CalendarSettings
from tools.calendar.tools import list_calendar_events
from tools.kit.context import Context, User
from tools.kit.messages import Chat
from tools.kit.registry import Registry
from tools.kit.undo import undo

EVENTS = 10_000
BIRTHDAYS = 200
MEETINGS = 300
WEEKS = 40
NOW = datetime.now(UTC)
DETAILS = ("DURATION:PT45M", "LOCATION:Room 4", "DESCRIPTION:" + "Agenda and dial-in. " * 3, "STATUS:CONFIRMED")


class Timing(NamedTuple):
    """What some work returned, and what it cost in milliseconds."""

    result: object
    wall: float
    cpu: float  # with that of its child processes
    stall: float  # the longest that it held up the event loop

    def __str__(self):
        return f"{self.wall:.0f} ms, {self.cpu:.0f} ms of CPU, longest stall {self.stall:.0f} ms"


def in_berlin(moment):
    return f";TZID=Europe/Berlin:{moment:%Y%m%dT%H%M%S}"


def meeting(number, start):
    """The VEVENTs of a weekly meeting."""
    rule = "RRULE:FREQ=WEEKLY"
    if number % 5:
        rule += f";UNTIL={start + timedelta(weeks=26):%Y%m%dT%H%M%SZ}"
    skipped = start + timedelta(weeks=2)
    yield event(number, in_berlin(start), rule, f"EXDATE{in_berlin(skipped)}", *DETAILS)
    for weeks in (5, 9):
        slot = start + timedelta(weeks=weeks)
        yield event(number, in_berlin(slot + timedelta(hours=1)), f"RECURRENCE-ID{in_berlin(slot)}", *DETAILS)


def sample():
    chance = random.Random(1)
    for number in range(EVENTS):
        today = NOW.replace(hour=chance.randrange(7, 20), minute=0, second=0)
        start = today + timedelta(days=chance.randrange(-1460, 365))
        if number < BIRTHDAYS:
            leap_year = 1980 + number % 10 * 4
            yield event(number, f";VALUE=DATE:{leap_year}{start:%m%d}", "RRULE:FREQ=YEARLY")
        elif number < BIRTHDAYS + MEETINGS:
            yield from meeting(number, start)
        else:
            yield event(number, in_berlin(start), *DETAILS)


def cpu_seconds():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


async def timed(work):
    task = asyncio.create_task(work)
    began = time.perf_counter()
    cpu_before = cpu_seconds()
    stall = 0
    while not task.done():
        before = time.perf_counter()
        await asyncio.wait([task], timeout=0.002)
        stall = max(stall, time.perf_counter() - before)
    wall = time.perf_counter() - began
    cpu = cpu_seconds() - cpu_before
    return Timing(task.result(), wall * 1000, cpu * 1000, stall * 1000)


async def list_week(ctx, number):
    first_day = NOW.date() + timedelta(weeks=number)
    listing = await list_calendar_events(ctx, str(first_day), str(first_day + timedelta(weeks=1)))
    return listing.output["events"]


async def main(folder):
    db = Database(URL.create("sqlite+aiosqlite", database=str(Path(folder, "calendar.db"))), is_worker=True)
    await migrate(db)
    tune_memory()  # As the worker does.
    services = SimpleNamespace(db=db, settings=CalendarSettings(caldav_url=None), registry=Registry())
    ctx = Context(services, User(1, zone=ZoneInfo("Europe/Berlin")), Chat(1), NOW, 1, "import")
    print(f"import: {await timed(import_calendar(ctx, ics(*sample())))}")
    print(f"first week, which loads the libraries: {await timed(list_week(ctx, 0))}")
    weeks = [await timed(list_week(ctx, number)) for number in range(1, WEEKS + 1)]
    print(
        f"a week ({statistics.median(len(week.result) for week in weeks):.0f} events): "
        f"median {statistics.median(week.wall for week in weeks):.0f} ms, "
        f"{statistics.median(week.cpu for week in weeks):.0f} ms of CPU, "
        f"slowest {max(week.wall for week in weeks):.0f} ms, "
        f"longest stall {max(week.stall for week in weeks):.0f} ms"
    )
    receipt_id = await db.value(select(receipts.c.id))
    print(f"undo of the import: {await timed(undo(replace(ctx, key='undo'), receipt_id))}")
    await db.aclose()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(scratch))
