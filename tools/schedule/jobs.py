"""What happens when something on the schedule falls due."""

import time
from contextvars import ContextVar

from sqlalchemy import delete, update

from memory.store.database import Record, Transaction
from memory.store.tables.subjects.schedule import schedule
from tools.kit.jobs import LATE_SECONDS, Origin, Runtime, job, lateness
from tools.kit.messages import Mention, Outgoing
from tools.kit.repeats import next_occurrence
from tools.kit.times import iso

from .commands import ring_buttons
from .scheduler import Scheduler
from .timetable import RANG, addressee, ring_of, start_of, without

RAN = "ran"  # A task or a briefing that is over.
KEPT_SECONDS = 14 * 86400
running_since: ContextVar[float] = ContextVar("running_since", default=0)


@job("The scheduler")
async def keep_time(runtime: Runtime) -> None:
    running_since.set(time.time())
    await Scheduler(runtime, lambda tx, row: RINGS[row.kind](runtime, tx, row)).run()


async def ring_reminder(runtime: Runtime, tx: Transaction, row: Record) -> None:
    user = await runtime.load_addressee(tx, row.author)
    calls = addressee(row)
    series = ""
    # The ring is a row of its own, so that nothing done to it touches the series.
    if await _advance(tx, row):
        series = _series_name(row)
        if await runtime.has_unsent(tx, series):
            return
        ring = await tx.insert(schedule, **ring_of(row), scope=row.scope, kind=RANG, due=time.time() + KEPT_SECONDS)
        ids = f"id {ring.id} for this ring, id {row.id} for its series"
    else:
        await _retire(tx, row, RANG)
        ring, ids = row, f"id {row.id}"
    message = Outgoing(f"⏰ {row.text}", [ring_buttons(ring.id, user.zone)])
    if "mention" in calls:
        message.mention = Mention(*calls["mention"])
    elif "who" in calls:
        message.text = f"{calls['who']} {message.text}"
    message.late = lateness(row.due, user, 0 if _is_late(row) else LATE_SECONDS)
    event = f"A reminder rang at {iso(time.time(), user.zone)} ({ids}): {row.text}"
    await runtime.announce(tx, Origin(row.scope, row.topic, row.author), message, event, series)


async def run_order(runtime: Runtime, tx: Transaction, row: Record) -> None:
    origin = Origin(row.scope, row.topic, row.author)
    series = ""
    if await _advance(tx, row):
        series = _series_name(row)
        if runtime.is_banned_from(row.scope):
            return  # It would use up quota for ever, where nobody can read or cancel it.
        # A briefing costs nothing, so the newer one takes the place of the one that is stuck.
        if row.kind == "task" and await runtime.has_unsent(tx, series):
            return
    else:
        await _retire(tx, row, RAN)
    if row.kind == "briefing":
        await runtime.queue_command(tx, origin, "briefing", series)
        return
    note = ""
    if _is_late(row):
        user = await runtime.load_addressee(tx, row.author)
        note = f"This runs late. Say that it was due at {iso(row.due, user.zone)}."
    await runtime.queue_task(tx, origin, row.text, note, series)


async def drop(runtime: Runtime, tx: Transaction, row: Record) -> None:
    await tx.execute(delete(schedule).where(schedule.c.id == row.id))


RINGS = {"reminder": ring_reminder, "task": run_order, "briefing": run_order, RANG: drop, RAN: drop}


async def _advance(tx: Transaction, row: Record) -> bool:
    """Move a repeat past all that was missed. False if nothing is to come."""
    data = dict(row.data or {})
    after = max(time.time(), data.pop("replaces", row.due))
    if due := "rule" in data and next_occurrence(data["rule"], start_of(data), after):
        await tx.execute(
            update(schedule).where(schedule.c.id == row.id).values(due=due, data=data, rang_at=time.time())
        )
    return bool(due)


async def _retire(tx: Transaction, row: Record, kind: str) -> None:
    """Keep a row that is over for a while: for Snooze, and in case the clock that ended it was wrong."""
    was = {"kind": row.kind, "due": row.due, "data": without(row.data or {}, "was")}
    data = without(was["data"], "rule", "start", "zone", "fold", "replaces") | {"was": was}
    values = {"kind": kind, "due": time.time() + KEPT_SECONDS, "data": data, "rang_at": time.time()}
    await tx.execute(update(schedule).where(schedule.c.id == row.id).values(values))


def _series_name(row: Record) -> str:
    return f"schedule:{row.id}"


def _is_late(row: Record) -> bool:
    return bool(row.due < max(running_since.get(), time.time() - LATE_SECONDS))
