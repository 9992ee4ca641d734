"""Replies that are committed and not yet delivered, and the sending of them."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Executable, bindparam, delete, insert, select, update

from memory.store.database import Database, Record, Transaction
from memory.store.scope import move_scope
from memory.store.tables import outbox

from ..messages import Banned, Blocked, Channel, Chat, Later, Moved, Outgoing, Refused
from .inbox import served
from .patience import first_of, pauses, persevere
from .traffic import SingleFile

log = logging.getLogger(__name__)
OUTGOING = TypeAdapter(Outgoing)
HOLD_SECONDS = 3 * 86400  # for a chat that has blocked the bot
FINISHING_SECONDS = 1.5
INSERT = insert(outbox)
NEXT = (
    select(outbox)
    .where(outbox.c.scope == bindparam("chat"), outbox.c.topic == bindparam("thread"))
    .order_by(outbox.c.parts_sent.desc(), outbox.c.bulk, outbox.c.id)
    .limit(2)
)
UPDATE = update(outbox).where(outbox.c.id == bindparam("row"))
DELETE = delete(outbox).where(outbox.c.id == bindparam("row"))
Unrecorded = dict[int, tuple[Executable, dict[str, int]]]  # By row: the write that is owed for a part that was sent.


@dataclass
class Line:
    """One chat's sending. No chat's trouble reaches another's."""

    backlog: int = 0
    more: bool = True
    answer_waiting: asyncio.Event = field(default_factory=asyncio.Event)
    gap: float = 0  # Seconds between sends, once the channel has asked for fewer.


class Outbox:
    def __init__(self, db: Database, channel: Channel, terminal: bool) -> None:
        self._db, self._channel, self._terminal = db, channel, terminal
        self._tasks: asyncio.TaskGroup | None = None
        self._single_file = SingleFile()
        self.lines: dict[Chat, Line] = {}
        self.banned_from: set[int] = set()
        self.unrecorded: Unrecorded = {}

    async def put(self, tx: Transaction, chat: Chat, author: int, message: Outgoing, *, bulk: bool = False) -> None:
        body = OUTGOING.dump_json(message, exclude_defaults=True, exclude={"file": {"content"}}).decode()
        values = {"scope": chat.id, "topic": chat.topic, "author": author, "at": time.time(), "bulk": bulk}
        await tx.execute(INSERT, values | {"outgoing": body, "content": message.file and message.file.content})
        tx.after(lambda: self.wake(chat, bulk=bulk))

    def wake(self, chat: Chat, *, bulk: bool = False) -> None:
        if not self._tasks:
            return
        if not (line := self.lines.get(chat)):
            line = self.lines[chat] = Line()
            self._tasks.create_task(persevere("Sending", lambda: self._drain(chat, line)))
        line.backlog, line.more = line.backlog + 1, True
        if not bulk:
            line.answer_waiting.set()

    async def resume(self, chat_id: int) -> None:
        """The chat takes messages again, or under this new id. Each of its topics gets what was held for it."""
        self.banned_from.discard(chat_id)
        await self._wake_waiting(outbox.c.scope == chat_id)

    async def take_over(self, unrecorded: Unrecorded) -> None:
        """Before it runs: record what this process had sent when it last lost the database."""
        self.unrecorded = unrecorded
        for statement, values in unrecorded.values():
            await self._db.execute(statement, values)
        unrecorded.clear()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as self._tasks:
            try:
                await persevere("Sending", self._wake_all)
                await asyncio.Event().wait()
            finally:
                self._tasks = None

    async def finish_sending(self) -> None:
        """Before a stop, so that the next worker does not repeat what is on its way. The rest is left for it."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._single_file.close(), FINISHING_SECONDS)

    async def _wake_all(self) -> None:
        await self._record(DELETE, row=0)  # There is no such row. This connects before any message depends on it.
        await self._wake_waiting()

    async def _wake_waiting(self, *conditions: ColumnElement[bool]) -> None:
        waiting = select(outbox.c.scope, outbox.c.topic).where(served(outbox, self._terminal), *conditions)
        for row in await self._db.rows(waiting.distinct()):
            self.wake(Chat(*row), bulk=True)

    async def _drain(self, chat: Chat, line: Line) -> None:
        line.more = True
        while line.more:
            line.more = False
            line.answer_waiting.clear()
            self.banned_from.discard(chat.id)
            rows = await self._db.rows(NEXT, {"chat": chat.id, "thread": chat.topic})
            try:
                if rows:
                    await self._deliver(chat, line, rows[0])
                    line.more |= len(rows) > 1
            except Blocked as blocked:
                # What is waiting goes out when they next write or unblock the bot, unless that takes days.
                log.info("The chat %s takes no messages from the bot", chat.id)
                if isinstance(blocked, Banned):
                    self.banned_from.add(chat.id)
                stale = (outbox.c.scope == chat.id) & (outbox.c.at < time.time() - HOLD_SECONDS)
                await self._db.execute(delete(outbox).where(stale))
            except Moved as moved:
                async with self._db.transaction() as tx:
                    await move_scope(tx, chat.id, moved.new_id)
                self.wake(Chat(moved.new_id, chat.topic))
        del self.lines[chat]

    async def _deliver(self, chat: Chat, line: Line, row: Record) -> None:
        message = OUTGOING.validate_json(row.outgoing)
        if message.file:
            message.file.content = row.content
        parts = [partial(self._ring, chat, message)] if message.late else await self._channel.parts(chat, message)
        if row.bulk:
            await first_of(self._single_file.give_way(), line.answer_waiting.wait())
        for number in range(row.parts_sent, len(parts)):
            more = number + 1 < len(parts)
            noting = partial(self._record, UPDATE, parts_sent=number + 1) if more else partial(self._record, DELETE)
            if not await self._send(line, parts[number], partial(noting, row=row.id)):
                break  # It was erased meanwhile.
        if row.parts_sent >= len(parts):  # This channel has nothing to show for it.
            await self._record(DELETE, row=row.id)
        line.backlog = max(0, line.backlog - 1)

    async def _ring(self, chat: Chat, message: Outgoing) -> None:
        """Worded at each try, since an outage can make it late. A ring is short enough to count as one part."""
        if message.late and time.time() > message.late[0]:
            message = replace(message, text=f"{message.text}\n{message.late[1]}")
        for part in await self._channel.parts(chat, message):
            await part()

    async def _record(self, statement: Executable, **values: int) -> int:
        """Keep at it while the database is down, since starting over would send the part again."""
        self.unrecorded[values["row"]] = statement, values
        count = await persevere("Sending", lambda: self._db.execute_at_once(statement, values))
        del self.unrecorded[values["row"]]
        return count

    async def _send(self, line: Line, send: Callable[[], Awaitable[None]], record: Callable[[], Awaitable[int]]) -> int:
        wait, waits = line.gap, pauses()
        while True:
            await asyncio.sleep(wait)
            async with self._single_file.turn() as sent:
                try:
                    await send()
                except Refused:
                    log.error("A message was refused in every form, and is dropped")
                except Later as later:
                    wait, line.gap = later.seconds or next(waits), 1 if later.seconds else line.gap
                    continue
                sent.set()
                return await record()
