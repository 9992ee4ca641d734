"""Spreading a crowd of turns out, since each holds its whole prompt for as long as it runs."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

# Unless the process is too busy, at least 50 turns a second pass, and Telegram takes only 30 answers.
PLACES = 8
HOLD_SECONDS = 0.15
MOST_HOLDS = 6
BUSY_SHARE = 0.9  # of the time, spent by the event loop on work


class TurnLimiter:
    def __init__(self) -> None:
        self._places = asyncio.Semaphore(PLACES)

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        """Take a place until the block ends, or for a moment at most, so that slow models and tools hold nobody up."""
        await self._places.acquire()
        place = _Place(self._places)
        try:
            yield
        finally:
            place.free()


class _Place:
    """Frees itself after a moment. While the event loop has no time to spare, it stays for a few more.

    More turns at once would then only take more memory, and be slow enough to need previews.
    """

    def __init__(self, places: asyncio.Semaphore) -> None:
        self._places = places
        self._is_free = False
        self._hold(MOST_HOLDS)

    def free(self) -> None:
        self._timer.cancel()
        if not self._is_free:
            self._is_free = True
            self._places.release()

    def _hold(self, holds_left: int) -> None:
        loop = asyncio.get_running_loop()
        self._timer = loop.call_later(HOLD_SECONDS, self._end_hold, holds_left - 1, time.thread_time())

    def _end_hold(self, holds_left: int, worked_before: float) -> None:
        is_busy = time.thread_time() - worked_before > BUSY_SHARE * HOLD_SECONDS
        if is_busy and holds_left:
            self._hold(holds_left)
        else:
            self.free()
