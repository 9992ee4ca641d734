"""Working out what each column of a sheet holds, and the SQL columns that it becomes."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, TypeAlias

from tools.kit.language import N_

from . import cells
from .cells import BLANKS, STYLES, UNIT, Cell, Readings
from .identifiers import sql_identifier
from .layout import Sheet

SAMPLE_CELLS = 300
MOST_UNITS_LISTED = 5
CODE = re.compile(r"0\d+|\d{16,}|\+\d{7,}")  # Digits that would not survive as a number.
CODE_HEADING = re.compile(r"(^|_)(tel|(tele)?phone|telefon|zip|post(al_)?code|plz|version|sku|iban|isbn)(_number)?$")
DATE_HEADING = re.compile(r"(^|(?<!to)_)(date|datum|fecha|дата)(_|$)")
QUOTABLE = re.compile(r"[\W\d]{1,20}")  # The model reads remarks too, so they quote no words.


@dataclass(frozen=True)
class CellType:
    description: str  # For the model.
    read: Callable[[Cell], Readings]
    # For a type whose two styles can differ: the ending of each style's SQL column, and what the user is asked.
    style_suffixes: tuple[str, ...] = ()
    question: str = ""


NUMBERS = CellType(
    "number",
    cells.read_number,
    ("if_decimal_point", "if_decimal_comma"),
    N_("Is “{value}” in {column}, row {row}, a decimal or thousands? Tell me when you ask."),
)
DATES = CellType(
    "ISO date",
    cells.read_date,
    ("if_day_first", "if_month_first"),
    N_("Has “{value}” in {column}, row {row}, the day or the month first? Tell me when you ask."),
)
SERIAL_DATES = CellType("ISO date", cells.read_serial_date)
BOOLEANS = CellType("1/0", cells.read_boolean)

KnownStyles: TypeAlias = set[tuple[CellType, int]]  # The styles in which a file is known to write each type.


@dataclass(frozen=True)
class Column:
    name: str
    written: Sequence[Cell]
    cell_type: CellType | None  # None for text.
    readings: dict[Cell, Readings]  # Of each different cell that is not blank.
    styles: set[int]  # Those that fit the most cells.


class SqlColumn(NamedTuple):
    name: str
    description: str  # For the model.
    values: Sequence[Cell | None]
    affinity: str = "NUMERIC"


def read_columns(sheet: Sheet) -> list[Column]:
    """Name and read each column that has a heading or a cell."""
    columns: list[Column] = []
    cells_by_column = zip(*sheet.rows.values(), strict=True)
    for heading, written in zip(sheet.header, cells_by_column, strict=True):
        if heading == "" and set(written) == {""}:
            continue
        name = sql_identifier(heading, f"column_{len(columns) + 1}", [column.name for column in columns])
        columns.append(_read_column(name, written))
    return columns


def find_known_styles(columns: Sequence[Column], separator: str) -> KnownStyles:
    """The styles that some column leaves no doubt of. They settle the file's other columns."""
    known: KnownStyles = set()
    for column in columns:
        if column.cell_type and len(column.styles) == 1:
            known.add((column.cell_type, min(column.styles)))
    if separator == "," and (NUMBERS, cells.COMMA_OR_MONTH_FIRST) not in known:
        known.add((NUMBERS, cells.POINT_OR_DAY_FIRST))  # Those who write decimal commas separate with something else.
    return known


