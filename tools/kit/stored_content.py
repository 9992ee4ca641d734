"""Reading a large binary value from the database without keeping it in memory."""

import asyncio
from typing import Any, cast

from sqlalchemy import ColumnElement, func, select

from memory.store.database import Database

from .child_process import ALL_MEGABYTES, child_place
from .spool import MOST_IN_MEMORY, Content, spooled

COPIES = 3  # While a value is read, the database's driver holds it too.


async def stored_content(db: Database, column: ColumnElement[Any], which: ColumnElement[bool]) -> Content | None:
    """The value in the one row that fits, or None if that has gone. A large one is read in its turn, into a spool."""
    query = select(column).where(which)
    size = await db.value(select(func.length(column)).where(which)) or 0
    if size <= MOST_IN_MEMORY:
        return cast(bytes | None, await db.value(query))
    async with child_place(min(1 + (COPIES * size >> 20), ALL_MEGABYTES)):
        content: bytes | None = await db.value(query)
        return content and await asyncio.to_thread(spooled, content)
