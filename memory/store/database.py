"""One way to read and write, on SQLite and on PostgreSQL."""

import asyncio
import json
import secrets
import shutil
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

from sqlalchemy import URL, CursorResult, ExceptionContext, Executable, Row, Table, bindparam, event, exc, select, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from .columns import storable
from .outages import UNAVAILABLE as UNAVAILABLE
from .outages import is_statements_fault
from .sqlite import CONNECT_ARGUMENTS
from .tables import marks

Record: TypeAlias = Row[*tuple[Any, ...]]
Values: TypeAlias = Mapping[str, Any] | Sequence[Mapping[str, Any]] | None
# Told of a row before and after a committed change. With both missing, any row may have changed.
Listener: TypeAlias = Callable[[Record | None, Record | None], None]

VERSION_CHECK_SECONDS = 0.5
WORKER = "scrubjay worker"  # What PostgreSQL knows its connections by.
READ_ONLY = "25006"  # PostgreSQL's code for a write in a read-only transaction.
SMALL_BYTES = 4000  # Less than this is stored like any message.
RESERVE_BYTES = 5_000_000  # For what the write-ahead log already holds, and for the chats to go on.
MARK = select(marks.c.value).where(marks.c.name == bindparam("name"))
REUSABLE_BYTES = text("SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size")


class Reader:
    """The reads that a database and a transaction both offer."""

    async def rows(self, query: Executable, values: Values = None) -> Sequence[Record]:
        raise NotImplementedError

    async def row(self, query: Executable, values: Values = None) -> Record | None:
        rows = await self.rows(query, values)
        return rows[0] if rows else None

    async def value(self, query: Executable, values: Values = None) -> Any:
        row = await self.row(query, values)
        return row[0] if row else None

    async def mark(self, name: str) -> str | None:
        """Read a note that the bot keeps for itself, such as how far a job has got."""
        found: str | None = await self.value(MARK, {"name": name})
        return found


class Transaction(Reader):
    def __init__(self, db: "Database", connection: AsyncConnection) -> None:
        self.db = db
        self.connection = connection
        self.on_commit: list[Callable[[], object]] = []
        self.on_rollback: list[Callable[[], object]] = []
        self._added_bytes = 0

    async def execute(self, statement: Executable, values: Values = None) -> CursorResult[*tuple[Any, ...]]:
        return await self.connection.execute(statement, values)

    async def rows(self, query: Executable, values: Values = None) -> Sequence[Record]:
        return (await self.execute(query, values)).all()

    async def insert(self, table: Table, **values: Any) -> Record:
        row = (await self.execute(table.insert().returning(table), values)).one()
        self.changed(table, None, row)
        return row

    async def has_room_for(self, size: int) -> bool:
        """Whether so many more bytes fit, first in SQLite's log and then in its file.

        A write that fitted only in the log could never leave it, and would end all writing.
        """
        self._added_bytes += size
        if not self.db.is_sqlite or self._added_bytes < SMALL_BYTES or not size:
            return True
        reusable = await self.value(REUSABLE_BYTES)
        needed = size + max(0, self._added_bytes - reusable) + RESERVE_BYTES
        folder = Path(str(self.db.url.database)).parent
        return bool(needed <= shutil.disk_usage(folder).free)

    async def set_mark(self, name: str, value: object) -> None:
        await self.execute(self.db.put(marks, {"name": name}, {"value": str(value)}))

    def after(self, callback: Callable[[], object]) -> None:
        """Call back once this transaction is committed."""
        self.on_commit.append(callback)

    def changed(self, table: Table, before: Record | None = None, after: Record | None = None) -> None:
        """Tell the table's listeners of a change once it is committed. Name no row if many changed."""
        self.after(partial(self.db.tell, table, before, after))


