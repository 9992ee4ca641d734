"""Loading a CSV or Excel file into a SQLite database."""

import io
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.spool import Content

from .cells import Cell
from .columns import Column, read_columns
from .delimited import read_delimited
from .formats import kind_of
from .grids import Grid
from .identifiers import sql_identifier
from .layout import lay_out
from .markup import read_markup
from .noted_rows import NotedRows
from .reading import Reading, RowChoices
from .scratch import attached_file, compressed_pieces, is_out_of_room
from .sheets import Remark, Sheet
from .sql_columns import KnownStyles, SqlColumn, find_known_styles, sql_columns_for
from .texts import open_text
from .workbooks import read_sheets

SCHEMA = "loaded"
MOST_SHEETS = 30
MOST_COLUMNS_LISTED = 60
MOST_ROWS_SHOWN = 10
MOST_ROWS_NOTED = 200
LONGEST_SHOWN_CELL = 40
LONGEST_SHOWN_ROW = 300


@dataclass(frozen=True)
class LoadedTable:
    sheet: str  # Its name in a workbook, as SQL would have it.
    height: int
    width: int
    names: list[str]  # Of its SQL columns.
    columns: str  # Their names and types, for the model.
    header_row: int
    ends: dict[int, str]  # The first and the last row as they were read, by their numbers.
    left_out: dict[int, str]  # Of the rows under the header, as they are written. Only the first few have their text.
    apart: dict[int, str]
    remarks: list[Remark]


class LoadedFile(NamedTuple):
    image: Content | None  # The database, compressed.
    tables: Sequence[LoadedTable]


NO_TABLES = LoadedFile(None, ())


def load_tables(name: str, content: bytes, reading: Reading) -> LoadedFile:
    """Make a database with tables "0", "1" and so on, from the largest visible sheet down."""
    sheets = _find_sheets(name, content, reading)
    db = sqlite3.connect(":memory:")
    with attached_file(db, SCHEMA) as file:
        try:
            tables = _fill(db, sheets, reading)
            db.commit()
        except sqlite3.Error as error:
            if is_out_of_room(error):
                raise ToolError(N_("My disk has no room to read that table.")) from None
            raise
        image = io.BytesIO()
        image.writelines(compressed_pieces(file))
        return LoadedFile(image.getvalue(), tables)


def _read_grids(name: str, content: bytes, reading: Reading) -> Iterable[Grid]:
    match kind_of(name, content):
        case "workbook":
            return read_sheets(content)
        case "markup":
            return [read_markup(open_text(content, reading.code_page))]
        case _:
            return [read_delimited(open_text(content, reading.code_page), reading.separator)]


def _find_sheets(name: str, content: bytes, reading: Reading) -> list[Sheet]:
    """The sheets that have data, the visible ones first, and among those the largest."""
    sheets: list[Sheet] = []
    names: set[str] = set()
    for grid in _read_grids(name, content, reading):
        sheet_name = sql_identifier(grid.title, "sheet", names) if grid.title else ""
        names.add(sheet_name)
        sheets += filter(None, [lay_out(grid, sheet_name, reading.sheets.get(sheet_name, RowChoices()))])
        if len(sheets) > MOST_SHEETS:
            break
    if not 0 < len(sheets) <= MOST_SHEETS:
        raise ToolError(N_("I need rows of data under a header, on up to {count} sheets."), count=MOST_SHEETS)
    return sorted(sheets, key=lambda sheet: (sheet.grid.hidden, -sheet.height * len(sheet.header)))


def _fill(db: sqlite3.Connection, sheets: list[Sheet], reading: Reading) -> list[LoadedTable]:
    columns_by_sheet = [read_columns(sheet) for sheet in sheets]
    known_styles = find_known_styles(list(chain(*columns_by_sheet)), sheets[0].grid.separator, reading)
    tables = []
    for index, (sheet, columns) in enumerate(zip(sheets, columns_by_sheet, strict=True)):
        sql_columns = _name_sql_columns(sheet, columns, known_styles)
        ends = _create_table(db, str(index), sheet, sql_columns)
        table = LoadedTable(
            sheet=sheet.name,
            height=sheet.height,
            width=len(columns),
            names=list(sql_columns),
            columns=_list_columns(sql_columns),
            header_row=sheet.header_row,
            ends=ends,
            left_out=_shown_rows(sheet.left_out, after=sheet.header_row),
            apart=_shown_rows(sheet.apart),
            remarks=sheet.remarks,
        )
        tables.append(table)
    return tables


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


def _create_table(db: sqlite3.Connection, table: str, sheet: Sheet, columns: dict[str, SqlColumn]) -> dict[int, str]:
    """Store a sheet's data, and return its first and its last row."""
    definitions = ", ".join(f'"{name}" {column.affinity}' for name, column in columns.items())
    db.execute(f'CREATE TABLE {SCHEMA}."{table}" ({definitions})')
    insertion = f'INSERT INTO "{table}" VALUES ({",".join("?" * len(columns))})'
    first: dict[int, str] = {}
    last = {}
    for batch in sheet.batches():
        written = list(zip(*batch.values(), strict=True))
        records = list(zip(*(_converted(column, written[column.source]) for column in columns.values()), strict=True))
        db.executemany(insertion, records)
        first = first or {min(batch): _shown(records[0])}
        last = {max(batch): _shown(records[-1])}
    return first | last


def _converted(column: SqlColumn, written: Sequence[Cell]) -> list[Cell | None]:
    by_cell = {cell: column.convert(cell) for cell in set(written)}
    return list(map(by_cell.get, written))


def _shown_rows(rows: NotedRows, after: int = 0) -> dict[int, str]:
    numbers = list(islice((number for number in rows if number > after), MOST_ROWS_NOTED))
    texts = {number: _shown([cell for cell in rows[number] if cell != ""]) for number in numbers[:MOST_ROWS_SHOWN]}
    return {number: texts.get(number, "") for number in numbers}


def _shown(row: Sequence[Cell | None]) -> str:
    texts = []
    for cell in row:
        text = f"{cell:.15g}" if isinstance(cell, float) else " ".join(str("–" if cell is None else cell).split())
        texts.append(clipped(text, LONGEST_SHOWN_CELL))
    return clipped(" | ".join(texts), LONGEST_SHOWN_ROW)


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _list_columns(columns: dict[str, SqlColumn]) -> str:
    listed = [f"{name} {column.description}" for name, column in columns.items()]
    if len(listed) > MOST_COLUMNS_LISTED:
        listed = [*listed[:MOST_COLUMNS_LISTED], "…"]
    return ", ".join(listed)
