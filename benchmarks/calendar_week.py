"""How long a week of a 10,000-event calendar takes to list: python -m benchmarks.calendar_week

The calendar spans five years, up to a year from now. One event in twenty repeats: 200 birthdays, and 300 meetings,
of which a fifth never end. Every meeting has skipped and moved occurrences.
"""

import asyncio
import random
import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

from sqlalchemy import URL, select

from bot.cli.memory_tuning import tune_memory
from memory.store.database import Database
from memory.store.migrate import migrate
from memory.store.tables import receipts
from tests.support.calendar import event, ics
from tools.calendar.files import import_calendar
from tools.calendar.queries import list_calendar_events
from tools.kit.changes import undo
from tools.kit.context import Context, User
from tools.kit.messages import Chat

EVENTS, BIRTHDAYS, MEETINGS, WEEKS = 10_000, 200, 300, 40
NOW = datetime.now(UTC)
DETAILS = ("DURATION:PT45M", "LOCATION:Room 4", "DESCRIPTION:" + "Agenda and dial-in. " * 3, "STATUS:CONFIRMED")


def local(moment):
    return f";TZID=Europe/Berlin:{moment:%Y%m%dT%H%M%S}"


def sample():
    chance = random.Random(1)
    for number in range(EVENTS):
        start = NOW.replace(hour=chance.randrange(7, 20), minute=0, second=0) + timedelta(chance.randrange(-1460, 365))
        if number < BIRTHDAYS:
            yield event(number, f";VALUE=DATE:{1980 + number % 10 * 4}{start:%m%d}", "RRULE:FREQ=YEARLY")
        elif number < BIRTHDAYS + MEETINGS:
            until = f";UNTIL={start + timedelta(weeks=26):%Y%m%dT%H%M%SZ}" if number % 5 else ""
            skipped, *moved = (start + timedelta(weeks=weeks) for weeks in (2, 5, 9))
            yield event(number, local(start), f"RRULE:FREQ=WEEKLY{until}", f"EXDATE{local(skipped)}", *DETAILS)
            for slot in moved:
                yield event(number, local(slot + timedelta(hours=1)), f"RECURRENCE-ID{local(slot)}", *DETAILS)
        else:
            yield event(number, local(start), *DETAILS)


async def timed(work):
    """Its result, its milliseconds, and the longest that it held up the event loop."""
    task, began, stall = asyncio.create_task(work), time.perf_counter(), 0
    while not task.done():
        before = time.perf_counter()
        await asyncio.wait([task], timeout=0.002)
        stall = max(stall, time.perf_counter() - before)
    return task.result(), (time.perf_counter() - began) * 1000, stall * 1000


async def main(folder):
    db = Database(URL.create("sqlite+aiosqlite", database=str(Path(folder, "calendar.db"))), is_worker=True)
    await migrate(db)
    tune_memory()  # As the worker does.
    services = SimpleNamespace(db=db, settings=SimpleNamespace(caldav_url=None))
    ctx = Context(services, User(1, zone=ZoneInfo("Europe/Berlin")), Chat(1), NOW, 1, "import")
    _output, took, stall = await timed(import_calendar(ctx, ics(*sample())))
    print(f"import: {took:.0f} ms, longest stall {stall:.0f} ms")
    days = [NOW.date() + timedelta(weeks=week) for week in range(WEEKS + 1)]
    first, *rest = [await timed(list_calendar_events(ctx, str(day), str(day + timedelta(7)))) for day in days]
    results, times, stalls = zip(*rest, strict=True)
    print(f"first week, which loads the libraries: {first[1]:.0f} ms, longest stall {first[2]:.0f} ms")
    print(
        f"a week ({statistics.median(len(result['events']) for result in results):.0f} events): "
        f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms, longest stall {max(stalls):.0f} ms"
    )
    ctx.key = "undo"
    _output, took, stall = await timed(undo(ctx, await db.value(select(receipts.c.id))))
    print(f"undo of the import: {took:.0f} ms, longest stall {stall:.0f} ms")
    await db.aclose()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(scratch))
