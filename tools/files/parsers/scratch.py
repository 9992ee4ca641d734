"""Keeping a table's database on disk while it is filled or queried, in a file of which a kill leaves nothing."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def attached_file(db: sqlite3.Connection, schema: str) -> Iterator[BinaryIO]:
    """Attach an empty database, and give its file. Leaving closes the connection too."""
    descriptor, name = tempfile.mkstemp()
    path = Path(name)
    try:
        with os.fdopen(descriptor, "r+b") as file:
            db.execute(f"ATTACH ? AS {schema}", [name])
            with suppress(PermissionError):  # Windows keeps the name of a file that is open.
                path.unlink()
            db.execute(f"PRAGMA {schema}.journal_mode = OFF")
            db.execute(f"PRAGMA {schema}.synchronous = OFF")
            yield file
    finally:
        db.close()
        path.unlink(missing_ok=True)
