"""Loading a CSV or Excel file into a SQLite database."""

import gc
import sqlite3
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from tools.kit.errors import ToolError
from tools.kit.language import N_

from .columns import Column, KnownStyles, SqlColumn, find_known_styles, read_columns, sql_columns_for
from .delimited import read_delimited
from .formats import decode_text, kind_of
from .grids import Grid
from .identifiers import sql_identifier
from .layout import Remark, Sheet, lay_out
from .workbooks import read_sheets

MOST_SHEETS = 30
MOST_COLUMNS_LISTED = 60


@dataclass(frozen=True)
class LoadedTable:
    title: str  # Of its sheet in a workbook.
    height: int
    width: int
    columns: str  # Their names and types, for the model.
    remarks: list[Remark]


class LoadedFile(NamedTuple):
    image: bytes | None  # The database, compressed.
    tables: Sequence[LoadedTable]


NO_TABLES = LoadedFile(None, ())


def load_tables(name: str, content: bytes) -> LoadedFile:
    """Make a database with tables "0", "1" and so on, from the largest visible sheet down."""
    # The collector would search every cell for cycles, again and again. Without it, the clean 5 MB file of
    # benchmarks/tables.py loads in 1.7 s of CPU time and not 2.1 s.
    gc.disable()
    sheets = _find_sheets(name, content)
    columns_by_sheet = [read_columns(sheet) for sheet in sheets]
    known_styles = find_known_styles(list(chain(*columns_by_sheet)), sheets[0].grid.separator)
    db = sqlite3.connect(":memory:")
    tables = []
    for index, (sheet, columns) in enumerate(zip(sheets, columns_by_sheet, strict=True)):
        sql_columns = _name_sql_columns(sheet, columns, known_styles)
        _create_table(db, str(index), sql_columns)
        listed = _list_columns(sql_columns)
        tables.append(LoadedTable(sheet.grid.title, len(sheet.rows), len(columns), listed, sheet.remarks))
    db.commit()
    return LoadedFile(zlib.compress(db.serialize(), 1), tables)


def _read_grids(name: str, content: bytes) -> list[Grid]:
    if kind_of(name, content) == "workbook":
        return list(read_sheets(content))
    return [read_delimited(decode_text(content))]


def _find_sheets(name: str, content: bytes) -> list[Sheet]:
    """The sheets that have data, the visible ones first, and among those the largest."""
    sheets = [sheet for sheet in map(lay_out, _read_grids(name, content)) if sheet]
    if not 0 < len(sheets) <= MOST_SHEETS:
        raise ToolError(N_("I need rows of data under a header, on up to {count} sheets."), count=MOST_SHEETS)
    return sorted(sheets, key=lambda sheet: (sheet.grid.hidden, -len(sheet.rows) * len(sheet.header)))


def _name_sql_columns(sheet: Sheet, columns: list[Column], known_styles: KnownStyles) -> dict[str, SqlColumn]:
    """A sheet's SQL columns, by names that differ. One that was added, such as price_unit, may clash with a heading."""
    named: dict[str, SqlColumn] = {}
    for column in columns:
        for sql_column in sql_columns_for(sheet, column, known_styles):
            name = sql_column.name
            if name in named:
                name = sql_identifier(name, "", named)
            named[name] = sql_column
    return named


def _create_table(db: sqlite3.Connection, table: str, columns: dict[str, SqlColumn]) -> None:
    definitions = ", ".join(f'"{name}" {column.affinity}' for name, column in columns.items())
    db.execute(f'CREATE TABLE "{table}" ({definitions})')
    placeholders = ",".join("?" * len(columns))
    records = zip(*(column.values for column in columns.values()), strict=True)
    db.executemany(f'INSERT INTO "{table}" VALUES ({placeholders})', records)


def _list_columns(columns: dict[str, SqlColumn]) -> str:
    listed = [f"{name} {column.description}" for name, column in columns.items()]
    if len(listed) > MOST_COLUMNS_LISTED:
        listed = [*listed[:MOST_COLUMNS_LISTED], "…"]
    return ", ".join(listed)
