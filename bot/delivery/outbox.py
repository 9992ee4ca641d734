"""The queue of replies that are committed and not yet delivered."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeAlias

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import ColumnElement, Executable, bindparam, delete, insert, select, update

from bot.locales import use_language
from bot.messages import Banned, Blocked, Channel, Moved, TryLater
from memory.store.database import Database, Record, Transaction
from memory.store.moving import move_group
from memory.store.tables import outbox
from tools.kit import panels
from tools.kit.language import language
from tools.kit.messages import TERMINAL_TOPIC, Chat, Outgoing
from tools.kit.stored_content import stored_content
from tools.kit.waiting import first_of

from .inbox import belongs_to_process
from .message_parts import parts_of, undelivered_notice
from .rate_limiter import SendRateLimiter
from .retrying import pause_after, retry_forever
from .sending import PartSender

log = logging.getLogger(__name__)
OUTGOING = TypeAdapter(Outgoing)
HOLD_SECONDS = 3 * 86400  # for a chat that has blocked the bot
FINISHING_SECONDS = 1.5
INSERT = insert(outbox)
NEXT_TWO = (
    select(*(column for column in outbox.c if column is not outbox.c.content))
    .where(outbox.c.scope == bindparam("chat"), outbox.c.topic == bindparam("thread"))
    .order_by(outbox.c.parts_sent.desc(), outbox.c.bulk, outbox.c.id)
    .limit(2)
)
UPDATE = update(outbox).where(outbox.c.id == bindparam("row"))
DELETE = delete(outbox).where(outbox.c.id == bindparam("row"))
DELETE_SERIES = delete(outbox).where(outbox.c.series == bindparam("name"))
UNSENT_OF_SERIES = (
    select(outbox.c.scope, outbox.c.topic)
    .where(outbox.c.series == bindparam("name"), outbox.c.at > bindparam("since"))
    .limit(1)
)


class OwedWrite(NamedTuple):
    """The write that records a part which has been sent."""

    statement: Executable
    values: dict[str, int | None]


Unrecorded: TypeAlias = dict[int, OwedWrite]  # by row
RowQuery: TypeAlias = Callable[[], Awaitable[object]]  # Its result is true if the message is still queued.


@dataclass
class ChatState:
    """The state of one chat's sending. Each has a task of its own, so no chat's trouble reaches another's."""

    backlog: int = 0
    may_have_more: bool = True
    answer_waiting: asyncio.Event = field(default_factory=asyncio.Event)
    gap: float = 0  # Seconds between sends, once the channel has asked for fewer.


