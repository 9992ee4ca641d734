"""A cache with a limit of bytes, which gives way to what one search needs."""

import math
from collections.abc import Callable
from typing import TypeVar

from cachetools import LRUCache

Key = TypeVar("Key")
Value = TypeVar("Value")


class ByteCache(LRUCache[Key, Value]):
    def __init__(self, limit: int, size_of: Callable[[Value], int]) -> None:
        super().__init__(math.inf, size_of)
        self._limit = limit

    def trim(self, keep: int) -> None:
        """Drop the least recently used until the limit holds, but never the last `keep`.

        Those are one viewer's spaces, which would otherwise push each other out in every search.
        """
        while self.currsize > self._limit and len(self) > keep:
            self.popitem()
