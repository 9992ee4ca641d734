"""Keeping what a user showed the bot, as quotations with their origin. No fact is ever drawn from these."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

from sqlalchemy import delete, func, select

from .episodes import insert_episodes
from .hits import HITS, PASSAGE, PHOTO, SHOWN_KINDS, Hit
from .index import profile
from .store.batches import batches
from .store.database import Reader, Transaction
from .store.scope import Viewer, visible
from .store.tables import memories
from .words import passages

MOST_PASSAGES = 2000  # of one thing, which is some 600 pages
LONGEST_ORIGIN = 500


@dataclass(frozen=True)
class Shown:
    """One thing that was shown. These are the columns that all its rows share."""

    kind: str
    scope: int
    author: int
    speaker: str  # Who showed it.
    at: float  # A forward's own date, and else when it was shown.
    origin: str  # Its sender, its file's name, or its page's address and title.
    origin_id: int | None = None
    source: int | None = None
    outside: bool = True


def shown_rows(shown: Shown, text: str) -> list[dict[str, object]]:
    """A row for each passage of the text, each of which is also found by the words of its origin."""
    origin = " ".join(shown.origin.split())[:LONGEST_ORIGIN]
    columns = asdict(shown) | {"origin": origin}
    kept = passages(text)[:MOST_PASSAGES]
    return [columns | {"text": passage, "profile": profile(f"{origin}\n{passage}")} for passage in kept]


async def insert_shown(tx: Transaction, rows: list[dict[str, object]]) -> None:
    for batch in batches(rows):
        await insert_episodes(tx, list(batch))


async def keep_once(tx: Transaction, shown: Shown, text: str) -> None:
    """Keep something short, unless the space has it already, as when a message is forwarded twice."""
    rows = shown_rows(shown, text)
    if not rows:
        return
    same = select(memories.c.id).filter_by(scope=shown.scope, kind=shown.kind, at=shown.at, text=rows[0]["text"])
    if not await tx.row(same.where(memories.c.origin == rows[0]["origin"]).limit(1)):
        await insert_shown(tx, rows)


async def drop_passages(tx: Transaction, file_ids: Collection[int]) -> None:
    """Drop what was read in these files: a document's passages, or the messages of a chat's export."""
    of_files = (memories.c.kind != PHOTO) & memories.c.origin_id.in_(file_ids)
    dropped = await tx.rows(select(*memories.c["scope", "author", "kind"]).where(of_files).distinct())
    await tx.execute(delete(memories).where(of_files))
    for row in dropped:
        tx.changed(memories, row, None)


async def passages_of(reader: Reader, viewer: Viewer, file_id: int) -> list[str]:
    of_file = visible(memories, viewer) & (memories.c.kind == PASSAGE) & (memories.c.origin_id == file_id)
    return [row.text for row in await reader.rows(select(memories.c.text).where(of_file).order_by(memories.c.id))]


async def latest_shown(reader: Reader, viewer: Viewer, limit: int) -> list[Hit]:
    """The first row of each of the things that were shown last, the newest first."""
    firsts = (
        select(func.min(memories.c.id))
        .where(visible(memories, viewer), memories.c.kind.in_(SHOWN_KINDS))
        .group_by(*memories.c["kind", "origin", "origin_id", "source", "at"])
    )
    rows = await reader.rows(HITS.where(memories.c.id.in_(firsts)).order_by(memories.c.id.desc()).limit(limit))
    return [Hit(*row) for row in rows]
