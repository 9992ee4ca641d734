"""Waiting, and trying again."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, suppress
from itertools import chain, repeat
from typing import Any, TypeVar

from memory.store.database import UNAVAILABLE, is_full
from tools.kit.cancellation import raise_if_cancelled

from ..config import StartError
from ..messages import Later

log = logging.getLogger(__name__)
Outcome = TypeVar("Outcome")


def pauses() -> Iterator[float]:
    return chain((0.5, 1, 2, 4), repeat(5))


async def wait_for(event: asyncio.Event, seconds: float) -> bool:
    """Whether the event came in time."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


async def first_of(*jobs: Coroutine[Any, Any, object]) -> None:
    """Run until one of the jobs ends or fails, and stop the others."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _running = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    done.pop().result()


async def persevere(name: str, work: Callable[[], Awaitable[Outcome]]) -> Outcome:
    """Run `work` again after each failure, until it returns."""
    waits = pauses()
    while True:
        try:
            return await work()
        except StartError:
            raise
        except Exception as error:
            raise_if_cancelled()  # A query that is cancelled on a dead connection ends in the connection's error.
            report(name, error)
        await asyncio.sleep(next(waits))


def report(name: str, error: Exception) -> None:
    if isinstance(error, Later):
        log.warning("%s is waiting: Telegram is out of reach", name)
    elif not isinstance(error, (*UNAVAILABLE, TimeoutError)):
        log.error("%s failed, and will be tried again", name, exc_info=error)
    elif is_full(error):
        log.error("%s is waiting: the database's disk is full or failing. Make room and it goes on by itself", name)
    else:
        log.error("%s is waiting: the database is out of reach, locked or read-only", name)


class SingleFile:
    """Keeps few messages sent and not yet recorded, since a kill has each of those sent again.

    A send waits for the one before to be recorded, unless that one is slow: no chat may hold up another.
    """

    RECORDING_SECONDS = 0.25

    def __init__(self, patience: float) -> None:
        self._patience, self._queue = patience, asyncio.Lock()
        self._ahead: tuple[asyncio.Event, asyncio.Event] | None = None
        self._unrecorded: set[asyncio.Event] = set()
        self._closed = False

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[asyncio.Event]:
        """Set the event once the message is sent, and leave the block once that is recorded."""
        async with self._queue:
            if (ahead := self._ahead) and await wait_for(ahead[0], self._patience):
                await wait_for(ahead[1], self.RECORDING_SECONDS)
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


class Pace:
    """At most so many in any one second."""

    def __init__(self, per_second: int) -> None:
        self._slots: deque[float] = deque([-1] * per_second, per_second)

    def reserve(self) -> float:
        """Take the next place, and return the seconds until it comes."""
        now = time.monotonic()
        self._slots.append(max(now, self._slots[0] + 1.05))
        return self._slots[-1] - now