class Database(Reader):
    def __init__(self, url: URL, *, is_worker: bool = False) -> None:
        """Set up the connections. Any process but the worker announces its writes, so that the worker notices."""
        self.url = url
        self._announces_writes = not is_worker
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self._listeners: defaultdict[Table, list[Listener]] = defaultdict(list)
        self._writing: AbstractAsyncContextManager[None] = nullcontext()
        self._queueing: AbstractAsyncContextManager[None] = nullcontext()
        if self.is_sqlite:  # It takes one writer at a time, and its own way of waiting is to sleep and try again.
            self._writing = asyncio.Lock()
            self._queueing = asyncio.Lock()  # Transactions wait here first, so `execute_at_once` can pass them.
        self._scope_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self.before_move: list[Callable[[Transaction, int, int], Awaitable[None]]] = []  # See moving.py.
        self.moved: dict[int, int] = {}  # The new id of each group that has become a supergroup.
        self.lost_a_connection = asyncio.Event()
        self.engine = self._create_engine(is_worker, pool_size=5)
        # With no BEGIN and no ROLLBACK, a read is one round trip and not three.
        autocommit = {"isolation_level": "AUTOCOMMIT", "skip_autocommit_rollback": True}
        self._reading_engine = self._create_engine(is_worker, pool_size=3 if self.is_sqlite else 4, **autocommit)
        self._autocommit_engine = self._create_engine(is_worker, pool_size=1, **autocommit)

    def _create_engine(self, is_worker: bool, **options: Any) -> AsyncEngine:
        if self.is_sqlite:
            options["connect_args"] = CONNECT_ARGUMENTS
        else:
            from .postgres import engine_options

            options |= engine_options(WORKER if is_worker else None)
        engine = create_async_engine(
            self.url,
            json_serializer=lambda value: storable(json.dumps(value, ensure_ascii=False)),
            hide_parameters=True,
            max_overflow=0,
            pool_use_lifo=True,
            **options,
        )
        event.listen(engine.sync_engine, "handle_error", self._note_error, retval=True)
        return engine

    async def rows(self, query: Executable, values: Values = None) -> Sequence[Record]:
        async with self._reading_engine.connect() as connection:
            return (await connection.execute(query, values)).all()

    @asynccontextmanager
    async def transaction(self, scope: int | None = None) -> AsyncIterator[Transaction]:
        """Run a block in a transaction, and commit at its end.

        Inside, read through the transaction and wait for nothing but the database. Those that name one `scope` run
        one after another, so each sees what the one before did.
        """
        async with self._queue_for(scope), self._writing, self.engine.connect() as connection:
            tx = Transaction(self, connection)
            committing = False
            try:
                yield tx
                if self._announces_writes:
                    await tx.set_mark("version", secrets.token_hex(8))
                committing = True
                await connection.commit()
            except BaseException as error:
                if committing and isinstance(error, asyncio.CancelledError):
                    self.tell_all()  # It may have gone through.
                else:
                    for callback in tx.on_rollback:
                        callback()
                raise
            for callback in tx.on_commit:
                callback()

    def _queue_for(self, scope: int | None) -> AbstractAsyncContextManager[None]:
        if self.is_sqlite or scope is None:
            return self._queueing
        return self._scope_locks.setdefault(scope, asyncio.Lock())

    def no_writes(self) -> AbstractAsyncContextManager[None]:
        """Hold this process's writes to SQLite back, while another process needs the file."""
        return self._writing

    def scope_now(self, scope: int) -> int:
        return self.moved.get(scope, scope)

    async def execute(self, statement: Executable, values: Values = None) -> int:
        """Run one write by itself, and count the rows that it touched."""
        async with self.transaction() as tx:
            return (await tx.execute(statement, values)).rowcount

    async def execute_at_once(self, statement: Executable, values: Values = None) -> int:
        """Run one write that races a kill: it passes the queue, commits itself, and is not announced."""
        async with self._writing, self._autocommit_engine.connect() as connection:
            return (await connection.execute(statement, values)).rowcount

    def upsert(self, table: Table) -> sqlite.Insert:
        """An insert with the `on_conflict_do_*` methods, which both dialects spell alike."""
        if self.is_sqlite:
            return sqlite.insert(table)
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)  # type: ignore[return-value]

    def put(self, table: Table, key: Mapping[str, Any], values: Mapping[str, Any], **if_new: Any) -> sqlite.Insert:
        """A statement that gives the row with this key these values, whether or not it exists yet."""
        row = self.upsert(table).values({**key, **values, **if_new})
        if not values:
            return row.on_conflict_do_nothing()
        return row.on_conflict_do_update(index_elements=key, set_=values)

    def listen(self, table: Table, listener: Listener) -> None:
        self._listeners[table].append(listener)

    def tell(self, table: Table, before: Record | None, after: Record | None) -> None:
        for listener in self._listeners[table]:
            listener(before, after)

    def tell_all(self) -> None:
        for table in list(self._listeners):
            self.tell(table, None, None)

    async def notice_other_writers(self) -> None:
        """Tell every listener whenever the command line or the terminal chat has written."""
        seen = None
        while True:
            version = await self.mark("version")
            if version != seen:
                seen = version
                self.tell_all()
            await asyncio.sleep(VERSION_CHECK_SECONDS)

    def _note_error(self, context: ExceptionContext) -> Exception | None:
        """Note a lost connection, and return another error to raise where the driver's would mislead."""
        error = context.original_exception
        # After a failover, this connection may lead to what is now a replica.
        read_only = getattr(error, "sqlstate", None) == READ_ONLY
        context.is_disconnect |= read_only
        # SQLAlchemy also calls it a disconnect when a task is cancelled in mid-query.
        if context.is_disconnect and isinstance(error, Exception):
            self.lost_a_connection.set()
        if read_only:
            return exc.OperationalError(None, None, error, connection_invalidated=True)
        never_succeeds = context.statement and not context.is_disconnect and is_statements_fault(error)
        if never_succeeds and isinstance(context.sqlalchemy_exception, UNAVAILABLE):
            return exc.DatabaseError(None, None, error)
        return None

    async def aclose(self) -> None:
        await self.engine.dispose()
        await self._reading_engine.dispose()
        await self._autocommit_engine.dispose()
