"""Looking for words in all that the bot has stored."""

import asyncio
import subprocess

from sqlalchemy import select

from memory.store.scope import scoped_tables
from memory.store.tables import users


async def everything(world):
    """What the database holds, and for SQLite every byte of its files."""
    rows = []
    for table in (users, *scoped_tables()):
        rows += [tuple(row) for row in await world.db.rows(select(table))]
    files = await asyncio.to_thread(_bytes_in, world.folder / "data")
    return (str(rows) + files.decode("latin-1")).lower()


def _bytes_in(folder):
    """Read a folder's files in another process, since closing one here would drop the bot's locks on it."""
    paths = list(folder.glob("*"))
    if not paths:
        return b""
    return subprocess.run(["cat", *paths], capture_output=True).stdout
