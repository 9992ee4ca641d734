"""Running a read-only query on the databases that tables were loaded into."""

import re
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import NamedTuple, NotRequired, TypeAlias, TypedDict

from tools.kit.errors import ToolError
from tools.kit.spool import Content

from .arithmetic import NumberCheck, ReadColumn, as_written, with_checked_sums
from .scratch import attached_file, is_out_of_room

SCHEMA = "file"  # With a number, the name under which a database is attached.
QUERY_SECONDS = 5
MOST_ROWS = 200
RESULT_CHARACTERS = 16_000
LONGEST_VALUE = 1_000_000
LONGEST_ERROR = 300
SMALL_BYTES = 1 << 20
PIECE_BYTES = 1 << 14  # Packed. It can unpack to a thousand times that.
SORTING_KILOBYTES = 8000  # Beyond that SQLite sorts in files that have no name.
TOO_LARGE = "It needs more room than a query gets. Select fewer rows or shorter values."
STEPS_BETWEEN_TIME_CHECKS = 10_000
READING_ACTIONS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
QUOTED_OR_COMMENT = re.compile(
    r"""'[^']*'|`[^`]*`|\[[^]]*]|"(?P<name>(?:[^"]|"")*)"|(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))""", re.S
)

Value: TypeAlias = str | int | float | None


class TableDatabase(NamedTuple):
    image: Content  # The database, compressed.
    names: list[str]  # For its tables "0", "1" and so on.


class QueryResult(TypedDict):
    columns: list[str]
    rows: list[list[Value]]
    note: NotRequired[str]
    remarks: NotRequired[list[str]]  # On how the tables were read.
    read_as: NotRequired[dict[str, list[str]]]  # By table, its first and last row and those unlike the rest.


def run_query(databases: Sequence[TableDatabase], sql: str) -> QueryResult:
    """Run one SELECT, limited in time and in the size of its result."""
    try:
        with _open(databases) as db:
            return _run(db, QUOTED_OR_COMMENT.sub(_plain, sql))
    except (MemoryError, OSError):
        raise ToolError(TOO_LARGE) from None


def _run(db: sqlite3.Connection, sql: str) -> QueryResult:
    deadline = time.monotonic() + QUERY_SECONDS
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LONGEST_VALUE)
    db.set_progress_handler(lambda: time.monotonic() > deadline, STEPS_BETWEEN_TIME_CHECKS)
    check = NumberCheck(db)
    db.set_authorizer(partial(_allow_only_reading, check))
    try:
        result = _fetch(db.execute(with_checked_sums(sql)))
        check.raise_if_calculated(sql)
        return result
    except sqlite3.Error as error:
        db.set_progress_handler(None, 0)
        check.raise_if_summed()
        reason = str(error)[:LONGEST_ERROR]
        if time.monotonic() > deadline:
            reason = f"It ran for over {QUERY_SECONDS} seconds"
        if is_out_of_room(error):
            reason = TOO_LARGE
        is_no_select = re.search("not authorized|authorization denied|one statement|readonly", reason)
        raise ToolError(f"{reason}. Only one SELECT is allowed." if is_no_select else reason) from None


@contextmanager
def _open(databases: Sequence[TableDatabase]) -> Iterator[sqlite3.Connection]:
    """Attach the databases to one connection, with their tables under their names."""
    with closing(sqlite3.connect(":memory:")) as db, ExitStack() as files:
        db.execute("PRAGMA temp_store = FILE")
        db.execute(f"PRAGMA cache_size = -{SORTING_KILOBYTES}")
        for number, database in enumerate(databases):
            schema = f"{SCHEMA}{number}"
            _attach(db, schema, database.image, files)
            for index, name in enumerate(database.names):
                db.execute(f'ALTER TABLE {schema}."{index}" RENAME TO "{name}"')
        # SQLite's own know only ASCII.
        db.create_function("lower", 1, partial(_change_case, str.lower))
        db.create_function("upper", 1, partial(_change_case, str.upper))
        yield db


def _attach(db: sqlite3.Connection, schema: str, image: Content, files: ExitStack) -> None:
    """Unpack a database to the disk, or a small one to memory, which works even when the disk is full."""
    decompressor = zlib.decompressobj()
    start = decompressor.decompress(image[:SMALL_BYTES], SMALL_BYTES)
    if decompressor.eof:
        db.execute(f"ATTACH ':memory:' AS {schema}")
        db.deserialize(start, name=schema)
        return
    file = files.enter_context(attached_file(db, schema))
    decompressor = zlib.decompressobj()
    for place in range(0, len(image), PIECE_BYTES):
        file.write(decompressor.decompress(image[place : place + PIECE_BYTES]))
    file.flush()


def _change_case(change: Callable[[str], str], value: Value) -> Value:
    return change(str(value)) if value else value


def _allow_only_reading(check: NumberCheck, action: int, *details: str | None) -> int:
    table, column, schema, _view = details
    if action == sqlite3.SQLITE_READ and table and column and schema and schema.startswith(SCHEMA):
        check.columns[ReadColumn(schema, table, column)] = None
    return sqlite3.SQLITE_OK if action in READING_ACTIONS else sqlite3.SQLITE_DENY


def _plain(match: re.Match[str]) -> str:
    """Drop a comment. Turn "name" into `name`, so that an unknown one is an error and not a string that sums to 0."""
    if match["comment"]:
        return " "
    if not match["name"]:
        return match[0]
    name = match["name"].replace('""', '"').replace("`", "``")
    return f"`{name}`"


def _fetch(cursor: sqlite3.Cursor) -> QueryResult:
    """Fetch as many rows as the model may get, and always the first."""
    rows: list[list[Value]] = []
    result = QueryResult(columns=[as_written(column[0]) for column in cursor.description or ()], rows=rows)
    characters = 0
    for row in cursor:
        characters += len(str(row))
        if len(rows) == MOST_ROWS or (rows and characters > RESULT_CHARACTERS):
            result["note"] = "There are more rows. Aggregate, or go on with LIMIT and OFFSET."
            break
        rows.append(list(map(_for_model, row)))
    return result


def _for_model(value: Value | bytes) -> Value:
    """Give bytes as hex, and a float without the noise of a long sum."""
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, float):
        return float(f"{value:.13g}") if abs(value) < 1e10 else round(value, 2)
    return value
