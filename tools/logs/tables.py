"""A log as a table for `query_table`, and as a CSV file."""

import asyncio
import csv
import io
import sqlite3
from collections.abc import Sequence
from datetime import UTC, datetime, tzinfo
from functools import lru_cache, partial
from typing import BinaryIO

from memory.store.database import Reader
from tools.files.parsers.delimited import FORMULA_START
from tools.files.parsers.identifiers import sql_identifier
from tools.files.parsers.scratch import attached_file, compressed_pieces
from tools.kit.context import Context
from tools.kit.messages import File
from tools.kit.spool import Content, Spool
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
    """The entries by time. No text in it runs as a formula, and a spreadsheet shows its accents."""
    with Spool() as file:
        file.write(f"{','.join(NAMES)}\r\n".encode("utf-8-sig"))
        async for entries in store.entry_pages(ctx, log):
            file.write(await asyncio.to_thread(_csv_lines, entries, ctx.user.zone or UTC))
        return File(f"{table_name(log.name)}.csv", file.content())


@lru_cache(1000)
def table_name(log: str) -> str:
    return sql_identifier(log, "log")


async def _database(ctx: Context, log: Log) -> Content:
    db = sqlite3.connect(":memory:")
    with attached_file(db, "log") as file:
        db.execute(f'CREATE TABLE log."0" ({COLUMNS})')
        async for entries in store.entry_pages(ctx, log):
            _insert(db, entries, ctx.user.zone or UTC)  # In a thread, it could outlive the connection.
        db.commit()
        return await asyncio.to_thread(_spooled_image, file)


def _insert(db: sqlite3.Connection, entries: Sequence[LogEntry], zone: tzinfo) -> None:
    rows = ((entry.id, *_cells(entry, zone)) for entry in entries)
    db.executemany(f'INSERT INTO "0" (rowid, {", ".join(NAMES)}) VALUES (?, ?, ?, ?, ?, ?)', rows)


def _spooled_image(file: BinaryIO) -> Content:
    with Spool() as image:
        for piece in compressed_pieces(file):
            image.write(piece)
        return image.content()


def _csv_lines(entries: Sequence[LogEntry], zone: tzinfo) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    for entry in entries:
        writer.writerow(FORMULA_START.sub("'", cell) if isinstance(cell, str) else cell for cell in _cells(entry, zone))
    return text.getvalue().encode()


def _cells(entry: LogEntry, zone: tzinfo) -> tuple[str, float | None, str, str, str]:
    at = datetime.fromtimestamp(entry.at, zone).replace(tzinfo=None).isoformat(" ", "seconds")
    return at, entry.value, entry.unit, entry.note, entry.speaker
