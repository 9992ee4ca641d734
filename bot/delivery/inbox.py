"""Messages that have arrived and are not yet answered."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import ColumnElement, Table, bindparam, select, update

from bot.messages import Arrival, Incoming
from memory.store.database import Database, Record, Transaction
from memory.store.tables import inbox
from tools.kit.messages import TERMINAL_TOPIC, Chat

KEPT_SECONDS = 3 * 86400  # Longer than Telegram keeps an update, so that a repeat is still recognised.
INCOMING = TypeAdapter(Incoming)
UPDATE = update(inbox).where(inbox.c.id == bindparam("entry"))


def belongs_to_process(table: Table, terminal: bool) -> ColumnElement[bool]:
    """The condition for this process's rows of a queue: the terminal chat has its own, and the worker all others."""
    return table.c.topic == TERMINAL_TOPIC if terminal else table.c.topic != TERMINAL_TOPIC


def encode(incoming: Incoming) -> str:
    return INCOMING.dump_json(incoming, exclude_defaults=True).decode()


@dataclass(eq=False)
class Entry:
    """A message in the inbox, and how far its handling has come."""

    id: int
    incoming: Incoming
    progress: str | None = None  # The agent's stored steps.
    preview: int | None = None  # The message that shows the answer as it grows.
    starts: int = 1
    outages: int = 0  # Attempts that ended with the database unavailable.
    resumed: bool = False  # An earlier attempt may have done some of the work.
    retried: bool = False  # Its sender tapped Retry.
    arrived: float = field(default_factory=time.monotonic)
    queued: float = field(default_factory=time.time)  # Its place in the chat's history.
    is_starting_over: bool = False  # Its turn was given up, for another message to join it.
    overtaken: asyncio.Event = field(default_factory=asyncio.Event)  # Such a message is waiting.
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    finished: asyncio.Event = field(default_factory=asyncio.Event)


class Inbox:
    def __init__(self, db: Database, terminal: bool, seal_if_secret: Callable[[Arrival], Arrival]) -> None:
        self._db = db
        self._seal_if_secret = seal_if_secret
        self._terminal = terminal
        self._insert = db.upsert(inbox).on_conflict_do_nothing(index_elements=["key"]).returning(inbox.c.id)
        self.on_arrival: Callable[[Entry], None] = lambda entry: None

    async def put(self, tx: Transaction, key: str, incoming: Incoming) -> None:
        """Queue a message, unless one with this key has been queued before."""
        key, incoming = self._seal_if_secret(Arrival(key, incoming))
        new_id = self._db.moved.get(incoming.chat.id)
        if new_id:
            incoming = replace(incoming, chat=Chat(new_id, incoming.chat.topic), message=0)
        values = {
            "scope": incoming.chat.id,
            "topic": incoming.chat.topic,
            "author": incoming.user,
            "key": key,
            "message": incoming.message,
            "incoming": encode(incoming),
        }
        entry_id = await tx.value(self._insert, values)
        if entry_id:
            tx.after(lambda: self.on_arrival(Entry(entry_id, incoming)))

    def scope_of(self, entry: Entry) -> int:
        return self._db.scope_now(entry.incoming.chat.id)

    async def unfinished(self) -> list[Entry]:
        ours = belongs_to_process(inbox, self._terminal)
        query = select(inbox).where(inbox.c.done.is_(None), ours).order_by(inbox.c.id)
        return [_entry_of(row) for row in await self._db.rows(query)]

    async def save_incoming(self, entry: Entry, incoming: Incoming) -> None:
        entry.incoming = incoming
        await self._db.execute(UPDATE, {"entry": entry.id, "incoming": encode(incoming)})

    async def save_progress(self, entry: Entry, progress: str) -> None:
        """Store the agent's steps. Only starts without progress count against a message, so the count begins again."""
        entry.progress = progress
        entry.starts = 0
        await self._db.execute(UPDATE, {"entry": entry.id, "progress": progress, "starts": 0})

    async def save_preview(self, entry: Entry, preview: int) -> None:
        entry.preview = preview
        await self._db.execute(UPDATE, {"entry": entry.id, "preview": preview})

    async def save_starts(self, entry: Entry, starts: int) -> None:
        entry.starts = starts
        await self._db.execute(UPDATE, {"entry": entry.id, "starts": starts})

    async def merge(self, entry: Entry, incoming: Incoming, others: list[Entry]) -> None:
        """Make `entry` hold the whole of a message that came in pieces, and finish the other pieces."""
        async with self._db.transaction() as tx:
            await tx.execute(UPDATE, {"entry": entry.id, "incoming": encode(incoming), "progress": None})
            for other in others:
                with_its_pieces = (inbox.c.scope == self.scope_of(other)) & (inbox.c.part_of == other.id)
                await tx.execute(
                    update(inbox).where((inbox.c.id == other.id) | with_its_pieces).values(part_of=entry.id)
                )
                await self.finish(tx, other)
        entry.incoming = incoming
        entry.progress = None

    async def finish(self, tx: Transaction, entry: Entry, *, for_retry: bool = False) -> None:
        """Mark an entry as done. Its words and steps are dropped, unless they are kept `for_retry`."""
        values = {"entry": entry.id, "done": time.time(), "preview": None}
        if not for_retry:
            values["incoming"] = None
            values["progress"] = None
        await tx.execute(UPDATE, values)
        tx.after(entry.finished.set)

    async def retry(self, tx: Transaction, entry_id: int, mine: ColumnElement[bool]) -> bool:
        """Queue a failed message again, to go on from its stored steps. False if there is no such message."""
        failed = (inbox.c.id == entry_id) & inbox.c.done.is_not(None) & inbox.c.incoming.is_not(None) & mine
        row = await tx.row(update(inbox).where(failed).values(done=None, starts=1).returning(inbox))
        if row is None:
            return False
        entry = _entry_of(row)
        entry.retried = True
        tx.after(lambda: self.on_arrival(entry))
        return True


def _entry_of(row: Record) -> Entry:
    chat = Chat(row.scope, row.topic)
    try:
        incoming = INCOMING.validate_json(row.incoming)
    except ValidationError:
        incoming = Incoming(chat, row.author, time.time(), kind="other")
    entry = Entry(row.id, incoming, row.progress, row.preview, row.starts, resumed=True)
    if incoming.chat.id != chat.id:  # The group has a new id, under which its old messages have none.
        incoming.message = 0
        entry.preview = None
    incoming.chat = chat
    incoming.user = row.author
    return entry
