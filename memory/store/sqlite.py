"""Connecting to SQLite."""

import sqlite3
from typing import Any

PRAGMAS = [
    "journal_mode = WAL",
    "synchronous = FULL",
    # Zeroing a deleted file in full would take as much room again, in the log. `erasing.scrub_disk` does that in place.
    "secure_delete = FAST",
    "journal_size_limit = 8000000",
    "cache_size = -500",  # kB. Each write empties the other connections' caches, so more would only idle.
]


class ConfiguredConnection(sqlite3.Connection):
    """Sets the pragmas as it opens, which it does in aiosqlite's thread."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for pragma in PRAGMAS:
            self.execute(f"PRAGMA {pragma}")


CONNECT_ARGUMENTS = {"factory": ConfiguredConnection, "timeout": 15, "isolation_level": "IMMEDIATE"}
