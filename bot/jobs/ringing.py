"""What happens when something on the schedule falls due."""

import time

from sqlalchemy import delete

from memory.store.database import Record, Transaction
from memory.store.tables import schedule
from tools.kit.clock import show
from tools.kit.language import _
from tools.kit.people import load_user

from ..agent import history
from ..commands.kit import Parts
from ..delivery.scheduler import Scheduler
from ..locales import speak
from ..messages import Outgoing
from .kit import RINGS, job, rings

LATE_SECONDS = 60


@job("The scheduler")
async def keep_time(parts: Parts) -> None:
    await Scheduler(parts.db, lambda tx, row: RINGS[row.kind](parts, tx, row)).run()


@rings("reminder")
async def ring_reminder(parts: Parts, tx: Transaction, row: Record) -> None:
    user = await load_user(tx, row.author, parts.settings.default_timezone, private=row.scope > 0)
    await speak(user.language)
    chat, text = parts.reach(row.scope, row.topic), f"⏰ {row.text}"
    if time.time() - row.due > LATE_SECONDS:
        text += "\n" + _("Late: this was due {time}.", time=show(row.due, user.zone))
    await tx.execute(delete(schedule).where(schedule.c.id == row.id))
    await parts.outbox.put(tx, chat, row.author, Outgoing(text), bulk=True)
    await history.note(tx, chat, row.author, f"This reminder rang: {row.text}")
