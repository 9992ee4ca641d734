"""Running each chat's messages in order, and the chats side by side."""

import asyncio
import logging
import time
from bisect import insort
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from enum import Enum, auto
from functools import partial

from bot.health import MESSAGE_WAIT
from bot.messages import Incoming
from memory.store.outages import UNAVAILABLE
from tools.kit.approvals import ApproveAction
from tools.kit.buttons import action_of
from tools.kit.messages import Chat

from .bursts import is_stop_word, join_burst, may_join
from .inbox import Entry, Inbox
from .retrying import retry_forever
from .split_messages import QUIET_SECONDS, continues, join_pieces, may_continue
from .turn_limiter import TurnLimiter

log = logging.getLogger(__name__)
MOST_STARTS = 5  # without progress, before a message is set aside
SUSPECT_STARTS = 3  # From here on, the message may be what kills the process.
SETTLING_SECONDS = 3  # How long the process must last before it starts a suspect.


class Lane(Enum):
    """A kind of entry. A chat runs one entry of each kind at a time."""

    TURN = auto()  # waits for everything before it but an ACT
    QUICK = auto()  # waits only for the commands and taps before it
    ACT = auto()  # an approved call outside the chat, which may wait long for a mail server or a device
    STOP = auto()


def lane_of(incoming: Incoming) -> Lane:
    if incoming.kind == "command" and incoming.command == "stop":
        return Lane.STOP
    if incoming.kind == "tap" and action_of(incoming.text) == ApproveAction.action:
        return Lane.ACT
    if incoming.kind in ("command", "tap") and not incoming.edited:
        return Lane.QUICK
    return Lane.TURN