def sql_columns_for(sheet: Sheet, column: Column, known_styles: KnownStyles) -> Iterator[SqlColumn]:
    """Turn a column into one or more SQL columns, and remark on what is in doubt.

    Where its style is in doubt none has its plain name, so that no query guesses.
    """
    cell_type = column.cell_type
    if not cell_type:
        yield from _sql_columns_for_text(sheet, column)
        return
    name = column.name
    styles = {style for style in column.styles if (cell_type, style) in known_styles}
    if not styles:
        styles = column.styles
    style = min(styles)
    units = sorted({readings[UNIT] for readings in column.readings.values()} - {""})
    description = cell_type.description
    if len(units) == 1:
        description += f" in {units[0]}"

    ambiguous_cell = _first_ambiguous_cell(column) if len(styles) > 1 else None
    if ambiguous_cell:
        _remark_on_cell(sheet, column, cell_type.question, ambiguous_cell)
        for each_style, suffix in zip(STYLES, cell_type.style_suffixes, strict=True):
            yield SqlColumn(f"{name}_{suffix}", description, _values(column, each_style))
    else:
        yield SqlColumn(name, description, _values(column, style))

    if len(units) > 1:
        sheet.remark(N_("{column} mixes units: {units}"), column=name, units=", ".join(units[:MOST_UNITS_LISTED]))
        yield SqlColumn(f"{name}_unit", "text", _values(column, UNIT), "TEXT")

    unreadable_cell = next((cell for cell, readings in column.readings.items() if readings[style] is None), None)
    if unreadable_cell is not None:
        message = N_("Cells unlike the rest of {column} count as empty. The first is in row {row}.")
        _remark_on_cell(sheet, column, message, unreadable_cell)
        yield SqlColumn(f"{name}_as_written", "text", _as_written(column), "TEXT")


def _read_column(name: str, written: Sequence[Cell]) -> Column:
    distinct = [cell for cell in dict.fromkeys(written) if cell not in BLANKS]
    step = len(written) // SAMPLE_CELLS + 1
    sample = [cell for cell in written[::step] if cell not in BLANKS]
    cell_type = _guess_type(name, sample or distinct)
    if not cell_type or (cell_type is NUMBERS and _has_codes(distinct)):
        return Column(name, written, None, {}, set(STYLES))
    readings = {cell: cell_type.read(cell) for cell in distinct}
    misfits = [sum(each[style] is None for each in readings.values()) for style in STYLES]
    best_styles = {style for style in STYLES if misfits[style] == min(misfits)}
    return Column(name, written, cell_type, readings, best_styles)


def _guess_type(name: str, sample: list[Cell]) -> CellType | None:
    """The first type that fits at least half of the sample, or None for text."""
    if not sample or CODE_HEADING.search(name):
        return None
    candidates = [NUMBERS, DATES, BOOLEANS]
    if DATE_HEADING.search(name):
        candidates.insert(0, SERIAL_DATES)
    for cell_type in candidates:
        fitting = sum(cells.has_value(cell_type.read(cell)) for cell in sample)
        if 2 * fitting >= len(sample):
            return cell_type
    return None


def _has_codes(distinct: list[Cell]) -> bool:
    texts = (cell for cell in distinct if isinstance(cell, str))
    return any(map(CODE.fullmatch, texts))


def _sql_columns_for_text(sheet: Sheet, column: Column) -> Iterator[SqlColumn]:
    """Keep a column as text. Times such as 8:30 get a second one in hours, since SQL would add up 8:30 as 8."""
    name = column.name
    filled = (cell for cell in column.written if cell not in BLANKS)
    first = next(filled, None)
    if first is not None and all(cells.read_hours(cell) is not None for cell in chain([first], filled)):
        yield SqlColumn(name, f"text (to add or compare, use {name}_hours)", _as_written(column), "TEXT")
        yield SqlColumn(f"{name}_hours", "number", list(map(cells.read_hours, column.written)))
        return
    is_in_workbook = not sheet.grid.separator
    if first is None and is_in_workbook:
        message = N_("{column} is empty. If it has formulas, open the file in a spreadsheet app and save it again.")
        sheet.remark(message, column=name)
    yield SqlColumn(name, "text", _as_written(column), "TEXT")


def _first_ambiguous_cell(column: Column) -> Cell | None:
    """The first cell whose value depends on the style."""
    for cell, (first_value, second_value, _unit) in column.readings.items():
        if first_value != second_value:
            return cell
    return None


def _values(column: Column, part: int) -> list[Cell | None]:
    """One part of each cell's readings: its value in a style, or its UNIT."""
    by_cell = {cell: readings[part] for cell, readings in column.readings.items()}
    return list(map(by_cell.get, column.written))


def _as_written(column: Column) -> list[Cell | None]:
    return [None if cell == "" else cell for cell in column.written]


def _remark_on_cell(sheet: Sheet, column: Column, message: str, cell: Cell) -> None:
    row_number = list(sheet.rows)[column.written.index(cell)]
    shown = cell if QUOTABLE.fullmatch(str(cell)) else "…"
    sheet.remark(message, column=column.name, row=row_number, value=shown)
