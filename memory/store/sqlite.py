"""Connecting to SQLite."""

import sqlite3
from collections.abc import Callable
from typing import Any

import aiosqlite

# Zeroing a deleted file in full would take as much room again, in the log. `erasing.scrub_disk` does that in place.
PRAGMAS = ["journal_mode = WAL", "synchronous = FULL", "secure_delete = FAST", "journal_size_limit = 8000000"]
PRAGMAS += ["cache_size = -500"]  # kB. Each write empties the other connections' caches, so more would only idle.


class Connection(aiosqlite.Connection):
    """Makes the calls that cannot wait for the disk on the spot.

    aiosqlite sends every call to its thread and back, which costs more than most of our queries do.
    """

    _busy = False  # Stays set if a call is cancelled, since its thread may still be at work.

    async def _execute(self, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        if not self._busy and self._is_instant(fn):
            return fn(*args, **kwargs)
        self._busy = True
        outcome = await super()._execute(fn, *args, **kwargs)  # type: ignore[no-untyped-call]
        self._busy = False
        return outcome

    def _is_instant(self, fn: Callable[..., Any]) -> bool:
        name = getattr(fn, "__qualname__", "")
        return name in ("Connection.cursor", "Cursor.close") or (
            name == "Connection.rollback" and not self.in_transaction
        )


def connect(path: str, **_options: Any) -> Connection:
    def open_file() -> sqlite3.Connection:
        connection = sqlite3.connect(path, timeout=15, isolation_level="IMMEDIATE", check_same_thread=False)
        for pragma in PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")
        return connection

    connection = Connection(open_file, iter_chunk_size=64)
    connection._thread.daemon = True  # Or else one that is left open keeps the process from ending.
    return connection
