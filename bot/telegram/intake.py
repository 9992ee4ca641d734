"""Long polling. A batch is committed before the next poll tells Telegram that it arrived."""

import asyncio
import json
import logging
import time
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from cachetools import TTLCache
from telegram import Bot, CallbackQuery, Message, Update, error
from tenacity import TryAgain

from bot.config import StartError
from bot.delivery.inbox import KEPT_SECONDS
from bot.delivery.retrying import retry_until_reachable
from bot.delivery.split_messages import continues, may_continue
from bot.health import health
from bot.messages import Arrival, Incoming, Sighting
from memory.json_types import JsonObject
from memory.store.columns import storable
from memory.store.database import Database
from memory.store.moving import move_group
from memory.store.outages import UNAVAILABLE
from tools.kit.messages import Chat

from . import sightings
from .client import BAD_TOKEN, message_contains, translated_errors
from .updates import read_joining, read_message, read_tap, words_of

log = logging.getLogger(__name__)
POLL_SECONDS = 30
UPDATE_KINDS = [
    "message",
    "edited_message",
    "callback_query",
    "my_chat_member",
    "chat_member",
    "stopped_message_generation",
]
ENVELOPE = ("message_id", "date", "chat", "from", "sender_chat", "message_thread_id", "is_topic_message")


