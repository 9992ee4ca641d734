"""Removing many rows, and every trace of them, on a disk with little room."""

import asyncio
import subprocess
import sys

from sqlalchemy import ColumnElement, Delete, Update, select, text

from . import scrubbing
from .batches import BATCH, among, batches
from .database import Database


async def run_in_batches(db: Database, statement: Delete | Update, which: ColumnElement[bool]) -> None:
    """Run a statement on a few rows at a time, so that SQLite's log stays small."""
    table = statement.table
    ids = [row.id for row in await db.rows(select(table.c.id).where(which))]
    for batch in batches(ids):
        async with db.transaction() as tx:
            await tx.execute(statement.where(among(table, batch)))
        if db.is_sqlite and len(batch) == BATCH:
            await db.value(text("PRAGMA wal_checkpoint(PASSIVE)"))


async def scrub_disk(db: Database) -> None:
    """Leave no deleted byte in SQLite's files. It waits for as long as a backup is reading."""
    if not db.is_sqlite:
        return None
    command = [sys.executable, "-I", "-S", scrubbing.__file__, str(db.url.database)]
    while True:
        async with db.no_writes():
            outcome = await asyncio.to_thread(subprocess.run, command, stderr=subprocess.DEVNULL)
        if outcome.returncode != scrubbing.BUSY:
            return outcome.check_returncode()
        await asyncio.sleep(1)
