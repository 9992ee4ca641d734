"""Reading each new photo and document once, in the background."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from memory.store.database import Database
from tools.kit.jobs import Runtime, job
from tools.kit.looking import NotNow
from tools.kit.waiting import wait_for

from . import store
from .remembering import remember_file, remember_photo

LONGEST_SLEEP_SECONDS = 30

Unread = TypeVar("Unread")


@job("Reading photos")
async def read_photos(runtime: Runtime) -> None:
    changed = asyncio.Event()
    store.on_new_photo(runtime.db, changed.set)
    await _read_each(runtime, changed, store.take_unread_photo, remember_photo)


@job("Reading files")
async def read_files(runtime: Runtime) -> None:
    changed = asyncio.Event()
    store.on_unread_file(runtime.db, changed.set)
    await _read_each(runtime, changed, store.take_unread_file, remember_file)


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
