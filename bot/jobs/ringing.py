"""What happens when something on the schedule falls due."""

import time
from contextvars import ContextVar

from sqlalchemy import delete, update

from memory.store.database import Record, Transaction
from memory.store.tables import schedule
from tools.kit.clock import iso
from tools.kit.repeats import next_occurrence
from tools.kit.timetable import RANG, addressee, start_of

from ..commands.reminders import ring_buttons
from ..delivery.scheduler import Scheduler
from ..messages import Incoming, Outgoing
from ..parts import Parts
from .kit import LATE_SECONDS, announce, job, lateness

SNOOZABLE_SECONDS = 14 * 86400
running_since: ContextVar[float] = ContextVar("running_since", default=0)


@job("The scheduler")
async def keep_time(parts: Parts) -> None:
    running_since.set(time.time())
    await Scheduler(parts.db, lambda tx, row: RINGS[row.kind](parts, tx, row)).run()


async def ring_reminder(parts: Parts, tx: Transaction, row: Record) -> None:
    user, calls = await parts.address(tx, row.author), addressee(row)
    rang = {"kind": RANG, "due": time.time() + SNOOZABLE_SECONDS, "data": calls}
    # The ring is a row of its own, so that nothing done to it touches the series.
    if await _advance(tx, row):
        ring = await tx.insert(schedule, scope=row.scope, author=row.author, topic=row.topic, text=row.text, **rang)
        ids = f"id {ring.id} for this ring, id {row.id} for its series"
    else:
        await tx.execute(update(schedule).where(schedule.c.id == row.id).values(rang))
        ring, ids = row, f"id {row.id}"
    message = Outgoing(f"⏰ {row.text}", [ring_buttons(ring.id, user.zone)])
    if "mention" in calls:
        message.mention = tuple(calls["mention"])
    elif "who" in calls:
        message.text = f"{calls['who']} {message.text}"
    message.late = lateness(row.due, user, 0 if _is_late(row) else LATE_SECONDS)
    await announce(parts, tx, row, message, f"A reminder rang at {iso(time.time(), user.zone)} ({ids}): {row.text}")


async def run_order(parts: Parts, tx: Transaction, row: Record) -> None:
    incoming = Incoming(parts.reach(row.scope, row.topic), row.author, time.time(), row.text, "task")
    if row.kind == "briefing":
        incoming.kind, incoming.command, incoming.text = "command", "briefing", ""
    elif _is_late(row):
        user = await parts.address(tx, row.author)
        incoming.note = f"This runs late. Say that it was due at {iso(row.due, user.zone)}."
    if not await _advance(tx, row):
        await drop(parts, tx, row)
    elif row.scope in parts.outbox.banned_from:
        return  # It would use up quota for ever, where nobody can read or cancel it.
    await parts.inbox.put(tx, f"due:{row.id}:{row.due}", incoming)


async def drop(parts: Parts, tx: Transaction, row: Record) -> None:
    await tx.execute(delete(schedule).where(schedule.c.id == row.id))


RINGS = {"reminder": ring_reminder, "task": run_order, "briefing": run_order, RANG: drop}


async def _advance(tx: Transaction, row: Record) -> bool:
    """Move a repeat past all that was missed. False if nothing is to come."""
    data = dict(row.data or {})
    after = max(time.time(), data.pop("replaces", row.due))
    if due := "rule" in data and next_occurrence(data["rule"], start_of(data), after):
        await tx.execute(update(schedule).where(schedule.c.id == row.id).values(due=due, data=data))
    return bool(due)


def _is_late(row: Record) -> bool:
    return bool(row.due < max(running_since.get(), time.time() - LATE_SECONDS))