class Intake:
    """Polls for updates.

    Messages and taps go to `receive`, who is in a group to `observe`, and a chat that takes messages again to `resume`.
    """

    def __init__(
        self,
        bot: Bot,
        db: Database,
        receive: Callable[[list[Arrival]], Awaitable[None]],
        observe: Callable[[Sighting], Awaitable[None]],
        resume: Callable[[int], Awaitable[None]],
    ) -> None:
        self._bot = bot
        self._db = db
        self._receive = receive
        self._observe = observe
        self._resume = resume
        self._greetings: TTLCache[int, str] = TTLCache(1000, 60)  # Two updates tell of one joining.
        # In a group only one piece of an album or a paste names the bot, so the latest pieces are kept in mind.
        self._addressed: TTLCache[tuple[Chat, int], Incoming] = TTLCache(1000, 10)
        self._passed_over: TTLCache[str, list[Arrival]] = TTLCache(100, 10)
        self._acknowledging: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        offset = None
        while True:
            updates = await retry_until_reachable(partial(self._poll, offset), obey_asked_wait=True)
            arrivals = []
            for update in updates:
                arrivals += await self._read(update)
            await self._receive(arrivals)
            health.beat("polling")
            # Not a running maximum: after a quiet week the ids can start lower.
            offset = updates[-1]["update_id"] + 1 if updates else None

    async def _poll(self, offset: int | None) -> list[JsonObject]:
        """Fetch updates as raw JSON, so that one which the library cannot parse does not cost the whole batch."""
        query = {"offset": offset, "timeout": POLL_SECONDS, "allowed_updates": UPDATE_KINDS}
        with translated_errors():
            try:
                return list(await self._bot.do_api_request("getUpdates", query, read_timeout=POLL_SECONDS + 10))
            except error.InvalidToken:
                raise StartError(BAD_TOKEN) from None
            except error.Conflict as conflict:
                await self._resolve_conflict(conflict)
        raise TryAgain

    async def _resolve_conflict(self, conflict: error.Conflict) -> None:
        if message_contains(conflict, "webhook"):
            log.warning("A webhook was set for this bot. Removing it, and keeping its waiting messages")
            await self._bot.delete_webhook()
        else:
            log.warning("Another program is polling with this TELEGRAM_BOT_TOKEN, and takes some messages. Stop it")

    async def _read(self, raw: JsonObject) -> list[Arrival]:
        """Return what an update has for the inbox. A group's move, or a change of membership, is dealt with here."""
        key = f"update:{self._bot.id}:{raw['update_id']}"
        try:
            stop = raw.get("stopped_message_generation")
            if stop:
                return [Arrival(key, _stop_command(stop))]
            update = self._parse(raw)
            message = update.message or update.edited_message
            arrivals = self._arrivals_in(key, update)
            seen = self._sightings_in(update, addressed=bool(arrivals))
        except Exception:
            log.exception("An update could not be read, and is skipped")
            return []
        if message and _is_move(message):
            old_id = message.migrate_from_chat_id or message.chat.id
            new_id = message.migrate_to_chat_id or message.chat.id
            await self._move_group(old_id, new_id)
        for sighting in seen:
            await self._note_sighting(sighting)
        if update.my_chat_member and sightings.is_present(update.my_chat_member.new_chat_member):
            await self._resume(update.my_chat_member.chat.id)
        return arrivals

    def _arrivals_in(self, key: str, update: Update) -> list[Arrival]:
        joining = read_joining(update, self._bot.bot)
        if joining:
            return self._greeting(key, joining)
        message = update.message or update.edited_message
        if message and not _is_move(message):
            return self._read_message(message, edited=not update.message)
        if update.callback_query:
            return self._read_tap(key, update.callback_query)
        return []

    def _sightings_in(self, update: Update, *, addressed: bool) -> list[Sighting]:
        message = update.message or update.edited_message
        change = update.my_chat_member or update.chat_member
        if message:
            return sightings.in_message(message, self._bot.bot, addressed=addressed)
        if change:
            return sightings.in_change(change, self._bot.bot)
        if update.callback_query:
            return sightings.in_tap(update.callback_query)
        return []

    def _greeting(self, key: str, joining: Incoming) -> list[Arrival]:
        """The arrival that greets a group, under the key of the first update that told of the joining."""
        return [Arrival(self._greetings.setdefault(joining.chat.id, key), joining)]

    async def _note_sighting(self, sighting: Sighting) -> None:
        try:
            await self._observe(sighting)
        except UNAVAILABLE:
            raise
        except Exception:
            log.exception("Who is in the group %s could not be stored", sighting.group)

    async def _move_group(self, old: int, new: int) -> None:
        try:
            await move_group(self._db, old, new)
        except UNAVAILABLE:
            raise
        except Exception:
            log.exception("The data of the group %s could not be moved to %s", old, new)
        await self._resume(new)

    def _parse(self, raw: JsonObject) -> Update:
        storable_json = storable(json.dumps(raw, ensure_ascii=False))
        raw = json.loads(storable_json)
        try:
            return Update.de_json(raw, self._bot)
        except Exception:  # Its sender can still be told, as of any kind of message that the library does not know.
            envelope = {name: value for name, value in raw["message"].items() if name in ENVELOPE}
            raw["message"] = envelope | {"unknown": True}
            return Update.de_json(raw, self._bot)

    def _read_message(self, message: Message, edited: bool) -> list[Arrival]:
        read = read_message(message, self._bot.bot)
        if not read:
            return []
        incoming, addressed = read
        # A live location edits itself all the time. And of an old message, we no longer know what was done.
        is_old = time.time() - message.date.timestamp() > KEPT_SECONDS
        if edited and (message.location or is_old):
            return []
        incoming.edited = edited
        # The key depends on the words too, so that an edit which leaves them alone counts as a repeat.
        checksum = zlib.crc32(words_of(message).encode())
        arrival = Arrival(f"message:{self._bot.id}:{message.chat.id}:{message.message_id}:{checksum}", incoming)
        sender = (incoming.chat, incoming.user)
        last = self._addressed.pop(sender, None)
        continues_addressed = last is not None and continues(last, incoming)
        if not addressed and not continues_addressed:
            if incoming.album:
                self._passed_over.setdefault(incoming.album, []).append(arrival)
            return []
        if may_continue(incoming):
            self._addressed[sender] = incoming
        earlier_pieces = self._passed_over.pop(incoming.album, [])
        return [*earlier_pieces, arrival]

    def _read_tap(self, key: str, query: CallbackQuery) -> list[Arrival]:
        task = asyncio.create_task(self._acknowledge(query.id))
        self._acknowledging.add(task)
        task.add_done_callback(self._acknowledging.discard)
        tap = read_tap(query)
        if not tap:
            return []
        return [Arrival(key, tap)]

    async def _acknowledge(self, query_id: str) -> None:
        """Stop the button's spinner."""
        with suppress(error.TelegramError):
            await self._bot.answer_callback_query(query_id)


def _is_move(message: Message) -> bool:
    return bool(message.migrate_to_chat_id or message.migrate_from_chat_id)


def _stop_command(stop: JsonObject) -> Incoming:
    """Read a tap on a draft's Stop button as /stop, with the draft's id as its argument."""
    chat = Chat(stop["chat"]["id"], stop.get("message_thread_id", 0))
    return Incoming(chat, chat.id, time.time(), str(stop["draft_id"]), kind="command", command="stop")
