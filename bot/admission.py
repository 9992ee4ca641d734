"""The door: which messages get into the inbox."""

import asyncio
import logging
from collections import Counter
from contextlib import suppress

from cachetools import TTLCache

from memory.store.outages import UNAVAILABLE
from memory.store.tables import users
from tools.kit.language import N_, _
from tools.kit.messages import Outgoing

from .access import LOCAL_USER
from .locales import use_language
from .messages import NOBODY, Blocked, Incoming, Later, Moved, Refused
from .runtime import AppRuntime

log = logging.getLogger(__name__)
GUEST_BACKLOG = 30
ALL_GUESTS_BACKLOG = 3000
PRIVATE = N_("Sorry, this is a private assistant. If you know its owner, ask them for an invitation.")
REMOVED = N_(
    "Sorry, this is a private assistant. /export gives you the data that I have of you, and /erase deletes it."
)
NOT_STORED = N_("I could not take that message in. Please send it again, in another form.")
ANONYMOUS = N_("I cannot tell who wrote that, so I cannot act on it. Please write under your own name.")
FLOOD = N_("That is more than I can keep up with, so I am skipping some messages. Please wait for my answers.")


class Admission:
    def __init__(self, runtime: AppRuntime) -> None:
        self._runtime = runtime
        # In memory, because nothing of a stranger is stored.
        self._refused: TTLCache[tuple[int, int], bool] = TTLCache(10_000, 86400)
        self._flooding: TTLCache[tuple[int, int], bool] = TTLCache(10_000, 60)
        self._notices: set[asyncio.Task[None]] = set()
        self._roles_stale = asyncio.Event()  # The terminal chat can remove a user too.
        runtime.db.listen(users, lambda before, _after: None if before else self._roles_stale.set())

    async def receive(self, arrivals: list[tuple[str, Incoming]]) -> None:
        """Commit the messages that may be served. Each comes with a key that is the same if it is delivered again."""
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

    async def _store(self, arrivals: list[tuple[str, Incoming]]) -> None:
        taken: Counter[int] = Counter()
        admitted = [(key, incoming) for key, incoming in arrivals if await self._admit(incoming, taken)]
        if admitted:
            async with self._runtime.db.transaction() as tx:
                for key, incoming in admitted:
                    await self._runtime.inbox.put(tx, key, incoming)

    async def _store_alone(self, arrival: tuple[str, Incoming]) -> None:
        """One that can never be stored is given up, or Telegram would deliver it and nothing else for ever."""
        try:
            await self._store([arrival])
        except UNAVAILABLE:
            raise
        except Exception:
            log.exception("A message could not be stored, and is skipped")
            self._notify(arrival[1], NOT_STORED)

    async def _admit(self, incoming: Incoming, taken: Counter[int]) -> bool:
        access, user = self._runtime.access, incoming.user
        if user == NOBODY:
            return self._turn_away(incoming, ANONYMOUS, self._refused)
        brings_code = incoming.command == "start" and incoming.text and incoming.chat.id == user
        if brings_code and (access.owner == LOCAL_USER or not access.trusts(user)):
            await access.redeem(user, incoming.text)
        if not await access.may_send(incoming):
            removed = access.has_removed(user) and incoming.chat.id == user
            return self._turn_away(incoming, REMOVED if removed else PRIVATE, self._refused)
        if not access.trusts(user):
            waiting, line = self._runtime.dispatcher.waiting_from, self._runtime.outbox.lines.get(incoming.chat)
            theirs = taken[user] + waiting[user] + (line.backlog if line else 0)
            if theirs >= GUEST_BACKLOG or waiting.total() >= ALL_GUESTS_BACKLOG:
                return self._turn_away(incoming, FLOOD, self._flooding)
        taken[user] += 1
        return True

    def _turn_away(self, incoming: Incoming, reason: str, told: TTLCache[tuple[int, int], bool]) -> bool:
        who = (incoming.user, incoming.chat.id if incoming.user == NOBODY else 0)
        if incoming.kind != "tap" and who not in told and len(self._notices) < 10:
            told[who] = True
            self._notify(incoming, reason)
        return False

    def _notify(self, incoming: Incoming, reason: str) -> None:
        task = asyncio.create_task(self._tell(incoming, reason))
        self._notices.add(task)
        task.add_done_callback(self._notices.discard)

    async def _tell(self, incoming: Incoming, reason: str) -> None:
        await use_language(incoming.language)
        with suppress(Later, Blocked, Refused, Moved):
            for send in await self._runtime.channel.parts(incoming.chat, Outgoing(_(reason))):
                await send()
