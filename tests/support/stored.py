"""Looking for words in all that the bot has stored."""

import asyncio
import subprocess

from sqlalchemy import select

from memory.store.scope import scoped_tables
from memory.store.tables import users


async def everything(world):
    """What the database holds, and for SQLite every byte of its files."""
    rows = [await world.db.rows(select(table)) for table in (users, *scoped_tables())]
    files = await asyncio.to_thread(_bytes_in, world.folder / "data")
    return (str([tuple(row) for each in rows for row in each]) + files.decode("latin-1")).lower()


def _bytes_in(folder):
    """Read by another process, since closing a file here would drop the bot's locks on it."""
    paths = list(folder.glob("*"))
    return subprocess.run(["cat", *paths], capture_output=True).stdout if paths else b""
