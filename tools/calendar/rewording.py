"""Taking an erased member's words out of the events that others made."""

import asyncio
from typing import Any

from sqlalchemy import select, update

from memory.store.database import Record, Transaction
from memory.store.tables.subjects.calendar import events
from tools.kit import rewording


def noted(row: Record, ical: str, user: int) -> dict[str, Any]:
    """The column to write when the user gives the row this new text. Call it in a thread."""
    if row.author == user:
        return {}
    from .parsers.editing import rewordings

    return rewording.noted(row, rewordings(row.ical, ical, user))


async def take_back_words(tx: Transaction, user: int) -> None:
    for row in await tx.rows(select(events).where(events.c.rewordings.is_not(None))):
        theirs, remaining = rewording.take_back(row, user)
        if theirs:
            values = await asyncio.to_thread(_reversed, row.ical, theirs)
            await tx.execute(update(events).where(events.c.id == row.id).values(**values, rewordings=remaining or None))
            tx.changed(events)


def _reversed(ical: str, rewordings: list[rewording.Rewording]) -> dict[str, Any]:
    from .parsers.editing import reverse_rewordings

    return reverse_rewordings(ical, rewordings)
