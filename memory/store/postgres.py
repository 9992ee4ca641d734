"""Connecting to PostgreSQL."""

from typing import Any, Self

from psycopg import AsyncCursor

CONNECT_SECONDS = 10
RECYCLE_SECONDS = 240  # Hosts' proxies drop connections that stay idle.


class BinaryCursor(AsyncCursor[Any]):
    """As text, a file would come in hex, and decoding that would stall every chat."""

    async def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        options["binary"] = "pg_catalog." not in str(query)  # SQLAlchemy can read the schema only as text.
        return await super().execute(query, params, **options)


def engine_options(name: str | None) -> dict[str, Any]:
    arguments = {"connect_timeout": CONNECT_SECONDS, "client_encoding": "utf8", "application_name": name}
    return {"connect_args": arguments | {"cursor_factory": BinaryCursor}, "pool_recycle": RECYCLE_SECONDS}
