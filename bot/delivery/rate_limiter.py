"""Which message goes out next, and when."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tools.kit.waiting import wait_for

PER_SECOND, BULK_PER_SECOND = 30, 25  # Telegram's limit, and what leaves room for answers.
RECORDING_SECONDS = 0.25


class Pace:
    """At most so many in any one second, for one caller at a time."""

    def __init__(self, per_second: int) -> None:
        self._passed: deque[float] = deque([-2] * per_second, per_second)

    async def wait(self) -> None:
        if (seconds := self._passed[0] + 1.05 - time.monotonic()) > 0:
            await asyncio.sleep(seconds)
        self._passed.append(time.monotonic())


class SendRateLimiter:
    """Keeps to the pace, with few messages sent and not yet recorded, since a kill has each of those sent again.

    A send waits for the one before to be recorded, unless that one is slow: no chat may hold up another.
    """

    def __init__(self) -> None:
        self._queue, self._pace = asyncio.Lock(), Pace(PER_SECOND)
        self._bulk_queue, self._bulk_pace = asyncio.Lock(), Pace(BULK_PER_SECOND)
        self._ahead: tuple[asyncio.Event, asyncio.Event] | None = None
        self._unrecorded: set[asyncio.Event] = set()
        self._closed = False

    async def give_way(self) -> None:
        """Bulk waits here before it takes a turn, so that an answer never finds much of it ahead."""
        async with self._bulk_queue:
            await self._bulk_pace.wait()
            async with self._queue:
                pass

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[asyncio.Event]:
        """Set the event once the message is sent, and leave the block once that is recorded."""
        async with self._queue:
            if (ahead := self._ahead) and await wait_for(ahead[0], 1 / PER_SECOND):
                await wait_for(ahead[1], RECORDING_SECONDS)
            await self._pace.wait()
            if self._closed:
                await asyncio.Event().wait()
            self._ahead = sent, recorded = asyncio.Event(), asyncio.Event()
        self._unrecorded.add(recorded)
        try:
            yield sent
        finally:
            sent.set()
            recorded.set()
            self._unrecorded.remove(recorded)

    async def close(self) -> None:
        """Let no more sends begin, and wait for those that have."""
        self._closed = True
        for recorded in list(self._unrecorded):
            await recorded.wait()
