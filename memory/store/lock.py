"""Being the only one: a lock that dies with its process."""

import asyncio
import zlib
from typing import Self

from filelock import FileLock, Timeout
from sqlalchemy import func, select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from .database import Database

CHECK_SECONDS = 0.25
# So that the server drops the lock of a worker whose machine vanished.
KEEPALIVE = text(
    "SELECT set_config('tcp_keepalives_idle', '5', false), set_config('tcp_keepalives_interval', '2', false),"
    " set_config('tcp_keepalives_count', '3', false)"
)


class Lock:
    """A file lock beside a SQLite database, or a PostgreSQL advisory lock. Leaving its block releases it."""

    def __init__(self, db: Database, name: str = "worker") -> None:
        self._db, self._number = db, zlib.crc32(f"scrubjay {name}".encode())
        self._file = FileLock(f"{db.url.database}-{name}.lock", blocking=False) if db.is_sqlite else None
        self._connection: AsyncConnection | None = None

    async def try_acquire(self) -> bool:
        if self._file:
            try:
                self._file.acquire()
            except Timeout:
                return False
            return True
        if not self._connection:
            self._connection = await self._db.engine.connect()
            await self._connection.execution_options(isolation_level="AUTOCOMMIT")
            await self._connection.execute(KEEPALIVE)
        return bool(await self._connection.scalar(select(func.pg_try_advisory_lock(self._number))))

    async def wait(self) -> None:
        while not await self.try_acquire():
            await asyncio.sleep(CHECK_SECONDS)
        if self._connection:
            await asyncio.sleep(2 * CHECK_SECONDS)  # The last holder may be alive, and about to notice.

    async def watch(self) -> None:
        """Return or raise as soon as the lock may have been lost, or the outcome of a commit is unknown."""
        if not self._connection:
            await asyncio.Event().wait()  # Nothing takes a file lock from a living process.
        while self._connection and not self._db.lost_a_connection:
            await asyncio.wait_for(self._connection.execute(select(1)), 4)
            await asyncio.sleep(CHECK_SECONDS)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_error: object) -> None:
        if self._file:
            self._file.release()
        if connection := self._connection:
            self._connection = None
            await connection.invalidate()  # Back in the pool it would keep the lock.
            await connection.close()
