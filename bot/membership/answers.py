"""Asking the channel whether someone is in a group, and remembering what it said."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import NamedTuple, TypeAlias

from cachetools import LRUCache

from bot.messages import Channel, Moved, Refused, TryLater
from tools.kit.groups import Member

log = logging.getLogger(__name__)

ASKING_SECONDS = 2
MOST_AT_ONCE = 10


class Pair(NamedTuple):
    group: int
    user: int


class Answer(NamedTuple):
    is_in: bool | None  # None if the channel would not say,
    at: float  # on the monotonic clock
    in_outage: bool = False  # as when it could not be reached.

    @property
    def age(self) -> float:
        return time.monotonic() - self.at


OnAnswer: TypeAlias = Callable[[Pair, Member | None], Awaitable[None]]  # With no member, they are not in it.


class Answers:
    def __init__(self, channel: Channel, on_answer: OnAnswer, on_change: Callable[[], None]) -> None:
        self._channel = channel
        self._on_answer = on_answer
        self._on_change = on_change
        self._latest: LRUCache[Pair, Answer] = LRUCache(50_000)
        self._asking: dict[Pair, asyncio.Task[None]] = {}
        self._overtaken: set[Pair] = set()  # News has come since they were asked about.
        self._places = asyncio.Semaphore(MOST_AT_ONCE)

    def get(self, pair: Pair) -> Answer | None:
        return self._latest.get(pair)

    def note_left(self, pair: Pair) -> None:
        self._latest[pair] = Answer(False, time.monotonic())
        self._note_news(pair)

    def doubt_absence(self, pair: Pair) -> None:
        """Drop a no, since the user has just been seen there."""
        answer = self._latest.get(pair)
        if answer and answer.is_in is False:
            del self._latest[pair]
            self._note_news(pair)

    async def ask(self, pairs: Iterable[Pair]) -> None:
        """Ask about these side by side, and wait for the answers."""
        tasks = [self.start_asking(pair) for pair in pairs]
        if tasks:
            await asyncio.wait(tasks)

    def start_asking(self, pair: Pair) -> asyncio.Task[None]:
        if pair not in self._asking:
            self._asking[pair] = asyncio.create_task(self._ask_and_keep(pair))
        return self._asking[pair]

    def cancel(self) -> None:
        for task in self._asking.values():
            task.cancel()

    def _note_news(self, pair: Pair) -> None:
        if pair in self._asking:
            self._overtaken.add(pair)
        self._on_change()

    async def _ask_and_keep(self, pair: Pair) -> None:
        try:
            answer, member = await self._ask_channel(pair)
            if pair in self._overtaken:
                return
            self._latest[pair] = answer
            self._on_change()
            if answer.is_in is not None:
                await self._on_answer(pair, member)
        except Exception:  # The answer holds all the same, and the next one is stored.
            log.exception("Who is in the group %s could not be stored", pair.group)
        finally:
            del self._asking[pair]
            self._overtaken.discard(pair)

    async def _ask_channel(self, pair: Pair) -> tuple[Answer, Member | None]:
        asked_at = time.monotonic()
        try:
            async with asyncio.timeout(ASKING_SECONDS), self._places:
                member = await self._channel.find_member(pair.group, pair.user)
        except (TryLater, TimeoutError):
            return Answer(None, asked_at, in_outage=True), None
        except (Refused, Moved):
            return Answer(None, asked_at), None
        return Answer(member is not None, asked_at), member
