"""Reading each new photo and document once, and dropping what is left of earlier files, in the background."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from memory.store.database import Database
from tools.kit.jobs import Runtime, job
from tools.kit.looking import NotNow
from tools.kit.waiting import wait_for

from . import bundle_store, unread_store
from .remembering import remember_file, remember_photo

LONGEST_SLEEP_SECONDS = 30
SECONDS_BETWEEN_DROPS = 600

Unread = TypeVar("Unread")


@job("Reading photos")
async def read_photos(runtime: Runtime) -> None:
    changed = asyncio.Event()
    unread_store.on_new_photo(runtime.db, changed.set)
    await _read_each(runtime, changed, unread_store.take_unread_photo, remember_photo)


@job("Reading files")
async def read_files(runtime: Runtime) -> None:
    changed = asyncio.Event()
    unread_store.on_unread_file(runtime.db, changed.set)
    await _read_each(runtime, changed, unread_store.take_unread_file, remember_file)


@job("Dropping earlier files")
async def drop_earlier_files(runtime: Runtime) -> None:
    """Drop the contents that were kept for an Undo whose receipt has since expired or been forgotten."""
    while True:
        await asyncio.sleep(SECONDS_BETWEEN_DROPS)
        async with runtime.db.transaction() as tx:
            await bundle_store.drop_unused(tx)


async def _read_each(
    runtime: Runtime,
    changed: asyncio.Event,
    take: Callable[[Database, float], Awaitable[Unread | None]],
    remember: Callable[[Runtime, Unread], Awaitable[None]],
) -> None:
    """Read one at a time. Taking one puts off its next try, so neither a failure nor a kill needs anything more."""
    while True:
        changed.clear()
        unread = await take(runtime.db, time.time())
        if unread:
            with suppress(NotNow):
                await remember(runtime, unread)
        else:
            await wait_for(changed, LONGEST_SLEEP_SECONDS)
