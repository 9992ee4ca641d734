"""Keeping a table's database on disk while it is filled or queried, in a file of which a kill leaves nothing."""

import os
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from memory.scratch_folder import scratch_folder

PIECE_BYTES = 1 << 18


@contextmanager
def attached_file(db: sqlite3.Connection, schema: str) -> Iterator[BinaryIO]:
    """Attach an empty database, and give its file. Leaving closes the connection too."""
    descriptor, name = tempfile.mkstemp(dir=scratch_folder())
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


def compressed_pieces(file: BinaryIO) -> Iterator[bytes]:
    compressor = zlib.compressobj(1)
    while piece := file.read(PIECE_BYTES):
        yield compressor.compress(piece)
    yield compressor.flush()


def is_out_of_room(error: sqlite3.Error) -> bool:
    """Whether the disk is full, or a file has reached the size that a child is allowed."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
