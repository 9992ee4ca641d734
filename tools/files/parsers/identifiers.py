"""The names of tables and columns in SQL."""

import re
import sqlite3
import unicodedata
from collections.abc import Container
from contextlib import closing

LONGEST_IDENTIFIER = 30


def sql_identifier(text: object, fallback: str, taken: Container[str] = ()) -> str:
    """Make a short, free name that needs no quotes in SQL, and in which a stranger can say little to the model."""
    words = unicodedata.normalize("NFKC", str(text)).lower()
    name = re.sub(r"[\W_]+", "_", words).strip("_")
    name = name[:LONGEST_IDENTIFIER].rstrip("_") or fallback
    if _needs_quotes(name):
        name = f"_{name}"
    free = name
    number = 1
    while free in taken:
        number += 1
        free = f"{name}_{number}"
    return free


def _needs_quotes(name: str) -> bool:
    """Ask SQLite, which refuses a keyword and a name that begins with a digit."""
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            db.executescript(f"CREATE TABLE {name} ({name} UNIQUE); SELECT {name}.{name} FROM {name}")
    except sqlite3.Error:
        return True
    return False
