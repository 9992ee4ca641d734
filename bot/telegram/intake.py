"""Long polling. A batch is committed before the next poll tells Telegram that it arrived."""

import asyncio
import json
import logging
import time
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from cachetools import TTLCache
from telegram import Bot, Message, Update, error

from bot.config import StartError
from bot.delivery.inbox import KEPT_SECONDS
from bot.delivery.retrying import pauses
from bot.delivery.split_messages import continues, may_continue
from bot.health import health
from bot.messages import Incoming, Later
from memory.store.columns import storable
from memory.store.database import Database
from memory.store.moving import move_group
from memory.store.outages import UNAVAILABLE
from tools.kit.messages import Chat

from .client import BAD_TOKEN, says, translated_errors
from .updates import read_message, read_tap, words_of

log = logging.getLogger(__name__)
POLL_SECONDS = 30
UPDATE_KINDS = ["message", "edited_message", "callback_query", "my_chat_member", "stopped_message_generation"]
ENVELOPE = ("message_id", "date", "chat", "from", "sender_chat", "message_thread_id", "is_topic_message")
Arrival = tuple[str, Incoming]


class Intake:
    def __init__(
        self,
        bot: Bot,
        db: Database,
        receive: Callable[[list[Arrival]], Awaitable[None]],
        resume: Callable[[int], Awaitable[None]],
    ) -> None:
        self._bot, self._db, self._receive, self._resume = bot, db, receive, resume
        # In a group only one piece of an album or a paste names the bot, so the latest pieces are kept in mind.
        self._addressed: TTLCache[tuple[Chat, int], Incoming] = TTLCache(1000, 10)
        self._passed_over: TTLCache[str, list[Arrival]] = TTLCache(100, 10)
        self._acknowledging: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        offset = None
        while True:
            updates = await self._poll(offset)
            arrivals = [arrival for update in updates for arrival in await self._read(update)]
            await self._receive(arrivals)
            health.beat("polling")
            # Not a running maximum: after a quiet week the ids can start lower.
            offset = updates[-1]["update_id"] + 1 if updates else None

    async def _poll(self, offset: int | None) -> list[dict[str, Any]]:
        """Raw updates, so that one which the library cannot parse does not cost the whole batch."""
        query = {"offset": offset, "timeout": POLL_SECONDS, "allowed_updates": UPDATE_KINDS}
        waits = pauses()
        while True:
            try:
                with translated_errors():
                    try:
                        return list(await self._bot.do_api_request("getUpdates", query, read_timeout=POLL_SECONDS + 10))
                    except error.InvalidToken:
                        raise StartError(BAD_TOKEN) from None
                    except error.Conflict as conflict:
                        await self._resolve(conflict)
            except Later as later:
                log.warning("Telegram is out of reach, and will be tried again")
                await asyncio.sleep(later.seconds or 0)
            await asyncio.sleep(next(waits))

    async def _resolve(self, conflict: error.Conflict) -> None:
        if says(conflict, "webhook"):
            log.warning("A webhook was set for this bot. Removing it, and keeping its waiting messages")
            await self._bot.delete_webhook()
        else:
            log.warning("Another program is polling with this TELEGRAM_BOT_TOKEN, and takes some messages. Stop it")

    async def _read(self, raw: dict[str, Any]) -> list[Arrival]:
        key = f"update:{self._bot.id}:{raw['update_id']}"
        try:
            if stop := raw.get("stopped_message_generation"):
                chat = Chat(stop["chat"]["id"], stop.get("message_thread_id", 0))
                return [(key, Incoming(chat, chat.id, time.time(), str(stop["draft_id"]), "command", "stop"))]
            update = self._parse(json.loads(storable(json.dumps(raw, ensure_ascii=False))))
            message = update.message or update.edited_message
            if message and not (message.migrate_to_chat_id or message.migrate_from_chat_id):
                return self._read_message(message, edited=not update.message)
        except Exception:
            log.exception("An update could not be read, and is skipped")
            return []
        if message:
            old, new = message.migrate_from_chat_id or message.chat.id, message.migrate_to_chat_id or message.chat.id
            await self._move(old, new)
        elif query := update.callback_query:
            self._acknowledging.add(task := asyncio.create_task(self._acknowledge(query.id)))
            task.add_done_callback(self._acknowledging.discard)
            return [(key, tap)] if (tap := read_tap(query)) else []
        elif update.my_chat_member and update.my_chat_member.new_chat_member.status not in ("kicked", "left"):
            await self._resume(update.my_chat_member.chat.id)
        return []

    async def _move(self, old: int, new: int) -> None:
        try:
            await move_group(self._db, old, new)
        except UNAVAILABLE:
            raise
        except Exception:
            log.exception("The data of the group %s could not be moved to %s", old, new)
        await self._resume(new)

    def _parse(self, raw: dict[str, Any]) -> Update:
        try:
            return Update.de_json(raw, self._bot)
        except Exception:  # Its sender can still be told, as of any kind of message that the library does not know.
            envelope = {name: value for name, value in raw["message"].items() if name in ENVELOPE}
            return Update.de_json(raw | {"message": envelope | {"unknown": True}}, self._bot)

    def _read_message(self, message: Message, edited: bool) -> list[Arrival]:
        if not (read := read_message(message, self._bot.bot)):
            return []
        incoming, addressed = read
        # A live location edits itself all the time. And of an old message, we no longer know what was done.
        if edited and (message.location or time.time() - message.date.timestamp() > KEPT_SECONDS):
            return []
        incoming.edited = edited
        # By its words too, so that an edit which leaves them alone counts as a repeat.
        words = zlib.crc32(words_of(message).encode())
        arrival = (f"message:{self._bot.id}:{message.chat.id}:{message.message_id}:{words}", incoming)
        sender = (incoming.chat, incoming.user)
        last = self._addressed.pop(sender, None)
        if not addressed and not (last and continues(last, incoming)):
            if incoming.album:
                self._passed_over.setdefault(incoming.album, []).append(arrival)
            return []
        if may_continue(incoming):
            self._addressed[sender] = incoming
        return [*self._passed_over.pop(incoming.album, []), arrival]

    async def _acknowledge(self, query: str) -> None:
        """Stops the button's spinner."""
        with suppress(error.TelegramError):
            await self._bot.answer_callback_query(query)