class Dispatcher:
    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self._waiting: dict[Chat, list[Entry]] = {}  # Running entries stay here until they are finished.
        self._running: dict[tuple[Chat, Lane], Entry] = {}
        self._tasks = asyncio.TaskGroup()
        self._suspect_lock = asyncio.Lock()
        self._process_has_lasted = asyncio.Event()
        self._message_limiter = TurnLimiter()
        self._task_limiter = TurnLimiter()  # Apart, so that a crowd of tasks that fall due does not hold people up.
        self._handle: Callable[[Entry], Awaitable[None]] | None = None
        self._held: Counter[int] = Counter()  # by scope
        self.waiting_from: Counter[int] = Counter()  # by user
        inbox.on_arrival = self._add

    async def load(self) -> None:
        for entry in await self._inbox.unfinished():
            self._add(entry)

    async def run(self, handle: Callable[[Entry], Awaitable[None]]) -> None:
        """Pass each entry to `handle`, which finishes it, or changes its kind to have it queued again."""
        async with self._tasks:
            self._handle = handle
            try:
                for chat in list(self._waiting):
                    self._start_ready(chat)
                await asyncio.sleep(SETTLING_SECONDS)
                self._process_has_lasted.set()
                await asyncio.Event().wait()
            finally:
                self._handle = None

    async def refund_starts(self) -> None:
        """Take one start off each entry that an orderly stop cut off, since none of them caused it."""
        for entry in self._running.values():
            with suppress(Exception):
                await self._inbox.save_starts(entry, max(0, entry.starts - 1))

    async def stop(self, matches: Callable[[Entry], bool]) -> bool:
        """End the running turns that match, and wait until each has stored how it ended."""
        turns = [entry for entry in self.turns() if matches(entry)]
        await self.end(turns)
        return bool(turns)

    async def end(self, entries: list[Entry]) -> None:
        """Stop these, running or waiting, and wait until each has stored how it ended."""
        for entry in entries:
            entry.stopping.set()
            self._start_ready(entry.incoming.chat)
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
                self._start_ready(chat)

    def is_held(self, entry: Entry) -> bool:
        return self._inbox.scope_of(entry) in self._held

    def turns(self) -> list[Entry]:
        """The turns that are running."""
        return [entry for (_chat, lane), entry in self._running.items() if lane is Lane.TURN]

    def waiting(self) -> list[Entry]:
        """Every unfinished entry, running or not."""
        return [entry for entries in self._waiting.values() for entry in entries]

    def _add(self, entry: Entry) -> None:
        chat = entry.incoming.chat
        insort(self._waiting.setdefault(chat, []), entry, key=lambda entry: entry.id)
        self.waiting_from[entry.incoming.user] += 1
        turn = self._running.get((chat, Lane.TURN))
        if turn and not turn.finished.is_set() and is_stop_word(entry.incoming):
            entry.incoming = replace(entry.incoming, kind="command", command="stop", text="")
        elif turn and turn in self._waiting[chat] and self._burst_after(turn):
            turn.overtaken.set()
        self._start_ready(chat)

    def _remove(self, entry: Entry) -> None:
        chat = entry.incoming.chat
        user = entry.incoming.user
        self._waiting[chat].remove(entry)
        self.waiting_from[user] -= 1
        if not self._waiting[chat]:
            del self._waiting[chat]
        if not self.waiting_from[user]:
            del self.waiting_from[user]

    def _start_ready(self, chat: Chat) -> None:
        """Start each of a chat's entries that has nothing left to wait for."""
        if not self._handle:
            return
        is_first = True
        for entry in self._waiting.get(chat, []):
            lane = lane_of(entry.incoming)
            if self._may_start(chat, lane, entry, is_first):
                self._running[chat, lane] = entry
                self._tasks.create_task(self._run_entry(chat, lane, entry))
            if lane is not Lane.ACT:
                is_first = False

    def _may_start(self, chat: Chat, lane: Lane, entry: Entry, is_first: bool) -> bool:
        if (chat, lane) in self._running:
            return False
        if lane is Lane.TURN and not entry.stopping.is_set() and (not is_first or self.is_held(entry)):
            return False
        # An entry whose kind has just changed is still running in its old lane.
        return all(self._running.get((chat, other)) is not entry for other in Lane)

    async def _run_entry(self, chat: Chat, lane: Lane, entry: Entry) -> None:
        """Handle an entry, again after each failure, and then start what waited for it."""
        # A suspect runs alone, and in a process that has lasted without it, so that no other kill is blamed on it.
        is_suspect = lane is Lane.TURN and SUSPECT_STARTS <= entry.starts < MOST_STARTS
        if is_suspect:
            await self._process_has_lasted.wait()
        limiter = self._task_limiter if entry.incoming.kind == "task" else self._message_limiter
        async with (
            self._suspect_lock if is_suspect else nullcontext(),
            limiter.place() if lane is Lane.TURN else nullcontext(),
        ):
            MESSAGE_WAIT.observe(time.monotonic() - entry.arrived)
            await retry_forever("A message", partial(self._attempt, lane, entry))
        del self._running[chat, lane]
        if entry.finished.is_set():
            self._remove(entry)
            seconds = time.monotonic() - entry.arrived
            log.info("Handled a %s in chat %s in %.2f s", entry.incoming.kind, chat.id, seconds)
        self._start_ready(chat)

    async def _attempt(self, lane: Lane, entry: Entry) -> None:
        if entry.finished.is_set() or not self._handle:
            return
        try:
            if entry.resumed and not entry.is_starting_over:
                await self._inbox.save_starts(entry, entry.starts + 1)
            if lane is Lane.TURN and (entry.is_starting_over or not entry.progress):
                await self._gather(entry)
            await self._handle(entry)
        except Exception as error:
            entry.resumed = True
            if isinstance(error, UNAVAILABLE):  # That is no fault of the message.
                entry.starts -= 1
            raise

    async def _gather(self, entry: Entry) -> None:
        """Make one entry of this and of all that its sender has sent straight after it."""
        entry.is_starting_over = False
        await self._merge_pieces(entry)
        while True:
            entry.overtaken.clear()
            following = self._burst_after(entry)
            if not following:
                return
            await self._merge_pieces(following)
            if not may_join(entry.incoming, following.incoming):  # Its whole album is too much.
                return
            await self._inbox.merge(entry, join_burst([entry.incoming, following.incoming]), [following])
            self._remove(following)

    def _burst_after(self, entry: Entry) -> Entry | None:
        """The chat's next entry, if it can join this one."""
        entries = self._waiting[entry.incoming.chat]
        for following in entries[entries.index(entry) + 1 :][:1]:
            is_stopped = entry.stopping.is_set() or following.stopping.is_set()
            if not is_stopped and not following.progress and may_join(entry.incoming, following.incoming):
                return following
        return None

    async def _merge_pieces(self, entry: Entry) -> None:
        """Wait for the rest of an album or a split paste, and make one entry of it."""
        if entry.incoming.pieces > 1 or not may_continue(entry.incoming):
            return
        while True:
            pieces = self._pieces_from(entry)
            quiet_seconds = time.monotonic() - pieces[-1].arrived
            if quiet_seconds >= QUIET_SECONDS or not may_continue(pieces[-1].incoming):
                break
            await asyncio.sleep(min(0.1, QUIET_SECONDS - quiet_seconds))
        later_pieces = pieces[1:]
        if later_pieces:
            whole = join_pieces([piece.incoming for piece in pieces])
            await self._inbox.merge(entry, whole, later_pieces)
            for piece in later_pieces:
                self._remove(piece)

    def _pieces_from(self, first: Entry) -> list[Entry]:
        pieces = [first]
        for other in self._waiting[first.incoming.chat]:
            if other.id > first.id and continues(pieces[-1].incoming, other.incoming):
                pieces.append(other)
        return pieces
