"""Dropping the rows that have served their purpose."""

import asyncio
import time

from sqlalchemy import delete

from bot.agent.history import DROP_TRACE
from bot.delivery.inbox import KEPT_SECONDS
from bot.runtime import AppRuntime
from memory.store.database import Database
from memory.store.erasing import scrub_disk
from memory.store.tables import approvals, inbox, invitations, panels, receipts, turns
from tools.kit.jobs import job
from tools.kit.panels import FOLLOWED_SECONDS

DAY = 86400
UNDO_DAYS = 30


async def prune(db: Database, now: float) -> None:
    """Delete what has expired, each table in a transaction of its own."""
    inbox_cutoff = now - KEPT_SECONDS
    undo_cutoff = now - UNDO_DAYS * DAY
    await db.execute(delete(inbox).where(inbox.c.done < inbox_cutoff))
    await db.execute(delete(receipts).where(receipts.c.at < undo_cutoff))
    await db.execute(delete(panels).where(panels.c.at < now - FOLLOWED_SECONDS))
    await db.execute(delete(approvals).where(approvals.c.at < inbox_cutoff))
    await db.execute(delete(invitations).where(invitations.c.expires < now))
    await db.execute(DROP_TRACE.where(turns.c.at < undo_cutoff, turns.c.trace.is_not(None)))


@job("Pruning")
async def prune_regularly(runtime: AppRuntime) -> None:
    await asyncio.sleep(5)  # The messages that waited for this start come first.
    while True:
        await prune(runtime.db, time.time())
        await asyncio.sleep(DAY / 4)


@job("Scrubbing")
async def scrub_daily(runtime: AppRuntime) -> None:
    """Zero the bytes of the files and messages that were deleted in the ordinary way."""
    while True:
        await asyncio.sleep(DAY)
        await scrub_disk(runtime.db)
