"""A timeout whose clock stands still while its work waits for others' to end."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar


class _Clock:
    def __init__(self, timeout: asyncio.Timeout) -> None:
        self.is_over = False
        self._timeout = timeout
        self._pauses = 0
        self._seconds_left = 0.0

    def pause(self) -> None:
        self._pauses += 1
        deadline = self._timeout.when()
        if deadline is not None:
            self._seconds_left = deadline - asyncio.get_running_loop().time()
            self._set(None)

    def resume(self) -> None:
        self._pauses -= 1
        if not self._pauses:
            self._set(asyncio.get_running_loop().time() + self._seconds_left)

    def _set(self, deadline: float | None) -> None:
        if not self.is_over and not self._timeout.expired():
            self._timeout.reschedule(deadline)


_clock: ContextVar[_Clock | None] = ContextVar("clock", default=None)


@asynccontextmanager
async def pausable_timeout(seconds: float) -> AsyncIterator[None]:
    """Like `asyncio.timeout`, but the time spent within `timeout_paused` does not count."""
    async with asyncio.timeout(seconds) as timeout:
        clock = _Clock(timeout)
        token = _clock.set(clock)
        try:
            yield
        finally:
            clock.is_over = True  # A task that was started here may live on.
            _clock.reset(token)


@contextmanager
def timeout_paused() -> Iterator[None]:
    clock = _clock.get()
    if clock:
        clock.pause()
    try:
        yield
    finally:
        if clock:
            clock.resume()
