"""Connecting to PostgreSQL."""

from typing import Any, Self, TypedDict

from psycopg import AsyncCursor

CONNECT_SECONDS = 10
RECYCLE_SECONDS = 240  # Hosts' proxies drop connections that stay idle.


class BinaryCursor(AsyncCursor[Any]):
    """Reads results in binary.

    As text, a file comes in hex. With 10 MB documents, decoding that stalls the event loop for 100 ms, against 30 ms.
    """

    async def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        options["binary"] = "pg_catalog." not in str(query)  # SQLAlchemy can read the schema only as text.
        return await super().execute(query, params, **options)


class EngineOptions(TypedDict):
    connect_args: dict[str, object]
    pool_recycle: int


def engine_options(name: str | None) -> EngineOptions:
    arguments = {
        "connect_timeout": CONNECT_SECONDS,
        "client_encoding": "utf8",
        "application_name": name,
        "cursor_factory": BinaryCursor,
    }
    return EngineOptions(connect_args=arguments, pool_recycle=RECYCLE_SECONDS)
