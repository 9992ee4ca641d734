"""A CSV or Excel file as a SQLite database, and read-only queries on such databases."""

import gc
import re
import sqlite3
import time
import unicodedata
import zlib
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from tools.kit.errors import ToolError
from tools.kit.language import N_

from . import cells
from .cells import BLANKS
from .formats import decoded, kind_of
from .grids import delimited, sheets
from .layout import Sheet, lay_out

LONGEST_NAME, LISTED_COLUMNS, MOST_SHEETS = 30, 60, 30
QUERY_SECONDS, MOST_ROWS, RESULT_CHARACTERS = 5, 200, 16_000
IDENTIFIER = re.compile(r"0\d+|\d{16,}|\+\d{7,}")
LABEL_NAME = re.compile(r"(^|_)(tel|(tele)?phone|telefon|zip|post(al_)?code|plz|version|sku|iban|isbn)(_number)?$")
DATE_NAME = re.compile(r"(^|(?<!to)_)(date|datum|fecha|дата)(_|$)")
Reader = Callable[[Any], cells.Readings]
TYPES: dict[object, str] = {
    cells.number: "number",
    cells.moment: "ISO date",
    cells.serial_day: "ISO date",
    cells.truth: "1/0",
}
STYLES: dict[object, tuple[str, str]] = {
    cells.number: ("if_decimal_point", "if_decimal_comma"),
    cells.moment: ("if_day_first", "if_month_first"),
}
READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)


@dataclass
class Loaded:
    title: str
    height: int
    width: int
    columns: str
    remarks: list[tuple[str, dict[str, Any]]]


@dataclass
class Column:
    name: str
    written: Sequence[Any]
    reader: Reader | None
    readings: dict[Any, cells.Readings]  # Of each different cell that is not blank.
    styles: set[int]  # Which of the two readings fit the most cells.


def identifier(text: object, fallback: str, taken: Container[str] = ()) -> str:
    """A short name that needs no quotes in SQL, and in which a stranger can say little to the model."""
    words = unicodedata.normalize("NFKC", str(text)).lower()
    name = re.sub(r"[\W_]+", "_", words).strip("_")[:LONGEST_NAME].rstrip("_") or fallback
    try:
        with closing(sqlite3.connect(":memory:")) as db:
            db.executescript(f"CREATE TABLE {name} ({name} UNIQUE); SELECT {name}.{name} FROM {name}")
    except sqlite3.Error:
        name = f"_{name}"  # A keyword, or it begins with a digit.
    return next(free for n in count(1) if (free := name if n == 1 else f"{name}_{n}") not in taken)


def load(name: str, content: bytes) -> tuple[bytes, list[Loaded]]:
    """The database, with tables "0", "1" and so on from the largest visible sheet down, and a description of each."""
    gc.disable()  # It would search millions of cells for cycles, again and again.
    grids = list(sheets(content)) if kind_of(name, content) == "workbook" else [delimited(decoded(content))]
    found = [sheet for grid in grids if (sheet := lay_out(grid))]
    if not 0 < len(found) <= MOST_SHEETS:
        raise ToolError(N_("I need rows of data under a header, on up to {count} sheets."), count=MOST_SHEETS)
    found.sort(key=lambda sheet: (sheet.grid.hidden, -len(sheet.rows) * len(sheet.header)))
    columns = [list(_columns(sheet)) for sheet in found]
    settled = {(column.reader, *column.styles) for each in columns for column in each if len(column.styles) == 1}
    if grids[0].separator == "," and (cells.number, 1) not in settled:
        settled.add((cells.number, 0))  # Those who write decimal commas separate with something else.
    db, described = sqlite3.connect(":memory:"), []
    for place, sheet in enumerate(found):
        fields: dict[str, tuple[str, list[Any]]] = {}
        for column in columns[place]:
            for field, kind, values in _fields(sheet, column, settled):
                fields[field if field not in fields else identifier(field, "", fields)] = kind, values
        layout = ", ".join(
            f'"{field}" {"TEXT" if kind.startswith("text") else "NUMERIC"}' for field, (kind, _v) in fields.items()
        )
        db.execute(f'CREATE TABLE "{place}" ({layout})')
        records = zip(*(values for _kind, values in fields.values()), strict=True)
        db.executemany(f'INSERT INTO "{place}" VALUES ({",".join("?" * len(fields))})', records)
        listed = [f"{field} {kind}" for field, (kind, _values) in fields.items()]
        listed[LISTED_COLUMNS:] = ["…"] if len(listed) > LISTED_COLUMNS else []
        size = len(sheet.rows), len(columns[place])
        described.append(Loaded(sheet.grid.title, *size, ", ".join(listed), sheet.remarks))
    db.commit()
    return zlib.compress(db.serialize(), 1), described


