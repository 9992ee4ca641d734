"""Zeroing every byte of a SQLite file that holds no row, in place.

Deleted words can outlive `secure_delete` in the write-ahead log, in free pages, and in the unused parts of pages that
have been used before. VACUUM removes them too, but needs room for two more copies of the database. The layout is that
of https://sqlite.org/fileformat.html.

This runs as a process of its own, since closing a file drops every lock that its process has on that file.
"""

import os
import sqlite3
import struct
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

BUSY = 75  # The exit code for "try again".
FILE_HEADER = 100
# Kinds of page.
INDEX_INTERIOR = 2
TABLE_INTERIOR = 5
TABLE_LEAF = 13
INTERIOR_KINDS = (INDEX_INTERIOR, TABLE_INTERIOR)
Span = tuple[int, int, int]  # A page's number, and where its unused bytes start and end.


class Pages:
    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file = file
        self.size = size

    def read(self, number: int) -> bytes:
        self._file.seek((number - 1) * self.size)
        return self._file.read(self.size)

    def zero(self, number: int, start: int, end: int) -> None:
        if self.read(number).count(0, start, end) < end - start:
            self._file.seek((number - 1) * self.size + start)
            self._file.write(bytes(end - start))


def scrub(path: Path) -> bool:
    """Zero the file's unused bytes. False if a reader or a writer was in the way."""
    with closing(sqlite3.connect(path, timeout=1, isolation_level=None)) as db, path.open("r+b", buffering=0) as file:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        db.execute("BEGIN IMMEDIATE")
        # With the write lock held and the log empty, the file is the whole database and nobody else writes to it.
        if Path(f"{path}-wal").stat().st_size:
            return False
        pages = Pages(file, db.execute("PRAGMA page_size").fetchone()[0])
        roots = [1]  # The schema's own.
        roots += [root for (root,) in db.execute("SELECT rootpage FROM sqlite_master WHERE rootpage")]
        for spans in (_gaps(pages, roots), _free_pages(pages)):
            for span in spans:
                pages.zero(*span)
        os.fsync(file.fileno())
        # Any commit empties the other connections' caches, from which they could write the old bytes back.
        db.execute("PRAGMA user_version = 0")
        db.execute("COMMIT")
    return True


def _gaps(pages: Pages, roots: list[int]) -> Iterator[Span]:
    """Find the gap before the cells in each page of every table and index, and the ends of their overflow pages."""
    waiting = list(roots)
    while waiting:
        number = waiting.pop()
        page = pages.read(number)
        header = FILE_HEADER if number == 1 else 0
        kind, _freeblock, cells, first_cell = struct.unpack_from(">BHHH", page, header)
        pointers = header + (12 if kind in INTERIOR_KINDS else 8)
        yield number, pointers + 2 * cells, first_cell or pages.size
        places = struct.unpack_from(f">{cells}H", page, pointers)
        if kind in INTERIOR_KINDS:
            waiting += [struct.unpack_from(">I", page, place)[0] for place in (header + 8, *places)]
        if kind != TABLE_INTERIOR:  # Those cells hold only row ids.
            for place in places:
                yield from _overflow_end(pages, page, kind, place)


def _overflow_end(pages: Pages, page: bytes, kind: int, place: int) -> Iterator[Span]:
    """The rest of a cell's last overflow page, if the cell is too large for its own."""
    if kind == INDEX_INTERIOR:
        place += 4
    size, place = _varint(page, place)
    most_local = pages.size - 35 if kind == TABLE_LEAF else (pages.size - 12) * 64 // 255 - 23
    if size <= most_local:
        return
    if kind == TABLE_LEAF:
        _row_id, place = _varint(page, place)
    per_page = pages.size - 4
    least_local = (pages.size - 12) * 32 // 255 - 23
    local = least_local + (size - least_local) % per_page
    if local <= most_local:
        return  # Then it fills each of its overflow pages exactly.
    (number,) = struct.unpack_from(">I", page, place + least_local)
    rest = size - least_local
    while rest > per_page:
        (number,) = struct.unpack_from(">I", pages.read(number))
        rest -= per_page
    yield number, 4 + rest, pages.size


def _varint(page: bytes, place: int) -> tuple[int, int]:
    """Read a number of variable length. Returns it, and where it ends."""
    value = 0
    for length, byte in enumerate(page[place : place + 8], 1):
        value = value << 7 | byte & 0x7F
        if byte < 0x80:
            return value, place + length
    return value << 8 | page[place + 8], place + 9


def _free_pages(pages: Pages) -> Iterator[Span]:
    """Find the free pages. They hang on a chain of trunk pages, each of which lists some."""
    (trunk,) = struct.unpack_from(">I", pages.read(1), 32)
    while trunk:
        page = pages.read(trunk)
        following, leaves = struct.unpack_from(">II", page)
        yield trunk, 8 + 4 * leaves, pages.size
        for leaf in struct.unpack_from(f">{leaves}I", page, 8):
            yield leaf, 0, pages.size
        trunk = following


if __name__ == "__main__":
    try:
        sys.exit(0 if scrub(Path(sys.argv[1])) else BUSY)
    except sqlite3.OperationalError as error:
        sys.exit(BUSY if error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY else 1)
