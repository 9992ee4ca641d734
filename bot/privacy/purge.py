"""Forget and Erase: removing words from every table that can hold them."""

import asyncio
import json
import math
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, Delete, FromClause, Table, Update, delete, select, update

from bot.delivery.inbox import Entry
from bot.request import Request
from memory.forgetting import BODIES, TEXTS, Saying, Secret, Target
from memory.ledger import quota_day
from memory.store.batches import among, sift
from memory.store.database import Database, Record, Transaction
from memory.store.erasing import run_in_batches
from memory.store.scope import scoped_tables, visible
from memory.store.tables import approvals, chats, inbox, memories, outbox, receipts, turns, usage, users
from memory.transcripts import read_turn, strings
from tools.kit.stored_data import StoredData

Removals = list[tuple[Delete | Update, Sequence[Record]]]  # Each statement, and the rows to run it on.
EMPTY_INBOX = update(inbox).where(inbox.c.done.is_not(None)).values(incoming=None, progress=None)  # The key stays.
# The fields of a queued message and of a row in an Undo record that hold people's words.
WORDED = ("text", "markdown", "quote", "name", "label", "persona", "ical", "who")


@dataclass
class ForgetCard:
    """What a card listed, and when."""

    words: str
    ids: list[int]
    turn_ids: list[int] = field(default_factory=list)
    similar_ids: list[int] = field(default_factory=list)
    asked: float = math.inf
    source: float = math.inf  # The inbox id of the message that asked.
    newest: float = math.inf  # The highest id of any memory.

    def came_after(self, source: int | None, at: float = math.inf) -> bool:
        return at > self.asked if source is None else source > self.source


async def forget(request: Request, card_id: int, card: ForgetCard, *, with_similar: bool) -> None:
    ctx = request.ctx
    db = ctx.db
    ids = card.ids + card.similar_ids if with_similar else card.ids
    target = await Target.of(db, ctx.viewer, card.words, ids, card.turn_ids)
    scopes = {ctx.chat.id, *(row.scope for row in target.rows)}
    # A member's private chat recalls what they wrote in a group, so its traces can hold it too.
    traced = scopes | {row.author for row in target.rows}
    async with _without_turns(request, traced, lambda entry: entry.incoming.chat.id == ctx.origin.id):
        recent = await sift(db, TEXTS.where(visible(memories, ctx.viewer)), lambda row: row.id > card.newest)
        newer = {row.id for row in recent if card.came_after(row.source)}
        holding = await target.holders(db, ctx.viewer, newer)
        removals = await _copies(db, target.secret, scopes, traced, holding, card)
        async with db.transaction() as tx:
            for statement, rows in removals:
                await tx.execute(statement.where(_among(statement.table, rows, card_id)))
            tx.changed(memories)
            await _empty_card(tx, card_id)


async def erase(request: Request, card_id: int) -> None:
    """In steps, so that it needs no room on the disk. After a kill it starts again, and finds less to do."""
    db = request.ctx.db
    user = request.ctx.user.id
    stored_data = sorted(request.ctx.services.registry.of(StoredData).values(), key=lambda data: data.erase_order)
    groups = set()
    for table in scoped_tables():
        rows = await db.rows(select(table.c.scope).where(table.c.author == user, table.c.scope != user).distinct())
        groups |= {row.scope for row in rows}
    async with _without_turns(request, {user, *groups}, lambda entry: entry.incoming.user == user):
        for statement, rows in await _traces_in_groups(db, user, groups, stored_data):
            await run_in_batches(db, statement, _among(statement.table, rows, card_id))
        await run_in_batches(db, update(turns).values(trace=None), turns.c.scope.in_(groups))
        async with db.transaction() as tx:
            await _cut_receipts(tx, user, groups)
        for data in stored_data:
            await data.before_erase(db, user, groups)
        await _delete_own_rows(db, user, card_id, stored_data)
        async with db.transaction() as tx:
            role = await tx.value(delete(users).where(users.c.id == user).returning(users.c.role))
            await tx.insert(users, id=user, role=role)
            await tx.execute(update(chats).where(_theirs(chats, user)).values(persona=""))
            # Today's limit still holds.
            await tx.execute(delete(usage).where(usage.c.author == user, usage.c.day < quota_day()))
            await _empty_card(tx, card_id)
            tx.after(db.tell_all)


