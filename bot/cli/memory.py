"""Importing into a user's memory, and searching it."""

import asyncio
import json
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime, tzinfo
from pathlib import Path

import typer
from sqlalchemy import func, select

from bot.config import Settings, StartError
from bot.embedding import make_embedder
from bot.storage import opened
from memory.embedders import EmbedderDown
from memory.importing import BadImport, add_notes, read_notes
from memory.ledger import Ledger
from memory.recall import Memory, lacking
from memory.store.database import Database
from memory.store.scope import Viewer
from tools.kit.users import load_user

from .launch import launched, progress_bar


@launched
async def import_file(settings: Settings, file: Path, user: int) -> None:
    try:
        notes, undated, added = read_notes(file), file.stat().st_mtime, 0
    except (BadImport, OSError) as error:
        raise StartError(f"{file}: {getattr(error, 'strerror', error)}. Nothing was imported.") from None
    async with _opened(settings, user) as (db, store, zone):
        with progress_bar("Storing", len(notes), stays=True) as advance:
            async for read, new in add_notes(db, user, notes, zone, undated):
                advance(read)
                added += new
        print(f"Imported {added} of {len(notes)} rows." + " The rest were known or empty." * (added < len(notes)))
        try:
            if store.embedder and (count := await db.value(select(func.count()).where(lacking(store.embedder.name)))):
                await store.embedder.prepare()
                with progress_bar("Embedding", count, stays=True) as advance:
                    while embedded := await store.embed_batch():
                        advance(embedded)
        except EmbedderDown as error:
            typer.echo(f"Embedding stopped: {error}. The bot does the rest in the background.", err=True)


@launched
async def search(settings: Settings, user: int, query: str, limit: int, as_json: bool) -> None:
    logging.getLogger("memory").setLevel(logging.WARNING)
    async with _opened(settings, user) as (_db, store, zone):
        store.query_seconds = 300  # The local model may have to be downloaded first.
        while line := query or await asyncio.to_thread(sys.stdin.readline):
            hits = await store.search(Viewer(user, user), line.strip(), datetime.now(zone), limit, floor=False)
            rows = [
                {"id": hit.id if hit.label is None else hit.label, "text": hit.text, "kind": hit.kind}
                | {"speaker": hit.speaker, "at": datetime.fromtimestamp(hit.at, zone).isoformat("T", "seconds")}
                for hit in hits
            ]
            lines = ("{id}\t{at}\t{speaker}\t{text!r}\n".format_map(row) for row in rows)
            print(json.dumps(rows) if as_json else "".join(lines) or "Nothing is stored for that user.", flush=True)
            if query:
                break


@asynccontextmanager
async def _opened(settings: Settings, user: int) -> AsyncIterator[tuple[Database, Memory, tzinfo]]:
    gemini = None
    if settings.gemini_api_key and settings.embedder in ("gemini", None):
        from bot.models.gemini import connect

        gemini = connect(settings.gemini_api_key.get_secret_value(), settings.google_gemini_base_url)
    async with opened(settings) as db:
        await (ledger := Ledger(db)).load()
        zone = (await load_user(db, user, settings.default_timezone, private=True)).zone or UTC
        try:
            yield db, Memory(db, make_embedder(settings, gemini, ledger)), zone
        finally:
            await ledger.flush()
