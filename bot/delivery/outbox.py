"""Replies that are committed and not yet delivered, and the sending of them."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import ColumnElement, Executable, bindparam, delete, insert, select, update

from bot.locales import use_language
from bot.messages import Banned, Blocked, Channel, Later, Moved
from memory.store.database import Database, Record, Transaction
from memory.store.moving import move_group
from memory.store.tables import outbox
from tools.kit.language import _, language
from tools.kit.messages import Chat, Outgoing
from tools.kit.waiting import first_of

from .inbox import served
from .rate_limiter import SendRateLimiter
from .retrying import pauses, retry_forever
from .sending import Part, Send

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
DELETE_SERIES = delete(outbox).where(outbox.c.series == bindparam("name"))
HELD = (
    select(outbox.c.scope, outbox.c.topic)
    .where(outbox.c.series == bindparam("name"), outbox.c.at > bindparam("since"))
    .limit(1)
)
Check = Callable[[], Awaitable[object]]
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
        self._rate_limiter = SendRateLimiter()
        self.lines: dict[Chat, Line] = {}
        self.banned_from: set[int] = set()
        self.unrecorded: Unrecorded = {}

    async def put(
        self, tx: Transaction, chat: Chat, author: int, message: Outgoing, *, bulk: bool = False, series: str = ""
    ) -> None:
        """Queue a message. It takes the place of any earlier one of its `series` that is still waiting."""
        body = OUTGOING.dump_json(message, exclude_defaults=True, exclude={"file": {"content"}}).decode()
        target = Chat(self._db.scope_now(chat.id), chat.topic)
        if series:
            await tx.execute(DELETE_SERIES, {"name": series})
        values = {
            "scope": target.id,
            "topic": target.topic,
            "author": author,
            "at": time.time(),
            "bulk": bulk,
            "outgoing": body,
            "content": message.file and message.file.content,
            "language": language.get(),
            "made_in": chat.id,
            "series": series or None,
        }
        await tx.execute(INSERT, values)
        tx.after(lambda: self.wake(target, bulk=bulk))

    async def holds(self, tx: Transaction, series: str) -> bool:
        """Whether a message of this series has still not gone out. Its chat is tried again, in case it had refused."""
        held = await tx.row(HELD, {"name": series, "since": time.time() - HOLD_SECONDS})
        if held and Chat(*held) not in self.lines:
            tx.after(lambda: self.wake(Chat(*held), bulk=True))
        return bool(held)

    async def send_unstored(self, chat: Chat, message: Outgoing) -> None:
        """For a file that is too large to store twice, and that a rerun can make again."""
        with suppress(Blocked):
            for part in await self._parts(chat, message):
                await self._send(Line(), part, _yes, _yes)

    def wake(self, chat: Chat, *, bulk: bool = False) -> None:
        if not self._tasks:
            return
        if not (line := self.lines.get(chat)):
            line = self.lines[chat] = Line()
            self._tasks.create_task(retry_forever("Sending", lambda: self._drain(chat, line)))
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
                await retry_forever("Sending", self._wake_all)
                await asyncio.Event().wait()
            finally:
                self._tasks = None

    async def finish_sending(self) -> None:
        """Before a stop, so that the next worker does not repeat what is on its way. The rest is left for it."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._rate_limiter.close(), FINISHING_SECONDS)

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
                await move_group(self._db, chat.id, moved.new_id)
                await self.resume(moved.new_id)
        del self.lines[chat]

    async def _deliver(self, chat: Chat, line: Line, row: Record) -> None:
        await use_language(row.language or "en")
        parts = await self._parts(chat, _message_of(row))
        if row.bulk:
            await first_of(self._rate_limiter.give_way(), line.answer_waiting.wait())
        is_wanted = partial(self._db.value, select(outbox.c.id).where(outbox.c.id == row.id))
        for number in range(row.parts_sent, len(parts)):
            more = number + 1 < len(parts)
            noting = partial(self._record, UPDATE, parts_sent=number + 1) if more else partial(self._record, DELETE)
            if not await self._send(line, parts[number], partial(noting, row=row.id), is_wanted):
                break  # It was erased or replaced meanwhile.
        if row.parts_sent >= len(parts):  # This channel has nothing to show for it.
            await self._record(DELETE, row=row.id)
        line.backlog = max(0, line.backlog - 1)

    async def _parts(self, chat: Chat, message: Outgoing) -> list[Part]:
        sends: Sequence[Send]
        try:
            sends = [partial(self._ring, chat, message)] if message.late else await self._channel.parts(chat, message)
        except Exception:
            log.exception("A message could not be laid out, and goes as plain text")
            sends = [partial(self._send_whole, chat, Outgoing(f"{message.markdown}\n\n{message.text}".strip()))]
        parts: list[Part] = []
        for send in sends:
            notice = Outgoing("⚠️ " + _("One of my messages could not be delivered."))
            file = None if parts else message.file
            if file:
                notice.text = "⚠️ " + _("I could not send {name}. This chat may not allow such files.", name=file.name)
            if file and len(sends) == 1:  # Its caption is still worth having.
                notice = replace(message, file=None, text=f"{message.text}\n\n{notice.text}".strip())
            parts.append(Part(self._channel, send, partial(self._send_whole, chat, notice), is_file=bool(file)))
        return parts

    async def _ring(self, chat: Chat, message: Outgoing) -> None:
        """Worded at each try, since an outage can make it late. A ring is short enough to count as one part."""
        if message.late and time.time() > message.late[0]:
            message = replace(message, text=f"{message.text}\n{message.late[1]}")
        await self._send_whole(chat, message)

    async def _send_whole(self, chat: Chat, message: Outgoing) -> None:
        for send in await self._channel.parts(chat, message):
            await send()

    async def _record(self, statement: Executable, **values: int) -> int:
        """Keep at it while the database is down, since starting over would send the part again."""
        self.unrecorded[values["row"]] = statement, values
        count = await retry_forever("Sending", lambda: self._db.execute_at_once(statement, values))
        del self.unrecorded[values["row"]]
        return count

    async def _send(self, line: Line, part: Part, record: Check, is_wanted: Check) -> bool:
        """Keep at a part until it is dealt with. False if its message is gone from the queue."""
        waits = pauses()
        await asyncio.sleep(line.gap)
        while True:
            async with self._rate_limiter.turn() as sent:
                try:
                    await part.attempt()
                except Later as later:
                    wait = later.seconds or next(waits)
                    line.gap = 1 if later.seconds else line.gap
                else:
                    sent.set()
                    return bool(await record())
            await asyncio.sleep(wait)
            if not await retry_forever("Sending", is_wanted):
                return False


def _message_of(row: Record) -> Outgoing:
    try:
        message = OUTGOING.validate_json(row.outgoing)
    except ValidationError:
        log.exception("A queued message cannot be read")
        return Outgoing("⚠️ " + _("One of my messages could not be delivered."))
    if message.file:
        message.file.content = row.content
    if row.made_in not in (None, row.scope):
        message.edit = None  # In the supergroup, that id is another message's.
    return message


async def _yes() -> bool:
    return True