def _columns(sheet: Sheet) -> Iterator[Column]:
    names: list[str] = []
    for heading, written in zip(sheet.header, zip(*sheet.rows.values(), strict=True), strict=True):
        if heading == "" and set(written) == {""}:
            continue
        names.append(name := identifier(heading, f"column_{len(names) + 1}", names))
        distinct = [cell for cell in dict.fromkeys(written) if cell not in BLANKS]
        reader = _reader_for(
            name, [cell for cell in written[:: len(written) // 300 + 1] if cell not in BLANKS] or distinct
        )
        if reader is cells.number and any(map(IDENTIFIER.fullmatch, (c for c in distinct if isinstance(c, str)))):
            reader = None
        readings = {cell: reader(cell) for cell in distinct} if reader else {}
        misfits = [sum(reading[style] is None for reading in readings.values()) for style in (0, 1)]
        yield Column(name, written, reader, readings, {style for style in (0, 1) if misfits[style] == min(misfits)})


def _reader_for(name: str, sample: list[Any]) -> Reader | None:
    readers = [cells.serial_day] * bool(DATE_NAME.search(name)) + [cells.number, cells.moment, cells.truth]
    for reader in [] if LABEL_NAME.search(name) else readers:
        if 2 * sum(reader(cell)[:2] != (None, None) for cell in sample) >= len(sample) > 0:
            return reader
    return None


def _fields(sheet: Sheet, column: Column, settled: set[Any]) -> Iterator[tuple[str, str, list[Any]]]:
    """The SQL columns that one column becomes. Where it is in doubt none has its plain name, so no query guesses."""
    name, readings = column.name, column.readings

    def values(part: int) -> list[Any]:
        return list(map({cell: reading[part] for cell, reading in readings.items()}.get, column.written))

    def remark(message: str, cell: Any) -> None:
        shown = cell if re.fullmatch(r"[\W\d]{1,20}", str(cell)) else "…"  # The model reads this too, so no words.
        sheet.remark(message, column=name, row=list(sheet.rows)[column.written.index(cell)], value=shown)

    if not column.reader:
        yield from _text_fields(sheet, column)
        return
    styles = {style for style in column.styles if (column.reader, style) in settled} or column.styles
    units = {reading[2] for reading in readings.values()} - {""}
    kind = " in ".join([TYPES[column.reader], *units]) if len(units) == 1 else TYPES[column.reader]
    if len(styles) == 2 and (doubtful := next((c for c, r in readings.items() if r[0] != r[1]), None)):
        if column.reader is cells.number:
            remark(N_("Is “{value}” in {column}, row {row}, a decimal or thousands? Tell me when you ask."), doubtful)
        else:
            remark(
                N_("Has “{value}” in {column}, row {row}, the day or the month first? Tell me when you ask."), doubtful
            )
        yield from ((f"{name}_{STYLES[column.reader][style]}", kind, values(style)) for style in (0, 1))
    else:
        yield name, kind, values(min(styles))
    if len(units) > 1:
        sheet.remark(N_("{column} mixes units: {units}"), column=name, units=", ".join(sorted(units)[:5]))
        yield f"{name}_unit", "text", values(2)
    if misfit := next((cell for cell, reading in readings.items() if reading[min(styles)] is None), None):
        remark(N_("Cells unlike the rest of {column} count as empty. The first is in row {row}."), misfit)
        yield f"{name}_as_written", "text", [None if cell == "" else cell for cell in column.written]


def _text_fields(sheet: Sheet, column: Column) -> Iterator[tuple[str, str, list[Any]]]:
    name, written = column.name, [None if cell == "" else cell for cell in column.written]
    filled = (cell for cell in column.written if cell not in BLANKS)
    if (first := next(filled, None)) is None:
        if not sheet.grid.separator:
            message = N_("{column} is empty. If it has formulas, open the file in a spreadsheet app and save it again.")
            sheet.remark(message, column=name)
    elif all(cells.hours(cell) is not None for cell in chain([first], filled)):  # SQL would add up 8:30 as 8.
        yield name, f"text (to add or compare, use {name}_hours)", written
        yield f"{name}_hours", "number", list(map(cells.hours, column.written))
        return
    yield name, "text", written


def query(files: list[tuple[bytes, list[str]]], sql: str) -> dict[str, Any]:
    """Run one SELECT on the given databases, whose tables take the given names."""
    db = sqlite3.connect(":memory:")
    db.execute("PRAGMA temp_store = MEMORY")
    for number, (image, names) in enumerate(files):
        db.execute(f"ATTACH ':memory:' AS file{number}")
        db.deserialize(zlib.decompress(image), name=f"file{number}")
        for place, name in enumerate(names):
            db.execute(f'ALTER TABLE file{number}."{place}" RENAME TO "{name}"')
    for change in (str.lower, str.upper):  # SQLite's own know only ASCII.
        db.create_function(change.__name__, 1, lambda text, change=change: text and change(str(text)))
    deadline = time.monotonic() + QUERY_SECONDS
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 1_000_000)
    db.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
    db.set_authorizer(lambda action, *_about: sqlite3.SQLITE_OK if action in READING else sqlite3.SQLITE_DENY)
    # SQLite takes an unknown "name" for a string, and sums it to 0. An unknown `name` is an error.
    sql = re.sub(r"""'[^']*'|"([^"`]*)\"""", lambda match: f"`{match[1]}`" if match[1] else match[0], sql)
    try:
        cursor, room = db.execute(sql), RESULT_CHARACTERS
        result: dict[str, Any] = {"columns": [column[0] for column in cursor.description or ()], "rows": []}
        for row in cursor:
            if len(result["rows"]) == MOST_ROWS or ((room := room - len(str(row))) < 0 and result["rows"]):
                return result | {"note": "There are more rows. Aggregate, or go on with LIMIT and OFFSET."}
            result["rows"].append(list(map(_tidy, row)))
    except sqlite3.Error as error:
        reason = f"It ran for over {QUERY_SECONDS} seconds" if time.monotonic() > deadline else str(error)[:300]
        raise ToolError(f"{reason}. Only one SELECT is allowed.") from None
    return result


def _tidy(value: Any) -> Any:
    if isinstance(value, float):
        return float(f"{value:.13g}") if abs(value) < 1e10 else round(value, 2)  # Without the noise of a long sum.
    return value.hex() if isinstance(value, bytes) else value
