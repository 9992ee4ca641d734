"""Keeping background work off a local server while a user waits, since it may have only one slot."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from tools.kit.waiting import wait_for

from .base import Step

QUIET_SECONDS = 5  # Longer than the tools between two steps of a turn usually take.


class RightOfWay:
    def __init__(self) -> None:
        self._users_waiting = 0
        self._is_used = asyncio.Event()
        self._is_free = asyncio.Event()
        self._is_free.set()
        self._has_been_used = False

    async def for_user(self, ask: Callable[[], Awaitable[Step]]) -> Step:
        self._users_waiting += 1
        self._has_been_used = True
        self._is_free.clear()
        self._is_used.set()
        try:
            return await ask()
        finally:
            self._users_waiting -= 1
            if not self._users_waiting:
                self._is_used.clear()
                self._is_free.set()

    async def in_background(self, ask: Callable[[], Coroutine[Any, Any, Step]]) -> Step:
        """Ask once the server is quiet. When a user comes, hang up, which frees the slot, and start again later."""
        while True:
            await self._wait_until_quiet()
            asking = asyncio.create_task(ask())
            user_comes = asyncio.create_task(self._is_used.wait())
            try:
                await asyncio.wait([asking, user_comes], return_when=asyncio.FIRST_COMPLETED)
            finally:
                asking.cancel()
                user_comes.cancel()
                await asyncio.wait([asking])
            if not asking.cancelled():
                return asking.result()

    async def _wait_until_quiet(self) -> None:
        while self._has_been_used:
            await self._is_free.wait()
            self._has_been_used = False
            await wait_for(self._is_used, QUIET_SECONDS)
