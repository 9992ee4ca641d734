"""Which message goes out next, and when."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from tools.kit.waiting import wait_for

PER_SECOND = 30  # Telegram's limit.
BULK_PER_SECOND = 25  # This leaves room for answers.
WINDOW_SECONDS = 1.05  # A second, and a margin.
RECORDING_SECONDS = 0.25


class SlidingWindow:
    """Lets at most so many pass in any one second. It is for one caller at a time."""

    def __init__(self, per_second: int) -> None:
        long_ago = -2
        self._passed_at: deque[float] = deque([long_ago] * per_second, maxlen=per_second)

    async def wait(self) -> None:
        seconds = self._passed_at[0] + WINDOW_SECONDS - time.monotonic()
        if seconds > 0:
            await asyncio.sleep(seconds)
        self._passed_at.append(time.monotonic())


class SendProgress(NamedTuple):
    sent: asyncio.Event
    recorded: asyncio.Event


class SendRateLimiter:
    """Keeps to the rate, with few messages sent and not yet recorded, since a kill has each of those sent again.

    A send waits for the one before to be recorded, unless that one is slow: no chat may hold up another.
    """

    def __init__(self) -> None:
        self._queue = asyncio.Lock()
        self._window = SlidingWindow(PER_SECOND)
        self._bulk_queue = asyncio.Lock()
        self._bulk_window = SlidingWindow(BULK_PER_SECOND)
        self._previous: SendProgress | None = None
        self._unrecorded: set[asyncio.Event] = set()
        self._closed = False

    async def wait_behind_answers(self) -> None:
        """Hold a bulk message back before it asks for a slot, so that an answer never finds many of them ahead."""
        async with self._bulk_queue:
            await self._bulk_window.wait()
            async with self._queue:
                pass

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[asyncio.Event]:
        """Wait until a send may begin. Set the event once it is sent, and leave the block once that is recorded."""
        async with self._queue:
            previous = self._previous
            if previous and await wait_for(previous.sent, 1 / PER_SECOND):
                await wait_for(previous.recorded, RECORDING_SECONDS)
            await self._window.wait()
            if self._closed:
                await asyncio.Event().wait()
            progress = SendProgress(sent=asyncio.Event(), recorded=asyncio.Event())
            self._previous = progress
        self._unrecorded.add(progress.recorded)
        try:
            yield progress.sent
        finally:
            progress.sent.set()
            progress.recorded.set()
            self._unrecorded.remove(progress.recorded)

    async def close(self) -> None:
        """Let no more sends begin, and wait for those that have."""
        self._closed = True
        for recorded in list(self._unrecorded):
            await recorded.wait()
