"""Forget and Erase: removing words from every table that can hold them, and then from the disk."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Delete, Table, Update, delete, select, text, update

from memory.forgetting import TEXTS, Secret, Target, strings
from memory.ledger import quota_day
from memory.store.batches import among, sift
from memory.store.database import Database, Record, Transaction
from memory.store.scope import scoped_tables
from memory.store.tables import approvals, chats, inbox, memories, outbox, receipts, turns, usage, users

from .kit import Request

Removals = list[tuple[Delete | Update, Sequence[Record]]]  # Each statement, and the rows to run it on.
EMPTY_INBOX = update(inbox).where(inbox.c.done.is_not(None)).values(incoming=None, progress=None)  # The key stays.


async def forget(request: Request, card: int, words: str, ids: Collection[int]) -> None:
    ctx, db = request.ctx, request.ctx.db
    target = await Target.of(db, ctx.viewer, words, ids)
    scopes = {ctx.chat.id, *(row.scope for row in target.rows)}
    # A member's private chat recalls what they wrote in a group, so its traces can hold it too.
    traced = scopes | {row.author for row in target.rows}

    async def sweep() -> None:
        removals = await _copies(db, target.secret, scopes, traced, await target.holders(db, ctx.viewer))
        async with db.transaction() as tx:
            await _remove(tx, removals, card)

    await _without_turns(request, scopes, traced, sweep)


async def erase(request: Request, card: int) -> None:
    db, user = request.ctx.db, request.ctx.user.id
    groups = {
        row.scope
        for table in scoped_tables()
        for row in await db.rows(select(table.c.scope).where(table.c.author == user, table.c.scope != user).distinct())
    }
    in_groups = TEXTS.where(memories.c.scope.in_(groups), memories.c.kind != "answer")
    written = await sift(db, in_groups, lambda row: row.author == user)
    secret = await asyncio.to_thread(Secret, "", written)
    await sift(db, in_groups.where(memories.c.author != user), lambda row: secret.discount(row.text))

    def their(table: Table) -> ColumnElement[bool]:
        return (table.c.author == user) | (table.c.scope == user)

    async def sweep() -> None:
        removals = await _copies(db, secret, groups, groups, [])
        # What other members quoted, looked up or changed may be this user's too.
        others = select(*turns.c["id", "body"]).where(turns.c.scope.in_(groups))
        removals.append((delete(turns), await sift(db, others, _holds_more_than_talk)))
        async with db.transaction() as tx:
            await _remove(tx, removals, card)
            for table in reversed(scoped_tables()):
                spared = {approvals: approvals.c.id == card, chats: chats.c.scope != user}.get(table)
                if table is not inbox:
                    await tx.execute(delete(table).where(their(table), *([] if spared is None else [~spared])))
                    tx.changed(table)
            role = await tx.value(delete(users).where(users.c.id == user).returning(users.c.role))
            await tx.insert(users, id=user, role=role)
            for statement in (
                EMPTY_INBOX.where(their(inbox) | inbox.c.scope.in_(groups)),
                update(chats).where(their(chats)).values(persona=""),
                update(turns).where(turns.c.scope.in_(groups)).values(trace=None),
                delete(receipts).where(receipts.c.scope.in_(groups), receipts.c.shown),
                delete(usage).where(usage.c.author == user, usage.c.day < quota_day()),  # Today's limit still holds.
            ):
                await tx.execute(statement)

    await _without_turns(request, {user, *groups}, set(), sweep)


async def scrub_disk(db: Database, *, rebuild: bool) -> None:
    """SQLite zeroes what it deletes, but its log keeps old pages, and a page can keep a stale copy of a moved row."""
    if db.is_sqlite:
        if rebuild:
            await db.execute(text("VACUUM"))
        while await db.value(text("PRAGMA wal_checkpoint(TRUNCATE)")):  # Busy: a backup may be reading.
            await asyncio.sleep(1)


async def _without_turns(
    request: Request, stopped: set[int], awaited: set[int], sweep: Callable[[], Awaitable[None]]
) -> None:
    """A turn stores its prompt when it ends, so those that have read the words, or soon would, must end first."""
    dispatcher = request.parts.dispatcher

    async def end_turns() -> bool:
        running = [entry for entry in dispatcher.turns() if entry.incoming.chat.id in stopped | awaited]
        await dispatcher.stop(lambda entry: entry.incoming.chat.id in stopped)
        for entry in running:
            await entry.finished.wait()
        return bool(running)

    earlier = [e for e in dispatcher.waiting() if e.id < request.entry.id and e.incoming.chat.id in stopped]
    for entry in earlier:
        entry.stopping.set()
    await end_turns()
    for entry in earlier:
        await entry.finished.wait()
    await sweep()
    if await end_turns():  # It began meanwhile, in another topic or a group.
        await sweep()


async def _copies(db: Database, secret: Secret, scopes: set[int], traced: set[int], holding: list[Record]) -> Removals:
    """Those memories, and whatever else in these scopes gives the secret away."""
    answers = TEXTS.where(memories.c.scope.in_(scopes), memories.c.kind == "answer")
    holding = holding + await sift(db, answers, lambda row: secret.echoed_in(row.text))
    sources = {row.source for row in holding if row.source}

    def stated(*values: Any) -> bool:
        return any(map(secret.stated_in, strings(list(values))))

    def in_turn(encoded: str | None, source: int | None) -> bool:
        turn = json.loads(encoded or "{}")
        turn.pop("heading" if source else "", None)  # The clock and the speaker's name, unless it notes an event.
        return stated(turn) or any(secret.echoed_in(step.get("text", "")) for step in turn.get("steps", []))

    def in_question(question: dict[str, Any]) -> bool:
        places = [question["chat"], *(json.loads(waiting)["chat"] for waiting in question["waiting"])]
        return any(scope in scopes for scope, *_topic in places)

    async def rows(table: Table, test: Callable[[Record], bool], within: set[int] = scopes) -> list[Record]:
        columns = (column for column in table.c if column is not outbox.c.content)
        return await sift(db, select(*columns).where(table.c.scope.in_(within)), test)

    asked = await db.rows(select(*users.c["id", "question"]).where(users.c.question.is_not(None)))
    return [
        (delete(memories), holding),
        (delete(turns), await rows(turns, lambda row: row.source in sources or in_turn(row.body, row.source))),
        (update(turns).values(trace=None), await rows(turns, lambda row: in_turn(row.trace, row.source), traced)),
        (delete(receipts), await rows(receipts, lambda row: stated(row.text, row.output, row.undo))),
        (delete(approvals), await rows(approvals, lambda row: stated(row.text, row.arguments))),
        (delete(outbox), await rows(outbox, lambda row: stated(json.loads(row.outgoing) | {"late": None}))),
        (EMPTY_INBOX, await rows(inbox, lambda row: in_turn(row.progress, 1) or in_turn(row.incoming, 1), traced)),
        (update(users).values(question=None), [row for row in asked if in_question(row.question)]),
    ]


def _holds_more_than_talk(row: Record) -> bool:
    turn = json.loads(row.body)
    return bool(not turn["text"] or turn.get("quoted") or any(step.get("calls") for step in turn.get("steps", [])))


async def _remove(tx: Transaction, removals: Removals, card: int) -> None:
    for statement, rows in removals:
        ids = (row.id for row in rows if (statement.table, row.id) != (approvals, card))
        await tx.execute(statement.where(among(statement.table, ids)))
    tx.changed(memories)
    # Emptied, the card tells a rerun after a kill that only the disk is left to do.
    await tx.execute(update(approvals).where(approvals.c.id == card).values(arguments={}))
