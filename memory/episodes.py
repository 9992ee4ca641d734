"""Storing what was said as episodes: one row for each passage."""

from sqlalchemy import insert

from .index import profile
from .store.database import Transaction
from .store.tables import memories
from .words import passages

INSERT = insert(memories).returning(memories)


def episode_rows(text: str, **columns: object) -> list[dict[str, object]]:
    """The values of one row for each of the text's passages, all with these other columns."""
    return [columns | {"text": passage, "profile": profile(passage)} for passage in passages(text)]


async def insert_episodes(tx: Transaction, rows: list[dict[str, object]]) -> None:
    if not rows:
        return
    for stored in await tx.rows(INSERT, rows):
        tx.changed(memories, None, stored)