async def _delete_own_rows(db: Database, user: int, card_id: int, stored_data: Sequence[StoredData]) -> None:
    spared = {approvals: approvals.c.id == card_id, chats: chats.c.scope != user}
    for data in stored_data:
        await data.erase(db, user)
    await run_in_batches(db, EMPTY_INBOX, _theirs(inbox, user))
    for table in (chats, approvals, receipts, outbox):
        which = _theirs(table, user)
        await run_in_batches(db, delete(table), which & ~spared[table] if table in spared else which)


async def _traces_in_groups(db: Database, user: int, groups: set[int], stored_data: Sequence[StoredData]) -> Removals:
    """Other members' rows that repeat what the user wrote, or that quoted or looked up what may be the user's."""
    in_groups = TEXTS.where(memories.c.scope.in_(groups), memories.c.kind != "answer")
    written: list[Record | Saying] = [*await sift(db, in_groups, lambda row: row.author == user)]
    for data in stored_data:
        written += map(Saying, await data.written_into_others(db, user))
    secret = await asyncio.to_thread(Secret, "", written)
    await sift(db, in_groups.where(memories.c.author != user), lambda row: secret.discount(row.text))
    failed = select(*inbox.c["id", "incoming", "progress"]).where(inbox.c.scope.in_(groups))

    def quotes_or_looks_up(row: Record) -> bool:
        return "quote" in json.loads(row.incoming or "{}") or bool(row.progress and _is_more_than_talk(row.progress))

    return [
        *await _copies(db, secret, groups, groups, [], ForgetCard("", [])),
        (
            delete(turns),
            await sift(db, BODIES.where(turns.c.scope.in_(groups)), lambda row: _is_more_than_talk(row.body)),
        ),
        (EMPTY_INBOX, await sift(db, failed, quotes_or_looks_up)),
    ]


async def _cut_receipts(tx: Transaction, user: int, groups: set[int]) -> None:
    """Other members keep Undo for their own rows. A receipt's result and further lines can quote the user's."""
    shown = select(*receipts.c["id", "text", "undo"]).where(receipts.c.scope.in_(groups), receipts.c.shown)
    for row in await tx.rows(shown.where(receipts.c.author != user)):
        earlier = [before for _table, _id, before, _digest in row.undo or [] if before]
        writers = {before.get("author") for before in earlier}
        writers |= {each[0] for before in earlier for each in before.get("rewordings") or []}
        statement = update(receipts).values(text=row.text.partition("\n")[0], output=None)
        await tx.execute(
            (statement if row.undo and user not in writers else delete(receipts)).where(receipts.c.id == row.id)
        )


@asynccontextmanager
async def _without_turns(request: Request, scopes: set[int], ends: Callable[[Entry], bool]) -> AsyncIterator[None]:
    """Keep turns out of these chats, since a turn stores its prompt when it ends.

    The running turns that match `ends` are stopped, as are the asker's own waiting messages there. Any other running
    turn is waited for, and any other waiting message waits on.
    """
    dispatcher = request.runtime.dispatcher
    with dispatcher.holding(scopes):
        running = [entry for entry in dispatcher.turns() if dispatcher.is_held(entry)]
        own = [entry for entry in dispatcher.waiting() if entry.incoming.user == request.ctx.user.id]
        earlier = [entry for entry in own if entry.id < request.entry.id and dispatcher.is_held(entry)]
        await dispatcher.end([entry for entry in (*running, *earlier) if ends(entry)])
        while any(not entry.finished.is_set() and entry in dispatcher.turns() for entry in running):
            await asyncio.sleep(0.05)
        yield


