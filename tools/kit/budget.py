"""A quantity that tasks share, such as megabytes of memory, handed out first come, first served."""

import asyncio
from collections import deque


class Budget:
    def __init__(self, total: int) -> None:
        self._free = total
        self._total = total
        self._waiting: deque[tuple[int, asyncio.Future[None]]] = deque()

    async def take(self, amount: int) -> None:
        """Wait until that much is free and all who asked earlier have theirs."""
        if amount > self._total:
            raise ValueError(f"{amount} is more than the whole budget of {self._total}.")
        granted = asyncio.get_running_loop().create_future()
        self._waiting.append((amount, granted))
        self._grant()
        try:
            await granted
        except asyncio.CancelledError:
            self.give_back(0 if granted.cancelled() else amount)
            raise

    def give_back(self, amount: int) -> None:
        self._free += amount
        self._grant()

    def _grant(self) -> None:
        while self._waiting:
            amount, granted = self._waiting[0]
            if not granted.cancelled():
                if amount > self._free:
                    return
                self._free -= amount
                granted.set_result(None)
            self._waiting.popleft()
