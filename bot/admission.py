"""Deciding which messages get into the inbox, and telling the senders of the others."""

import asyncio
import logging
from collections import Counter
from contextlib import suppress
from typing import TypeAlias

from cachetools import TTLCache

from memory.store.outages import UNAVAILABLE
from memory.store.tables import users
from tools.kit.language import N_, _
from tools.kit.messages import Outgoing

from .access import LOCAL_USER
from .delivery.message_parts import send_whole
from .locales import use_language
from .messages import NOBODY, Arrival, Blocked, Incoming, Moved, Refused, TryLater
from .runtime import AppRuntime

log = logging.getLogger(__name__)
GUEST_BACKLOG = 30
ALL_GUESTS_BACKLOG = 3000
MOST_NOTICES_AT_ONCE = 10
PRIVATE = N_("Sorry, this is a private assistant. If you know its owner, ask them for an invitation.")
REMOVED = N_(
    "Sorry, this is a private assistant. /export gives you the data that I have of you, and /erase deletes it."
)
NOT_STORED = N_("I could not take that message in. Please send it again, in another form.")
ANONYMOUS = N_("I cannot tell who wrote that, so I cannot act on it. Please write under your own name.")
FLOOD = N_("That is more than I can keep up with, so I am skipping some messages. Please wait for my answers.")

RecentlyTold: TypeAlias = TTLCache[tuple[int, int], bool]  # By user, and for an anonymous sender by chat too.


class Admission:
    def __init__(self, runtime: AppRuntime) -> None:
        self._runtime = runtime
        # In memory, because nothing of a stranger is stored.
        self._told_of_refusal: RecentlyTold = TTLCache(10_000, 86400)
        self._told_of_flood: RecentlyTold = TTLCache(10_000, 60)
        self._notices: set[asyncio.Task[None]] = set()
        self._roles_stale = asyncio.Event()  # The terminal chat can remove a user too.
        runtime.db.listen(users, lambda before, _after: None if before else self._roles_stale.set())

    async def receive(self, arrivals: list[Arrival]) -> None:
        """Commit the messages that may be served."""
        if self._roles_stale.is_set():
            await self._runtime.access.load()
            self._roles_stale.clear()
        try:
            await self._store(arrivals)
        except UNAVAILABLE:
            raise
        except Exception:
            for arrival in arrivals:
                await self._store_alone(arrival)

    async def _store(self, arrivals: list[Arrival]) -> None:
        admitted = []
        admitted_from: Counter[int] = Counter()
        for arrival in arrivals:
            user = arrival.incoming.user
            if await self._admit(arrival.incoming, admitted_from[user]):
                admitted.append(arrival)
                admitted_from[user] += 1
        if admitted:
            async with self._runtime.db.transaction() as tx:
                for arrival in admitted:
                    await self._runtime.inbox.put(tx, arrival.key, arrival.incoming)

    async def _store_alone(self, arrival: Arrival) -> None:
        """Store one message, or skip it if it never can be: Telegram would deliver it and nothing else for ever."""
        try:
            await self._store([arrival])
        except UNAVAILABLE:
            raise
        except Exception:
            log.exception("A message could not be stored, and is skipped")
            self._notify(arrival.incoming, NOT_STORED)

    async def _admit(self, incoming: Incoming, earlier_in_batch: int) -> bool:
        """Redeem any invitation in a message, and return whether it may enter. If not, its sender is told."""
        access = self._runtime.access
        user = incoming.user
        if user == NOBODY:
            self._notify_once(incoming, ANONYMOUS, self._told_of_refusal)
            return False
        in_private = incoming.chat.id == user
        brings_code = in_private and incoming.command == "start" and bool(incoming.text)
        if brings_code and (access.owner == LOCAL_USER or not access.trusts(user)):
            await access.redeem(user, incoming.text)
        if not await access.may_send(incoming):
            reason = REMOVED if in_private and access.has_removed(user) else PRIVATE
            self._notify_once(incoming, reason, self._told_of_refusal)
            return False
        if not access.trusts(user) and self._is_flood(incoming, earlier_in_batch):
            self._notify_once(incoming, FLOOD, self._told_of_flood)
            return False
        return True

    def _is_flood(self, incoming: Incoming, earlier_in_batch: int) -> bool:
        """Whether too much is waiting already, from this guest or from everyone."""
        waiting_from = self._runtime.dispatcher.waiting_from
        backlog = earlier_in_batch + waiting_from[incoming.user]
        sending = self._runtime.outbox.active_chats.get(incoming.chat)
        if sending:
            backlog += sending.backlog
        return backlog >= GUEST_BACKLOG or waiting_from.total() >= ALL_GUESTS_BACKLOG

    def _notify_once(self, incoming: Incoming, reason: str, told: RecentlyTold) -> None:
        chat_id = incoming.chat.id if incoming.user == NOBODY else 0
        sender = (incoming.user, chat_id)
        if incoming.kind != "tap" and sender not in told and len(self._notices) < MOST_NOTICES_AT_ONCE:
            told[sender] = True
            self._notify(incoming, reason)

    def _notify(self, incoming: Incoming, reason: str) -> None:
        task = asyncio.create_task(self._send_notice(incoming, reason))
        self._notices.add(task)
        task.add_done_callback(self._notices.discard)

    async def _send_notice(self, incoming: Incoming, reason: str) -> None:
        await use_language(incoming.language)
        with suppress(TryLater, Blocked, Refused, Moved):
            await send_whole(self._runtime.channel, incoming.chat, Outgoing(_(reason)))
