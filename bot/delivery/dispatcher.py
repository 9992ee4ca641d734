"""Running each chat's messages in order, and the chats side by side."""

import asyncio
import gc
import logging
import time
from bisect import insort
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from enum import Enum, auto

from bot.health import MESSAGE_WAIT
from bot.messages import Incoming
from memory.store.outages import UNAVAILABLE
from tools.kit.approvals import ApproveAction
from tools.kit.messages import Chat

from .inbox import Entry, Inbox
from .retrying import retry_forever
from .split_messages import QUIET_SECONDS, continues, joined, may_continue
from .turn_limiter import TurnLimiter

log = logging.getLogger(__name__)
MOST_STARTS = 5
SUSPECT_STARTS = 3
SETTLING_SECONDS = 3
LARGE_BYTES = 2**20


class Lane(Enum):
    TURN = auto()  # waits for everything before it but an ACT
    QUICK = auto()  # waits only for the commands and taps before it
    ACT = auto()  # an approved call outside the chat, which may wait long for a mail server or a device
    STOP = auto()


def lane_of(incoming: Incoming) -> Lane:
    if incoming.kind == "command" and incoming.command == "stop":
        return Lane.STOP
    if incoming.kind == "tap" and incoming.text.startswith(f"{ApproveAction.action}:"):
        return Lane.ACT
    return Lane.QUICK if incoming.kind in ("command", "tap") and not incoming.edited else Lane.TURN


class Dispatcher:
    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._waiting: dict[Chat, list[Entry]] = {}  # Running entries stay here until they are finished.
        self._running: dict[tuple[Chat, Lane], Entry] = {}
        self._tasks = asyncio.TaskGroup()
        self._one_suspect, self._settled = asyncio.Lock(), asyncio.Event()
        self._people, self._schedule = (
            TurnLimiter(),
            TurnLimiter(),
        )  # A crowd of tasks that fall due does not hold people up.
        self._handle: Callable[[Entry], Awaitable[None]] | None = None
        self._held: Counter[int] = Counter()
        self.waiting_from: Counter[int] = Counter()
        inbox.on_arrival = self._add

    async def load(self) -> None:
        for entry in await self._inbox.unfinished():
            self._add(entry)

    async def run(self, handle: Callable[[Entry], Awaitable[None]]) -> None:
        """`handle` finishes an entry, or changes its kind to have it queued again."""
        async with self._tasks:
            self._handle = handle
            try:
                for chat in list(self._waiting):
                    self._advance(chat)
                await asyncio.sleep(SETTLING_SECONDS)
                self._settled.set()
                await asyncio.Event().wait()
            finally:
                self._handle = None

    async def excuse_running(self) -> None:
        """After an orderly stop: what was cut off did not cause it."""
        for entry in self._running.values():
            with suppress(Exception):
                await self._inbox.note(entry, starts=max(0, entry.starts - 1))

    async def stop(self, matches: Callable[[Entry], bool]) -> bool:
        """End the running turns that match, and wait until each has stored how it ended."""
        turns = [entry for entry in self.turns() if matches(entry)]
        await self.end(turns)
        return bool(turns)

    async def end(self, entries: list[Entry]) -> None:
        """Stop these, running or waiting, and wait until each has stored how it ended."""
        for entry in entries:
            entry.stopping.set()
            self._advance(entry.incoming.chat)
        for entry in entries:
            await entry.finished.wait()

    @contextmanager
    def holding(self, scopes: set[int]) -> Iterator[None]:
        """Start no turn in these chats meanwhile, other than to end it."""
        self._held.update(scopes)
        try:
            yield
        finally:
            self._held -= Counter(scopes)
            for chat in list(self._waiting):
                self._advance(chat)

    def is_held(self, entry: Entry) -> bool:
        return self._inbox.scope_of(entry) in self._held

    def turns(self) -> list[Entry]:
        return [entry for (_chat, lane), entry in self._running.items() if lane is Lane.TURN]

    def waiting(self) -> list[Entry]:
        return [entry for entries in self._waiting.values() for entry in entries]

    def _add(self, entry: Entry) -> None:
        chat = entry.incoming.chat
        insort(self._waiting.setdefault(chat, []), entry, key=lambda entry: entry.id)
        self.waiting_from[entry.incoming.user] += 1
        self._advance(chat)

    def _remove(self, entry: Entry) -> None:
        chat, user = entry.incoming.chat, entry.incoming.user
        self._waiting[chat].remove(entry)
        self.waiting_from[user] -= 1
        if not self._waiting[chat]:
            del self._waiting[chat]
        if not self.waiting_from[user]:
            del self.waiting_from[user]

    def _advance(self, chat: Chat) -> None:
        if not self._handle:
            return
        first = True
        for entry in self._waiting.get(chat, []):
            lane = lane_of(entry.incoming)
            its_turn = entry.stopping.is_set() or (first and not self.is_held(entry))
            ready = (chat, lane) not in self._running and (lane is not Lane.TURN or its_turn)
            first &= lane is Lane.ACT
            if ready and entry not in (self._running.get((chat, other)) for other in Lane):
                self._running[chat, lane] = entry
                self._tasks.create_task(self._see_through(chat, lane, entry))

    async def _see_through(self, chat: Chat, lane: Lane, entry: Entry) -> None:
        # A suspect runs alone, and in a process that has lasted without it, so that no other kill is blamed on it.
        if suspect := lane is Lane.TURN and SUSPECT_STARTS <= entry.starts < MOST_STARTS:
            await self._settled.wait()
        gate = self._schedule if entry.incoming.kind == "task" else self._people
        async with (
            self._one_suspect if suspect else nullcontext(),
            gate.place() if lane is Lane.TURN else nullcontext(),
        ):
            MESSAGE_WAIT.observe(time.monotonic() - entry.arrived)
            await retry_forever("A message", lambda: self._attempt(lane, entry))
        if sum(media.size for media in entry.incoming.media) > LARGE_BYTES:
            gc.collect()  # Errors leave files in cycles, and the collector counts objects, not bytes.
        del self._running[chat, lane]
        if entry.finished.is_set():
            self._remove(entry)
            log.info(
                "Handled a %s in chat %s in %.2f s", entry.incoming.kind, chat.id, time.monotonic() - entry.arrived
            )
        self._advance(chat)

    async def _attempt(self, lane: Lane, entry: Entry) -> None:
        if entry.finished.is_set() or not self._handle:
            return
        try:
            if entry.resumed:
                await self._inbox.note(entry, starts=entry.starts + 1)
            if lane is Lane.TURN and not entry.progress and may_continue(entry.incoming):
                await self._gather(entry)
            await self._handle(entry)
        except Exception as error:
            entry.resumed = True
            entry.starts -= isinstance(error, UNAVAILABLE)  # That is no fault of the message.
            raise

    async def _gather(self, entry: Entry) -> None:
        while True:
            pieces = [entry]
            for other in self._waiting[entry.incoming.chat]:
                if other.id > entry.id and continues(pieces[-1].incoming, other.incoming):
                    pieces.append(other)
            quiet = time.monotonic() - pieces[-1].arrived
            if quiet >= QUIET_SECONDS or not may_continue(pieces[-1].incoming):
                break
            await asyncio.sleep(min(0.1, QUIET_SECONDS - quiet))
        if len(pieces) > 1:
            await self._inbox.merge(entry, joined([piece.incoming for piece in pieces]), pieces[1:])
            for piece in pieces[1:]:
                self._remove(piece)
