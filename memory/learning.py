"""Reading the messages that facts are still to be drawn from, and storing the facts that were drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, select, update

from .facts import Origin, facts_kept_in, has_fact_length, plan_fact
from .store.batches import among
from .store.database import Database, Record, Transaction
from .store.scope import Viewer, kept_in
from .store.tables import memories, users

LAST_LESSON = "learned:"  # Begins the mark that holds when a user's messages were last studied.
MESSAGES = select(*memories.c["id", "text", "scope", "author", "speaker", "at", "source"])


@dataclass(frozen=True)
class Backlog:
    """One user's unstudied messages in one chat."""

    viewer: Viewer
    learning_is_on: bool
    latest_at: float


@dataclass(frozen=True)
class Message:
    id: int
    text: str
    origin: Origin


@dataclass(frozen=True)
class LearnedFact:
    text: str
    message: int  # The id of the message that says it.
    replaces: list[int]


async def backlogs(db: Database) -> list[Backlog]:
    """Read whose messages wait to be studied, the longest waiting first."""
    grouping = (memories.c.author, memories.c.scope, users.c.learn)
    query = (
        select(*grouping, func.max(memories.c.at).label("latest_at"))
        .join(users, users.c.id == memories.c.author)
        .where(memories.c.unstudied)
        .group_by(*grouping)
        .order_by(func.min(memories.c.id))
    )
    return [Backlog(Viewer(row.author, row.scope), row.learn, row.latest_at) for row in await db.rows(query)]


async def unstudied_messages(db: Database, viewer: Viewer, limit: int) -> list[Message]:
    """Read the oldest of a user's unstudied messages in one chat."""
    rows = await db.rows(MESSAGES.where(_unstudied_of(viewer)).order_by(memories.c.id).limit(limit))
    return [_message(row) for row in rows]


async def skip_backlog(db: Database, viewer: Viewer) -> None:
    """Have nothing learned from a user's unstudied messages in one chat."""
    await db.execute(update(memories).where(_unstudied_of(viewer)).values(unstudied=False))


async def skip_turn(tx: Transaction, source: int) -> None:
    """Have nothing learned from the message with this inbox id."""
    await tx.execute(update(memories).where(memories.c.unstudied, memories.c.source == source).values(unstudied=False))


async def last_lesson_at(db: Database, user: int) -> float:
    return float(await db.mark(f"{LAST_LESSON}{user}") or 0)


async def set_last_lesson_at(db: Database, user: int, at: float) -> None:
    async with db.transaction() as tx:
        await tx.set_mark(f"{LAST_LESSON}{user}", at)


async def store_lesson(db: Database, viewer: Viewer, studied: Sequence[Message], facts: Sequence[LearnedFact]) -> None:
    """Mark messages as studied, and keep their facts. A fact that names none of them is taken to be the last one's."""
    still_unstudied = among(memories, (message.id for message in studied)) & memories.c.unstudied
    async with db.transaction(viewer.scope) as tx:
        rows = await tx.rows(MESSAGES.where(still_unstudied).with_for_update())
        if len(rows) < len(studied):  # Some of it has been forgotten or undone meanwhile.
            return
        await tx.execute(update(memories).where(still_unstudied).values(unstudied=False))
        origins = {row.id: _message(row).origin for row in rows}
        last_origin = origins[studied[-1].id]
        for fact in facts:
            await _keep(tx, fact, origins.get(fact.message, last_origin))


async def _keep(tx: Transaction, fact: LearnedFact, origin: Origin) -> None:
    text = fact.text.strip()
    if not has_fact_length(text):
        return
    known = await facts_kept_in(tx, Viewer(origin.author, origin.scope))
    plan = plan_fact(known, text, origin, fact.replaces, learned=True)
    for old in plan.ended:
        is_old = memories.c.id == old.id
        before = await tx.row(select(memories).where(is_old))
        after = await tx.row(update(memories).where(is_old).values(ended=origin.at).returning(memories))
        tx.changed(memories, before, after)
    if plan.new_row:
        await tx.insert(memories, **plan.new_row)


def _unstudied_of(viewer: Viewer) -> ColumnElement[bool]:
    return memories.c.unstudied & (memories.c.author == viewer.user) & kept_in(memories, viewer)


def _message(row: Record) -> Message:
    return Message(row.id, row.text, Origin(row.scope, row.author, row.speaker, row.at, row.source))
