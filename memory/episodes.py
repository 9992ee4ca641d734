"""Storing what was said as episodes: one row for each passage."""

from sqlalchemy import insert, select

from .filler import Filler, filler_in
from .index import asks, profile
from .store.database import Transaction
from .store.tables import memories
from .words import passages

INSERT = insert(memories).returning(memories)


def episode_rows(text: str, **columns: object) -> list[dict[str, object]]:
    """The values of one row for each of the text's passages, all with these other columns."""
    return [columns | {"text": passage, "profile": profile(passage)} for passage in passages(text)]


async def is_worth_keeping(tx: Transaction, scope: int, said: str) -> bool:
    """Whether a person's message is more than filler. "OK" is, if the last episode of its space asks something."""
    filler = filler_in(said)
    if filler is not Filler.ACKNOWLEDGEMENT:
        return filler is None
    episodes = select(memories.c.text).where(memories.c.scope == scope, memories.c.kind.in_(("said", "answer")))
    last = await tx.value(episodes.order_by(memories.c.id.desc()).limit(1))
    return asks(last or "")


async def insert_episodes(tx: Transaction, rows: list[dict[str, object]]) -> None:
    if not rows:
        return
    for stored in await tx.rows(INSERT, rows):
        tx.changed(memories, None, stored)