class Outbox:
    def __init__(self, db: Database, channel: Channel, terminal: bool) -> None:
        self._db = db
        self._channel = channel
        self._terminal = terminal
        self._tasks: asyncio.TaskGroup | None = None
        self._rate_limiter = SendRateLimiter()
        self._unrecorded: Unrecorded = {}
        self.active_chats: dict[Chat, ChatState] = {}
        self.banned_from: set[int] = set()
        self._written_elsewhere = asyncio.Event()  # The terminal chat can tell a group of a change.
        db.listen(outbox, lambda _before, _after: self._written_elsewhere.set())

    async def put(
        self, tx: Transaction, chat: Chat, author: int, message: Outgoing, *, bulk: bool = False, series: str = ""
    ) -> None:
        """Queue a message. It takes the place of any earlier one of its `series` that is still waiting."""
        target = Chat(self._db.scope_now(chat.id), chat.topic)
        if series:
            await tx.execute(DELETE_SERIES, {"name": series})
        values = {
            "scope": target.id,
            "topic": target.topic,
            "author": author,
            "at": time.time(),
            "bulk": bulk,
            "outgoing": _encoded(message),
            "content": message.file.content if message.file else None,
            "language": language.get(),
            "made_in": chat.id,
            "series": series or None,
        }
        if message.panel:
            row_id = await tx.value(INSERT.returning(outbox.c.id), values)
            await panels.note_queued(tx, target, author, message, row_id)
        else:
            await tx.execute(INSERT, values)
        tx.after(lambda: self._wake(target, bulk=bulk))

    async def has_unsent(self, tx: Transaction, series: str) -> bool:
        """Whether a message of this series has still not gone out. Its chat is tried again, in case it had refused."""
        row = await tx.row(UNSENT_OF_SERIES, {"name": series, "since": time.time() - HOLD_SECONDS})
        if not row:
            return False
        chat = Chat(row.scope, row.topic)
        if chat not in self.active_chats:
            tx.after(lambda: self._wake(chat, bulk=True))
        return True

    async def send_unstored(self, chat: Chat, message: Outgoing) -> None:
        """Send without queueing: for a file that is too large to store twice, and that a rerun can make again."""
        with suppress(Blocked):
            for part in await parts_of(self._channel, chat, message):
                await self._send_part(ChatState(), part, record=_always_true, is_queued=_always_true)

    async def resume(self, chat_id: int) -> None:
        """Send what was held for each topic of a chat that takes messages again, or takes them under this new id."""
        self.banned_from.discard(chat_id)
        await self._wake_waiting(outbox.c.scope == chat_id)

    async def take_over(self, unrecorded: Unrecorded) -> None:
        """Record what this process had sent when it last lost the database. Call it before `run`."""
        self._unrecorded = unrecorded
        for write in unrecorded.values():
            await self._db.execute(write.statement, write.values)
        unrecorded.clear()

    async def run(self) -> None:
        """Send what is queued, now and later, until cancelled."""
        async with asyncio.TaskGroup() as self._tasks:
            try:
                await retry_forever("Sending", self._wake_all)
                while await self._written_elsewhere.wait():
                    self._written_elsewhere.clear()
                    await retry_forever("Sending", self._wake_idle)
            finally:
                self._tasks = None

    async def finish_sending(self) -> None:
        """Let the sends that are on their way end before a stop, so that the next worker does not repeat them.

        The rest of the queue is left for that worker.
        """
        with suppress(TimeoutError):
            await asyncio.wait_for(self._rate_limiter.close(), FINISHING_SECONDS)

    def _wake(self, chat: Chat, *, bulk: bool) -> None:
        """Tell a chat's task that a message waits, and start the task if there is none."""
        is_ours = (chat.topic == TERMINAL_TOPIC) == self._terminal
        if not self._tasks or not is_ours:
            return
        state = self.active_chats.get(chat)
        if state is None:
            state = ChatState()
            self.active_chats[chat] = state
            self._tasks.create_task(retry_forever("Sending", partial(self._drain, chat, state)))
        state.backlog += 1
        state.may_have_more = True
        if not bulk:
            state.answer_waiting.set()

    async def _wake_all(self) -> None:
        await self._record(DELETE, row=0)  # There is no such row. This connects before any message depends on it.
        await self._wake_waiting()

    async def _wake_idle(self) -> None:
        busy = {chat.id for chat in self.active_chats}
        await self._wake_waiting(outbox.c.scope.not_in(busy | self.banned_from))

    async def _wake_waiting(self, *conditions: ColumnElement[bool]) -> None:
        ours = belongs_to_process(outbox, self._terminal)
        chats = select(outbox.c.scope, outbox.c.topic).where(ours, *conditions).distinct()
        for row in await self._db.rows(chats):
            self._wake(Chat(row.scope, row.topic), bulk=True)

    async def _drain(self, chat: Chat, state: ChatState) -> None:
        """Send a chat's messages until none is left or the chat takes no more."""
        state.may_have_more = True
        while state.may_have_more:
            state.may_have_more = False
            state.answer_waiting.clear()
            self.banned_from.discard(chat.id)
            rows = await self._db.rows(NEXT_TWO, {"chat": chat.id, "thread": chat.topic})
            try:
                if rows:
                    await self._deliver(chat, state, rows[0])
                if len(rows) > 1:
                    state.may_have_more = True
            except Blocked as blocked:
                await self._hold(chat, blocked)
            except Moved as moved:
                await move_group(self._db, chat.id, moved.new_id)
                await self.resume(moved.new_id)
        del self.active_chats[chat]

    async def _hold(self, chat: Chat, blocked: Blocked) -> None:
        """Keep a chat's messages until someone there writes or unblocks the bot, unless that takes days."""
        log.info("The chat %s takes no messages from the bot", chat.id)
        if isinstance(blocked, Banned):
            self.banned_from.add(chat.id)
        stale = (outbox.c.scope == chat.id) & (outbox.c.at < time.time() - HOLD_SECONDS)
        async with self._db.transaction() as tx:
            await tx.execute(delete(outbox).where(stale))
            await self._send_bounces(tx, chat)

    async def _send_bounces(self, tx: Transaction, chat: Chat) -> None:
        """Tell those who sent something to this chat, once, that it has not arrived."""
        for row in await tx.rows(select(*outbox.c["id", "outgoing"]).where(outbox.c.scope == chat.id, outbox.c.bulk)):
            message = _decoded(row.outgoing)
            if message.bounce:
                user, text = message.bounce
                await self.put(tx, Chat(user), user, Outgoing(text))
                await tx.execute(UPDATE, {"row": row.id, "outgoing": _encoded(replace(message, bounce=None))})

    async def _deliver(self, chat: Chat, state: ChatState, row: Record) -> None:
        """Send the parts of a message that are still unsent, and record each."""
        await use_language(row.language or "en")
        message = _message_of(row)
        if message.file:
            content = await stored_content(self._db, outbox.c.content, outbox.c.id == row.id)
            if content is None:
                return  # It was erased meanwhile.
            message.file.content = content
        parts = await parts_of(self._channel, chat, message)
        if row.bulk:
            await first_of(self._rate_limiter.wait_behind_answers(), state.answer_waiting.wait())
        is_queued = partial(self._db.value, select(outbox.c.id).where(outbox.c.id == row.id))
        for number in range(row.parts_sent, len(parts)):
            ends_row = number + 1 == len(parts) and not message.panel
            record = partial(self._record_part, row.id, number + 1, parts[number], ends_row=ends_row)
            if not await self._send_part(state, parts[number], record, is_queued):
                break  # It was erased or replaced meanwhile.
        if message.panel:
            just_sent = parts[-1].message_id if parts else None
            await self._finish_panel(chat, row.id, message, just_sent or row.sent_as)
        elif row.parts_sent >= len(parts):  # This channel has nothing to show for it.
            await self._record(DELETE, row.id)
        state.backlog = max(0, state.backlog - 1)

    async def _finish_panel(self, chat: Chat, row: int, message: Outgoing, message_id: int | None) -> None:
        """Delete what a panel replaces, and note its id. It is queued until then, so that a kill skips neither."""
        if message_id:
            for earlier in message.deletes:
                await self._channel.remove(chat, earlier)
        async with self._db.transaction() as tx:
            if message_id not in (None, message.edit):
                await panels.note_sent(tx, chat, row, message_id)
            await tx.execute(DELETE, {"row": row})

    async def _send_part(self, state: ChatState, part: PartSender, record: RowQuery, is_queued: RowQuery) -> bool:
        """Try a part until it is dealt with, and record that. False if its message is gone from the queue."""
        failures = 0  # for which the channel named no wait
        await asyncio.sleep(state.gap)
        while True:
            async with self._rate_limiter.slot() as sent:
                try:
                    await part.attempt()
                except TryLater as later:
                    asked_wait = later.seconds
                else:
                    sent.set()
                    return bool(await record())
            if asked_wait:
                state.gap = 1
                await asyncio.sleep(asked_wait)
            else:
                failures += 1
                await asyncio.sleep(pause_after(failures))
            if not await retry_forever("Sending", is_queued):
                return False

    async def _record_part(self, row: int, parts_sent: int, part: PartSender, *, ends_row: bool) -> int:
        if ends_row:
            return await self._record(DELETE, row)
        return await self._record(UPDATE, row, parts_sent=parts_sent, sent_as=part.message_id)

    async def _record(self, statement: Executable, row: int, **columns: int | None) -> int:
        """Write that a part was sent, and return the number of rows changed.

        It waits out an outage of the database, since starting over would send the part again.
        """
        values = {"row": row, **columns}
        self._unrecorded[row] = OwedWrite(statement, values)
        count = await retry_forever("Sending", partial(self._db.execute_at_once, statement, values))
        del self._unrecorded[row]
        return count


def _encoded(message: Outgoing) -> str:
    return OUTGOING.dump_json(message, exclude_defaults=True, exclude={"file": {"content"}}).decode()


def _decoded(encoded: str) -> Outgoing:
    try:
        return OUTGOING.validate_json(encoded)
    except ValidationError:
        log.exception("A queued message cannot be read")
        return undelivered_notice()


def _message_of(row: Record) -> Outgoing:
    message = _decoded(row.outgoing)
    if row.made_in not in (None, row.scope):
        message.edit = None  # In the supergroup, that id is another message's.
        message.deletes = []
    return message


async def _always_true() -> bool:
    return True
