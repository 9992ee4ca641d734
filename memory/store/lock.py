"""The lock that keeps a second process from doing the same work. It is released when its process dies."""

import asyncio
import zlib
from typing import Self

from filelock import FileLock, Timeout
from sqlalchemy import func, select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from .database import VERSION_CHECK_SECONDS, WORKER, Database

CHECK_SECONDS = 0.25
SILENCE_SECONDS = 4
# So that the server drops the lock of a worker whose machine vanished.
KEEPALIVE = text(
    "SELECT set_config('tcp_keepalives_idle', '5', false), set_config('tcp_keepalives_interval', '2', false),"
    " set_config('tcp_keepalives_count', '3', false), set_config('application_name', 'scrubjay lock', false)"
)
CUT_OFF = text(
    "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity"
    " WHERE datname = current_database() AND usename = current_user AND application_name = :name"
).bindparams(name=WORKER)


class Lock:
    """A file lock beside a SQLite database, or a PostgreSQL advisory lock. Leaving its block releases it."""

    def __init__(self, db: Database, name: str = "worker") -> None:
        self._db = db
        self._number = zlib.crc32(f"scrubjay {name}".encode())
        self._file = FileLock(f"{db.url.database}-{name}.lock", blocking=False) if db.is_sqlite else None
        self._connection: AsyncConnection | None = None
        self._checking: asyncio.Task[object] | None = None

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

    async def cut_off_last_worker(self) -> None:
        """End the connections of the worker that had the lock before, and give it time to notice.

        It may not know yet that it has lost the lock. Without its connections it commits nothing, and stops.
        """
        if self._connection and await self._connection.scalar(CUT_OFF):
            await asyncio.sleep(VERSION_CHECK_SECONDS + CHECK_SECONDS)

    async def watch(self) -> None:
        """Return or raise as soon as the lock may have been lost, or the outcome of a commit is unknown."""
        if not self._connection:
            await asyncio.Event().wait()  # Nothing takes a file lock from a living process.
        lost = asyncio.create_task(self._db.lost_a_connection.wait())
        try:
            while self._connection and not lost.done():
                # It is left running, since cancelling a query on a silent connection takes seconds more.
                check = asyncio.create_task(self._connection.execute(select(1)))
                self._checking = check
                await asyncio.wait([check, lost], timeout=SILENCE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
                if not check.done():
                    return
                check.result()
                await asyncio.wait([lost], timeout=CHECK_SECONDS)
        finally:
            lost.cancel()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_error: object) -> None:
        if self._file:
            self._file.release()
        connection = self._connection
        if connection:
            self._connection = None
            if self._checking:
                self._checking.cancel()
                await asyncio.gather(self._checking, return_exceptions=True)
            await connection.invalidate()  # Back in the pool it would keep the lock.
            await connection.close()


async def is_in_use(db: Database) -> bool:
    async with Lock(db) as lock:
        return not await lock.try_acquire()
