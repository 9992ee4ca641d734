"""Importing into a user's memory, and searching it."""

import asyncio
import json
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import NamedTuple, TypedDict

import typer

from bot.config import Settings, StartError
from bot.embedding import make_embedder
from bot.storage import open_database
from memory.background_embedding import count_unembedded
from memory.embedders import EmbedderDown
from memory.hits import Hit
from memory.importers.notes import BadImport
from memory.importers.reading import read_notes
from memory.importing import add_notes
from memory.ledger import Ledger
from memory.recall import Memory
from memory.store.database import Database
from memory.store.scope import Viewer
from tools.kit.users import load_user

from .launch import launched, progress_bar

QUERY_SECONDS = 300  # The local model may have to be downloaded first.


class OpenMemory(NamedTuple):
    db: Database
    memory: Memory
    zone: tzinfo  # the user's


class PrintedHit(TypedDict):
    id: str | int  # The one that it was imported with, if any.
    text: str
    kind: str
    speaker: str
    at: str


@launched
async def import_file(settings: Settings, file: Path, user: int, day_first: bool | None) -> None:
    try:
        notes = read_notes(file, day_first)
        modified_at = file.stat().st_mtime
    except (BadImport, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise StartError(f"{file}: {reason}. Nothing was imported.") from None
    async with _open_memory(settings, user) as (db, memory, zone):
        added = 0
        with progress_bar("Storing", len(notes), stays=True) as advance:
            async for progress in add_notes(db, user, notes, zone, modified_at):
                advance(progress.read)
                added += progress.added
        summary = f"Imported {added} of {len(notes)} rows."
        if added < len(notes):
            summary += " The rest were known or empty."
        print(summary)
        try:
            await _embed_all(db, memory)
        except EmbedderDown as error:
            typer.echo(f"Embedding stopped: {error}. The bot does the rest in the background.", err=True)


@launched
async def search(settings: Settings, user: int, query: str, limit: int, as_json: bool) -> None:
    logging.getLogger("memory").setLevel(logging.WARNING)
    async with _open_memory(settings, user) as (_db, memory, zone):
        memory.query_seconds = QUERY_SECONDS
        async for line in _queries(query):
            hits = await memory.search(Viewer(user, user), line.strip(), datetime.now(zone), limit, floor=False)
            rows = [_printed_hit(hit, zone) for hit in hits]
            print(json.dumps(rows) if as_json else _as_lines(rows), flush=True)


async def _embed_all(db: Database, memory: Memory) -> None:
    if not memory.embedder:
        return
    count = await count_unembedded(db, memory.embedder)
    if not count:
        return
    await memory.embedder.prepare()
    with progress_bar("Embedding", count, stays=True) as advance:
        while embedded := await memory.embed_batch():
            advance(embedded)


async def _queries(argument: str) -> AsyncIterator[str]:
    """The query from the command line, or else each line of the standard input."""
    if argument:
        yield argument
        return
    while line := await asyncio.to_thread(sys.stdin.readline):
        yield line


def _printed_hit(hit: Hit, zone: tzinfo) -> PrintedHit:
    return PrintedHit(
        id=hit.id if hit.label is None else hit.label,
        text=hit.text,
        kind=hit.kind,
        speaker=hit.speaker,
        at=datetime.fromtimestamp(hit.at, zone).isoformat("T", "seconds"),
    )


def _as_lines(rows: list[PrintedHit]) -> str:
    if not rows:
        return "Nothing is stored for that user."
    return "".join("{id}\t{at}\t{speaker}\t{text!r}\n".format_map(row) for row in rows)


@asynccontextmanager
async def _open_memory(settings: Settings, user: int) -> AsyncIterator[OpenMemory]:
    gemini = None
    if settings.gemini_api_key and settings.embedder in ("gemini", None):
        from bot.models.gemini import connect

        gemini = connect(settings.gemini_api_key.get_secret_value(), settings.google_gemini_base_url)
    async with open_database(settings) as db:
        ledger = Ledger(db)
        await ledger.load()
        stored_user = await load_user(db, user, settings.default_timezone, private=True)
        try:
            memory = Memory(db, make_embedder(settings, gemini, ledger))
            yield OpenMemory(db, memory, stored_user.zone or UTC)
        finally:
            await ledger.flush()
