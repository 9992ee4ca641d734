"""The SQL columns that a sheet's column becomes, and the remarks on what is in doubt."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

from tools.kit.language import N_

from . import cells
from .cells import COMMA_OR_MONTH_FIRST, CREDIT, DEBIT, MARK, POINT_OR_DAY_FIRST, STYLES, UNIT, Cell
from .columns import DATES, NUMBERS, CellType, Column, Place
from .reading import Reading
from .sheets import Sheet

MOST_UNITS_LISTED = 5
QUOTABLE = re.compile(r"[\W\d]{1,20}")  # The model reads remarks too, so they quote no words.
DOTTED_DATE = re.compile(r"\d+\.")
WHICH_MARK = N_("Is “{value}” in {column}, row {row}, a decimal or thousands?")
WHICH_ORDER = N_("Has “{value}” in {column}, row {row}, the day or the month first?")
QUESTIONS = {NUMBERS: WHICH_MARK, DATES: WHICH_ORDER}
STYLE_SUFFIXES = {NUMBERS: ("if_decimal_point", "if_decimal_comma"), DATES: ("if_day_first", "if_month_first")}
DIRECTIONS = [{"d", "c"}, {"dr", "cr"}, {"debit", "credit"}, {"s", "h"}, {"soll", "haben"}, {"af", "bij"}]

KnownStyles: TypeAlias = dict[CellType, int]  # The style in which a file is known to write each type.


class SqlColumn(NamedTuple):
    name: str
    description: str  # For the model.
    source: int  # The index of the sheet's column.
    convert: Callable[[Cell], Cell | None]
    affinity: str = "NUMERIC"


def find_known_styles(columns: Sequence[Column], separator: str, reading: Reading) -> KnownStyles:
    """The styles that someone has named, or that the columns which leave no doubt agree on."""
    known: KnownStyles = {}
    for cell_type in (NUMBERS, DATES):
        sure = {min(column.styles) for column in columns if column.cell_type is cell_type and len(column.styles) == 1}
        if len(sure) == 1:
            known[cell_type] = min(sure)
        elif not sure and cell_type is NUMBERS and separator == ",":
            known[NUMBERS] = POINT_OR_DAY_FIRST  # Those who write decimal commas separate with something else.
    if reading.decimal_mark:
        known[NUMBERS] = POINT_OR_DAY_FIRST if reading.decimal_mark == "." else COMMA_OR_MONTH_FIRST
    if reading.day_first is not None:
        known[DATES] = POINT_OR_DAY_FIRST if reading.day_first else COMMA_OR_MONTH_FIRST
    return known


def sql_columns_for(sheet: Sheet, column: Column, known_styles: KnownStyles) -> Iterator[SqlColumn]:
    """Turn a column into one or more. Where its style is in doubt none has its plain name, so that no query guesses."""
    cell_type = column.cell_type
    if not cell_type:
        yield from _sql_columns_for_text(sheet, column)
        return
    name = column.name
    styles = _styles_of(column, known_styles)
    description = _description(column, cell_type)
    if len(styles) > 1 and column.first_ambiguous:
        _remark_on_cell(sheet, column, QUESTIONS[cell_type], column.first_ambiguous)
        for style, suffix in zip(STYLES, STYLE_SUFFIXES[cell_type], strict=True):
            yield SqlColumn(f"{name}_{suffix}", description, column.index, _converter(column, cell_type, style))
    else:
        yield SqlColumn(name, description, column.index, _converter(column, cell_type, min(styles)))

    if len(column.units) > 1:
        units = ", ".join(sorted(column.units)[:MOST_UNITS_LISTED])
        sheet.remark(N_("{column} mixes units: {units}"), column=name, units=units)
        yield SqlColumn(f"{name}_unit", "text", column.index, lambda cell: cell_type.read(cell)[UNIT] or None, "TEXT")

    misfit = column.first_misfit.get(min(styles))
    if misfit:
        message = N_("Cells unlike the rest of {column} count as empty. The first is in row {row}.")
        _remark_on_cell(sheet, column, message, misfit)
        yield SqlColumn(f"{name}_as_written", "text", column.index, _as_written, "TEXT")


def _styles_of(column: Column, known_styles: KnownStyles) -> set[int]:
    if len(column.styles) == 1:
        return column.styles
    if column.cell_type in known_styles:
        return {known_styles[column.cell_type]}
    ambiguous = column.first_ambiguous
    if column.cell_type is DATES and ambiguous and DOTTED_DATE.match(str(ambiguous.cell)):
        return {POINT_OR_DAY_FIRST}  # Next to nobody writes the month first with dots.
    return column.styles


def _has_negative_credits(column: Column) -> bool:
    """Whether only the credits are marked, as on a card's statement, so that they are what has the other sign."""
    return column.marks == {"", CREDIT}


def _description(column: Column, cell_type: CellType) -> str:
    description = cell_type.description
    if len(column.units) == 1:
        description += f" in {min(column.units)}"
    if DEBIT in column.marks:
        description += " (marked debits are negative)"
    elif _has_negative_credits(column):
        description += " (marked credits are negative)"
    return description


def _converter(column: Column, cell_type: CellType, style: int) -> Callable[[Cell], Cell | None]:
    return partial(_value, cell_type, style, _has_negative_credits(column))


def _value(cell_type: CellType, style: int, has_negative_credits: bool, cell: Cell) -> Cell | None:
    readings = cell_type.read(cell)
    value: Cell | None = readings[style]
    if has_negative_credits and readings[MARK] and isinstance(value, float):
        return -abs(value)
    return value


def _as_written(cell: Cell) -> Cell | None:
    return None if cell == "" else cell


def _sql_columns_for_text(sheet: Sheet, column: Column) -> Iterator[SqlColumn]:
    """Keep a column as text. Times such as 8:30 get a second one in hours."""
    name = column.name
    if column.has_only_times and not column.is_blank:
        yield SqlColumn(name, f"text (to add or compare, use {name}_hours)", column.index, _as_written, "TEXT")
        yield SqlColumn(f"{name}_hours", "number", column.index, cells.read_hours)
        return
    is_in_workbook = bool(sheet.grid.title)
    if column.is_blank and is_in_workbook:
        message = N_("{column} is empty. If it has formulas, open the file in a spreadsheet app and save it again.")
        sheet.remark(message, column=name)
    description = "text"
    if column.words in DIRECTIONS:
        description += " (debit or credit: if amounts have no sign, take it from here)"
    yield SqlColumn(name, description, column.index, _as_written, "TEXT")


def _remark_on_cell(sheet: Sheet, column: Column, message: str, place: Place) -> None:
    shown = place.cell if QUOTABLE.fullmatch(str(place.cell)) else "…"
    sheet.remark(message, column=column.name, row=place.row, value=shown)
