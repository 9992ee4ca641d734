"""Finding out whether each connection to PostgreSQL has a session to itself, as an advisory lock needs."""

from typing import Any

import psycopg
from sqlalchemy import URL, exc

from .postgres import CONNECT_SECONDS

ROUNDS = 6  # A quiet pool shows itself in the first. In a busy one, the answers could fit by chance for a while.


async def shares_sessions(url: URL) -> bool:
    """True behind a pooler in transaction or statement mode. It takes no lock and leaves nothing in a session.

    Such a pooler either gives one client two server processes in turn, or gives two clients the same one.
    """
    try:
        async with await _connect(url) as first:
            first_process = await _server_process(first)
            if first_process == first.info.backend_pid:
                return False  # A pooler makes up the id that it greets a client with.
            async with await _connect(url) as second:
                second_process = await _server_process(second)
                if second_process == first_process:
                    return True
                # Each asks twice running, or a pool that rotates two processes would keep in step with the clients.
                for connection in [second, first, first, second] * ROUNDS:
                    expected = first_process if connection is first else second_process
                    if await _server_process(connection) != expected:
                        return True
    except psycopg.Error as error:
        raise exc.OperationalError(None, None, error) from None
    return False


async def _connect(url: URL) -> psycopg.AsyncConnection[Any]:
    """Connect with no prepared statements and no engine, whose first queries already fail in statement mode."""
    _positional, address = url.get_dialect()().create_connect_args(url)
    address.update(connect_timeout=CONNECT_SECONDS, client_encoding="utf8")
    return await psycopg.AsyncConnection.connect(autocommit=True, prepare_threshold=None, **address)


async def _server_process(connection: psycopg.AsyncConnection[Any]) -> int:
    cursor = await connection.execute("SELECT pg_backend_pid()")
    rows = await cursor.fetchall()
    return int(rows[0][0])
