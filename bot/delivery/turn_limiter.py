"""Spreading a crowd of turns out, since each holds its whole prompt for as long as it runs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

# At least 40 turns a second pass, and Telegram takes only 30 answers.
PLACES = 20
HOLD_SECONDS = 0.5


class TurnLimiter:
    def __init__(self) -> None:
        self._places = asyncio.Semaphore(PLACES)

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        """Take a place until the block ends, or for a moment at most, so that slow models and tools hold nobody up."""
        await self._places.acquire()
        free_once = cache(self._places.release)
        timer = asyncio.get_running_loop().call_later(HOLD_SECONDS, free_once)
        try:
            yield
        finally:
            timer.cancel()
            free_once()
