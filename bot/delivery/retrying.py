"""Trying again after a failure, with pauses that grow."""

import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, retry_if_exception_type

from bot.config import StartError
from bot.messages import TryLater
from memory.store.outages import UNAVAILABLE, is_full
from tools.kit.waiting import raise_if_cancelled

log = logging.getLogger(__name__)
Outcome = TypeVar("Outcome")
PAUSES = (0.5, 1, 2, 4, 5)  # Seconds. The last one repeats.


def pause_after(failures: int) -> float:
    """The seconds to wait after this many failures in a row."""
    return PAUSES[min(failures, len(PAUSES)) - 1]


async def retry_forever(name: str, work: Callable[[], Awaitable[Outcome]]) -> Outcome:
    """Run `work` again after each failure, until it returns. Only a StartError or a cancellation ends it sooner."""

    retrying = AsyncRetrying(
        retry=retry_if_exception(partial(_report_if_retryable, name)),
        wait=lambda state: pause_after(state.attempt_number),
    )
    return await retrying(_attempt, work)


async def retry_until_reachable(work: Callable[[], Awaitable[Outcome]], *, obey_asked_wait: bool = False) -> Outcome:
    """Run `work` again for as long as it raises TryLater, which is logged, or tenacity's TryAgain, which is not.

    With `obey_asked_wait`, a wait that Telegram asks for is added to the pause.
    """

    def wait(state: RetryCallState) -> float:
        pause = pause_after(state.attempt_number)
        error = _error_of(state)
        if obey_asked_wait and isinstance(error, TryLater) and error.seconds:
            return error.seconds + pause
        return pause

    retrying = AsyncRetrying(retry=retry_if_exception_type(TryLater), wait=wait, before_sleep=_warn_if_out_of_reach)
    return await retrying(_attempt, work)


async def _attempt(work: Callable[[], Awaitable[Outcome]]) -> Outcome:
    """Run `work`. tenacity awaits only what is declared async, which a lambda is not."""
    return await work()


def report_failure(name: str, error: Exception) -> None:
    """Log why the work of this name failed, and will be tried again."""
    if isinstance(error, TryLater):
        log.warning("%s is waiting: Telegram is out of reach", name)
    elif not isinstance(error, (*UNAVAILABLE, TimeoutError)):
        log.error("%s failed, and will be tried again", name, exc_info=error)
    elif is_full(error):
        log.error("%s is waiting: the database's disk is full or failing. Make room and it goes on by itself", name)
    else:
        log.error("%s is waiting: the database is out of reach, locked or read-only", name)


def _report_if_retryable(name: str, error: BaseException) -> bool:
    if isinstance(error, StartError) or not isinstance(error, Exception):
        return False
    raise_if_cancelled()  # A query that is cancelled on a dead connection ends in the connection's error.
    report_failure(name, error)
    return True


def _warn_if_out_of_reach(state: RetryCallState) -> None:
    if isinstance(_error_of(state), TryLater):
        log.warning("Telegram is out of reach, and will be tried again")


def _error_of(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None
