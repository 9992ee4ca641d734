"""Importing into a user's memory, and searching it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .launch import launch

if TYPE_CHECKING:
    from datetime import tzinfo

    from memory.recall import Memory
    from memory.store.database import Database

    from ..config import Settings

memory = typer.Typer(help="Import into a user's memory, or search it.", no_args_is_help=True)
User = Annotated[int, typer.Option(min=1, max=2**53, metavar="ID", help="The user's Telegram id.")]


@memory.command("import")
def import_(file: Annotated[Path, typer.Argument(metavar="FILE")], user: User) -> None:
    """Read JSON Lines, Markdown or text notes, or Telegram Desktop's JSON export."""

    async def main(settings: "Settings") -> None:
        from rich.console import Console
        from rich.progress import Progress
        from sqlalchemy import func, select

        from memory.embedders import EmbedderDown
        from memory.importing import BadImport, add_notes, read_notes
        from memory.recall import lacking

        from ..config import StartError

        try:
            notes, undated, added = read_notes(file), file.stat().st_mtime, 0
        except (BadImport, OSError) as error:
            raise StartError(f"{file}: {getattr(error, 'strerror', error)}. Nothing was imported.") from None
        async with _opened(settings, user) as (db, store, zone):
            with Progress(console=Console(stderr=True)) as progress:
                storing = progress.add_task("Storing", total=len(notes))
                async for read, new in add_notes(db, user, notes, zone, undated):
                    progress.advance(storing, read)
                    added += new
            print(f"Imported {added} of {len(notes)} rows." + " The rest were known or empty." * (added < len(notes)))
            try:
                if store.embedder and (
                    count := await db.value(select(func.count()).where(lacking(store.embedder.name)))
                ):
                    await store.embedder.prepare()
                    with Progress(console=Console(stderr=True)) as progress:
                        embedding = progress.add_task("Embedding", total=count)
                        while embedded := await store.embed_batch():
                            progress.advance(embedding, embedded)
            except EmbedderDown as error:
                typer.echo(f"Embedding stopped: {error}. The bot does the rest in the background.", err=True)

    launch(main)


@memory.command()
def search(
    user: User,
    query: Annotated[list[str] | None, typer.Argument(help="Without it, one query a line on standard input.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000, metavar="N")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print one array for each query.")] = False,
) -> None:
    """Rank memories as a turn does, without leaving out those that seem unrelated."""

    async def main(settings: "Settings") -> None:
        import asyncio
        import json
        import logging
        import sys
        from datetime import datetime

        from memory.store.scope import Viewer

        logging.getLogger("memory").setLevel(logging.WARNING)
        async with _opened(settings, user) as (_db, store, zone):
            store.query_seconds = 300  # The local model may have to be downloaded first.
            while line := " ".join(query or []) or await asyncio.to_thread(sys.stdin.readline):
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

    launch(main)


@asynccontextmanager
async def _opened(settings: "Settings", user: int) -> "AsyncIterator[tuple[Database, Memory, tzinfo]]":
    from datetime import UTC

    from memory.ledger import Ledger
    from memory.recall import Memory
    from tools.kit.people import load_user

    from ..embedding import make_embedder
    from ..storage import opened

    gemini = None
    if settings.gemini_api_key and settings.embedder in ("gemini", None):
        from ..models.gemini import connect

        gemini = connect(settings.gemini_api_key.get_secret_value(), settings.google_gemini_base_url)
    async with opened(settings) as db:
        await (ledger := Ledger(db)).load()
        zone = (await load_user(db, user, settings.default_timezone, private=True)).zone or UTC
        try:
            yield db, Memory(db, make_embedder(settings, gemini, ledger)), zone
        finally:
            await ledger.flush()
