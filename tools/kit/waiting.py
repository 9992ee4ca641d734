"""Waiting and cancelling, with asyncio."""

import asyncio
from collections.abc import Coroutine, Iterable
from contextlib import suppress
from typing import Any


async def wait_for(event: asyncio.Event, seconds: float) -> bool:
    """Wait for the event, for this long at most, and return whether it came."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


async def first_of(*jobs: Coroutine[Any, Any, object]) -> None:
    """Run until one of the jobs ends or fails, and stop the others."""
    await _run_until(asyncio.FIRST_COMPLETED, jobs)


async def all_of(*jobs: Coroutine[Any, Any, object]) -> None:
    """Run the jobs side by side. If one fails, stop the others, which `gather` would leave running."""
    await _run_until(asyncio.FIRST_EXCEPTION, jobs)


async def _run_until(condition: str, jobs: Iterable[Coroutine[Any, Any, object]]) -> None:
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _running = await asyncio.wait(tasks, return_when=condition)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()


def raise_if_cancelled() -> None:
    """Raise CancelledError if the current task is being cancelled.

    Call it in a handler of every error, since a library can turn a cancellation into an error of its own.
    """
    task = asyncio.current_task()
    if task and task.cancelling():
        raise asyncio.CancelledError from None
