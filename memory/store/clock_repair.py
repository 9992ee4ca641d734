"""Setting back the times that a clock which was ahead has stored."""

from typing import Any

from sqlalchemy import Column, select, update

from .batches import among
from .database import Database
from .tables import marks

CLOCK_SLACK_SECONDS = 300  # After a smaller correction, ringing again would be ringing twice.


async def set_back_column(db: Database, column: Column[Any], now: float) -> None:
    """Set the future values of a column to now. It must be one that holds only times that have passed."""
    table = column.table
    rows = await db.rows(select(table.c.id).where(column > now + CLOCK_SLACK_SECONDS))
    if rows:
        await db.execute(update(table).where(among(table, (row.id for row in rows))).values({column: now}))


async def set_back_marks(db: Database, prefix: str, now: float) -> None:
    """Set the future values to now, of the marks whose names begin with the prefix."""
    for name, value in await db.rows(select(marks).where(marks.c.name.startswith(prefix))):
        if float(value) > now + CLOCK_SLACK_SECONDS:
            async with db.transaction() as tx:
                await tx.set_mark(name, now)
