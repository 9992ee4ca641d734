"""Waiting, and trying again."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from itertools import chain, repeat
from typing import TypeVar

from bot.config import StartError
from bot.messages import Later
from memory.store.outages import UNAVAILABLE, is_full
from tools.kit.waiting import raise_if_cancelled

log = logging.getLogger(__name__)
Outcome = TypeVar("Outcome")


def pauses() -> Iterator[float]:
    return chain((0.5, 1, 2, 4), repeat(5))


async def retry_forever(name: str, work: Callable[[], Awaitable[Outcome]]) -> Outcome:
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
