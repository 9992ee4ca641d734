"""Waiting, and trying again."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import suppress
from itertools import chain, repeat
from typing import Any, TypeVar

from memory.store.outages import UNAVAILABLE, is_full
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
