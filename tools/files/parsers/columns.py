"""Working out what each column of a sheet holds."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from . import cells
from .cells import BLANKS, COMMA_OR_MONTH_FIRST, MARK, POINT_OR_DAY_FIRST, STYLES, UNIT, Cell, Readings
from .identifiers import sql_identifier
from .sheets import Sheet

MOST_WORDS_KEPT = 3
CODE = re.compile(r"0\d+|\d{16,}|\+\d{7,}")  # Digits that would not survive as a number.
CODE_HEADING = re.compile(r"(^|_)(tel|(tele)?phone|telefon|zip|post(al_)?code|plz|version|sku|iban|isbn)(_number)?$")
DATE_HEADING = re.compile(r"(^|(?<!to)_)(date|datum|fecha|дата)(_|$)|^(day|tag|jour|día|день)$")


class CellType(NamedTuple):
    description: str  # For the model.
    read: Callable[[Cell], Readings]


NUMBERS = CellType("number", cells.read_number)
DATES = CellType("ISO date", cells.read_date)
SERIAL_DATES = CellType("ISO date", cells.read_serial_date)
BOOLEANS = CellType("1/0", cells.read_boolean)


class Place(NamedTuple):
    row: int
    cell: Cell


@dataclass
class Column:
    """What a pass over all of a column's cells has found."""

    index: int
    name: str = ""
    cell_type: CellType | None = None  # None for text.
    is_empty: bool = True
    is_blank: bool = True  # It has nothing but such cells as "n/a".
    has_only_times: bool = True
    words: set[str] = field(default_factory=set)  # Of a text column, a few of its different cells.
    units: set[str] = field(default_factory=set)
    marks: set[str] = field(default_factory=set)  # Of debit or credit, and "" for a figure that has none.
    misfits: Counter[int] = field(default_factory=Counter)  # How many cells do not fit each style.
    first_misfit: dict[int, Place] = field(default_factory=dict)  # By style.
    first_ambiguous: Place | None = None  # A cell whose value depends on the style.

    @property
    def styles(self) -> set[int]:
        """Those that fit the most cells."""
        fewest = min(self.misfits[style] for style in STYLES)
        return {style for style in STYLES if self.misfits[style] == fewest}


def read_columns(sheet: Sheet) -> list[Column]:
    """Name and read each column that has a heading or a cell."""
    columns = [Column(index, sql_identifier(heading, "column")) for index, heading in enumerate(sheet.header)]
    for batch in sheet.batches():
        for column, written in zip(columns, zip(*batch.values(), strict=True), strict=True):
            _read_cells(sheet, column, list(batch), written)
    columns = [column for column in columns if sheet.header[column.index] != "" or not column.is_empty]
    names: set[str] = set()
    for number, column in enumerate(columns, 1):
        column.name = sql_identifier(sheet.header[column.index], f"column_{number}", names)
        names.add(column.name)
    return columns


def _read_cells(sheet: Sheet, column: Column, numbers: list[int], written: Sequence[Cell]) -> None:
    """Note what some more of a column's cells show."""
    column.is_empty &= written.count("") == len(written)
    distinct = [cell for cell in dict.fromkeys(written) if cell not in BLANKS]
    if not distinct:
        return
    if column.is_blank:
        column.is_blank = False
        sample = [row[column.index] for row in sheet.sample if row[column.index] not in BLANKS]
        column.cell_type = _guess_type(column.name, sample or distinct)
    if column.cell_type is NUMBERS and any(CODE.fullmatch(cell) for cell in distinct if isinstance(cell, str)):
        column.cell_type = None
    column.has_only_times = column.has_only_times and all(cells.read_hours(cell) is not None for cell in distinct)
    if not column.cell_type:
        if len(column.words) < MOST_WORDS_KEPT:
            column.words.update(str(cell).casefold() for cell in distinct[:MOST_WORDS_KEPT])
        return
    for cell in distinct:
        readings = column.cell_type.read(cell)
        if readings[UNIT]:
            column.units.add(readings[UNIT])
        if readings[POINT_OR_DAY_FIRST] or readings[COMMA_OR_MONTH_FIRST]:
            column.marks.add(readings[MARK])
        for style in STYLES:
            if readings[style] is None:
                column.misfits[style] += 1
                if style not in column.first_misfit:
                    column.first_misfit[style] = Place(numbers[written.index(cell)], cell)
        if readings[POINT_OR_DAY_FIRST] != readings[COMMA_OR_MONTH_FIRST] and not column.first_ambiguous:
            column.first_ambiguous = Place(numbers[written.index(cell)], cell)


def _guess_type(name: str, sample: list[Cell]) -> CellType | None:
    """The first type that fits at least half of the sample, or None for text."""
    if CODE_HEADING.search(name):
        return None
    candidates = [NUMBERS, DATES, BOOLEANS]
    if DATE_HEADING.search(name):
        candidates.insert(0, SERIAL_DATES)
    for cell_type in candidates:
        fitting = sum(cells.has_value(cell_type.read(cell)) for cell in sample)
        if 2 * fitting >= len(sample):
            return cell_type
    return None
