"""Removing many rows, and every trace of them, on a disk with little room."""

import asyncio
import subprocess
import sys

from sqlalchemy import ColumnElement, Delete, Update, select, text
from tenacity import retry, retry_if_result, wait_fixed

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
    if db.is_sqlite:
        outcome = await _run_scrubber(db)
        outcome.check_returncode()


@retry(retry=retry_if_result(lambda outcome: outcome.returncode == scrubbing.BUSY), wait=wait_fixed(1))
async def _run_scrubber(db: Database) -> subprocess.CompletedProcess[bytes]:
    command = [sys.executable, "-I", "-S", scrubbing.__file__, str(db.url.database)]
    async with db.no_writes():
        return await asyncio.to_thread(subprocess.run, command, stderr=subprocess.DEVNULL)
