"""A log as a table for `query_table`, and as a CSV file."""

import asyncio
import csv
import io
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime, tzinfo
from functools import lru_cache, partial

from memory.store.database import Reader
from tools.files.parsers.delimited import FORMULA_START
from tools.files.parsers.identifiers import sql_identifier
from tools.kit.context import Context
from tools.kit.messages import File
from tools.kit.tables import OfferedTable

from . import store
from .store import Log, LogEntry

COLUMNS = "at text, value real, unit text, note text, who text"
NAMES = ("at", "value", "unit", "note", "who")


async def log_tables(ctx: Context, reader: Reader) -> list[OfferedTable]:
    described = f"{COLUMNS}, and each entry's id as rowid"
    return [
        OfferedTable(table_name(log.name), log.space, described, log.writers, log.outside, partial(_database, ctx, log))
        for log in await store.logs_of(ctx, reader)
    ]


async def csv_file(ctx: Context, log: Log) -> File:
    content = await asyncio.to_thread(_write_csv, await store.all_entries(ctx, log), ctx.user.zone or UTC)
    return File(f"{table_name(log.name)}.csv", content)


@lru_cache(1000)
def table_name(log: str) -> str:
    return sql_identifier(log, "log")


async def _database(ctx: Context, log: Log) -> bytes:
    return await asyncio.to_thread(_write_database, await store.all_entries(ctx, log), ctx.user.zone or UTC)


def _write_database(entries: Sequence[LogEntry], zone: tzinfo) -> bytes:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f'CREATE TABLE "0" ({COLUMNS})')
        rows = ((entry.id, *_cells(entry, zone)) for entry in entries)
        db.executemany(f'INSERT INTO "0" (rowid, {", ".join(NAMES)}) VALUES (?, ?, ?, ?, ?, ?)', rows)
        db.commit()
        return zlib.compress(db.serialize(), 1)


def _write_csv(entries: Sequence[LogEntry], zone: tzinfo) -> bytes:
    """The entries by time. No text in it runs as a formula, and a spreadsheet shows its accents."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(NAMES)
    for entry in entries:
        writer.writerow(FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell for cell in _cells(entry, zone))
    return text.getvalue().encode("utf-8-sig")


def _cells(entry: LogEntry, zone: tzinfo) -> tuple[str, float | None, str, str, str]:
    at = datetime.fromtimestamp(entry.at, zone).replace(tzinfo=None).isoformat(" ", "seconds")
    return at, entry.value, entry.unit, entry.note, entry.speaker
