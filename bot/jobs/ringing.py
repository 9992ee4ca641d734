"""What happens when something on the schedule falls due."""

import time
from contextvars import ContextVar

from sqlalchemy import delete, update

from memory.store.database import Record, Transaction
from memory.store.tables import schedule
from tools.kit.clock import iso
from tools.kit.repeats import next_occurrence
from tools.kit.timetable import RANG, addressee, ring_of, start_of, without

from ..commands.reminders import ring_buttons
from ..delivery.scheduler import Scheduler
from ..messages import Incoming, Outgoing
from ..parts import Parts
from .clock import repair
from .kit import LATE_SECONDS, announce, job, lateness

RAN = "ran"  # A task or a briefing that is over.
KEPT_SECONDS = 14 * 86400
running_since: ContextVar[float] = ContextVar("running_since", default=0)


@job("The scheduler")
async def keep_time(parts: Parts) -> None:
    running_since.set(time.time())
    await Scheduler(parts.db, lambda tx, row: RINGS[row.kind](parts, tx, row), repair).run()


async def ring_reminder(parts: Parts, tx: Transaction, row: Record) -> None:
    user = await parts.address(tx, row.author)
    calls = addressee(row)
    series = ""
    # The ring is a row of its own, so that nothing done to it touches the series.
    if await _advance(tx, row):
        series = _series_name(row)
        if await parts.outbox.holds(tx, series):
            return
        ring = await tx.insert(schedule, **ring_of(row), scope=row.scope, kind=RANG, due=time.time() + KEPT_SECONDS)
        ids = f"id {ring.id} for this ring, id {row.id} for its series"
    else:
        await _retire(tx, row, RANG)
        ring, ids = row, f"id {row.id}"
    message = Outgoing(f"⏰ {row.text}", [ring_buttons(ring.id, user.zone)])
    if "mention" in calls:
        message.mention = tuple(calls["mention"])
    elif "who" in calls:
        message.text = f"{calls['who']} {message.text}"
    message.late = lateness(row.due, user, 0 if _is_late(row) else LATE_SECONDS)
    event = f"A reminder rang at {iso(time.time(), user.zone)} ({ids}): {row.text}"
    await announce(parts, tx, row, message, event, series)


async def run_order(parts: Parts, tx: Transaction, row: Record) -> None:
    incoming = Incoming(parts.reach(row.scope, row.topic), row.author, time.time(), row.text, "task")
    if row.kind == "briefing":
        incoming.kind, incoming.command, incoming.text = "command", "briefing", ""
    elif _is_late(row):
        user = await parts.address(tx, row.author)
        incoming.note = f"This runs late. Say that it was due at {iso(row.due, user.zone)}."
    if await _advance(tx, row):
        incoming.series = _series_name(row)
        if row.scope in parts.outbox.banned_from:
            return  # It would use up quota for ever, where nobody can read or cancel it.
        # A briefing costs nothing, so the newer one takes the place of the one that is stuck.
        if row.kind == "task" and await parts.outbox.holds(tx, incoming.series):
            return
    else:
        await _retire(tx, row, RAN)
    await parts.inbox.put(tx, f"due:{row.id}:{row.due}:{time.time()}", incoming)


async def drop(parts: Parts, tx: Transaction, row: Record) -> None:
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