async def _copies(
    db: Database, secret: Secret, scopes: set[int], traced: set[int], holding: list[Record], card: ForgetCard
) -> Removals:
    """Those memories, and whatever else in these scopes gives the secret away."""

    def stated(texts: Iterable[str], source: int | None, at: float = 0) -> bool:
        return any(map(secret.repeated_in if card.came_after(source, at) else secret.stated_in, texts))

    def echoed(answers: Iterable[str], source: int | None) -> bool:
        return any(map(secret.repeated_in if card.came_after(source, 0) else secret.echoed_in, answers))

    def in_turn(encoded: str | None, source: int | None, at: float = 0) -> bool:
        transcript = read_turn(encoded)
        return stated(transcript.texts, source, at) or echoed(transcript.answers, source)

    def in_receipt(row: Record) -> bool:
        earlier = [_words_of(before) for _table, _id, before, _digest in row.undo or []]
        return stated(strings([row.text, row.output, earlier]), row.source)

    def in_message(encoded: str | None, source: int | None, at: float = 0) -> bool:
        return stated(_words_of(json.loads(encoded or "{}")), source, at)

    def in_question(row: Record) -> bool:
        here = (waiting for waiting in row.question["waiting"] if json.loads(waiting)["chat"][0] in scopes)
        return any(in_message(waiting, None) for waiting in here)

    async def rows(table: Table, test: Callable[[Record], bool], within: set[int] = scopes) -> list[Record]:
        columns = (column for column in table.c if column.name not in ("content", "undo_bytes"))
        return await sift(db, select(*columns).where(table.c.scope.in_(within)), test)

    answers = TEXTS.where(memories.c.scope.in_(scopes), memories.c.kind == "answer")
    holding = holding + await sift(db, answers, lambda row: echoed([row.text], row.source))
    sources = {row.source for row in holding if row.source}
    asked = await db.rows(select(*users.c["id", "question"]).where(users.c.question.is_not(None)))
    return [
        (delete(turns), await rows(turns, lambda row: row.source in sources or in_turn(row.body, row.source, row.at))),
        (update(turns).values(trace=None), await rows(turns, lambda row: in_turn(row.trace, row.source), traced)),
        (delete(receipts), await rows(receipts, in_receipt)),
        (
            delete(approvals),
            await rows(approvals, lambda row: stated(strings([row.text, row.arguments]), None, row.at)),
        ),
        (delete(outbox), await rows(outbox, lambda row: in_message(row.outgoing, None, row.at))),
        (
            EMPTY_INBOX,
            await rows(inbox, lambda row: in_turn(row.progress, row.id) or in_message(row.incoming, row.id), traced),
        ),
        (update(users).values(question=None), list(filter(in_question, asked))),
        (delete(memories), holding),
    ]


def _words_of(value: object) -> list[str]:
    """People's words in a message or a row, without its kinds, ids and buttons' actions."""
    if isinstance(value, list):
        return [text for item in value for text in _words_of(item)]
    if not isinstance(value, dict):
        return []
    own = [text for name, text in value.items() if name in WORDED and isinstance(text, str)]
    return own + _words_of(list(value.values()))


def _is_more_than_talk(encoded: str) -> bool:
    turn = json.loads(encoded)
    return bool(not turn["text"] or turn.get("quoted") or any(step.get("calls") for step in turn.get("steps", [])))


def _theirs(table: Table, user: int) -> ColumnElement[bool]:
    return (table.c.author == user) | (table.c.scope == user)


def _among(table: FromClause, rows: Iterable[Record], card_id: int) -> ColumnElement[bool]:
    return among(table, (row.id for row in rows if (table, row.id) != (approvals, card_id)))


async def _empty_card(tx: Transaction, card_id: int) -> None:
    """Emptied, the card tells a rerun after a kill that only the disk is left to do."""
    await tx.execute(update(approvals).where(approvals.c.id == card_id).values(arguments={}))
