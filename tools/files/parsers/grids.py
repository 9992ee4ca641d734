"""The cells of a CSV text or a workbook, before anything is made of them."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from itertools import dropwhile, islice
from typing import Any

from tools.kit.errors import ToolError
from tools.kit.language import N_

MOST_CELLS, MOST_COLUMNS = 3_000_000, 500
SAMPLE_ROWS, SAMPLE_CHARACTERS = 100, 100_000
DECIMAL_COMMA = re.compile(r"\d,\d")
BARE_COMMA = re.compile(r"(?<!\d),(?! )|,(?![ \d])")  # Neither a number nor a sentence explains it.
# Any titles, a heading and figures.
ONE_COLUMN = re.compile(r"(?:(?:(?:[^,\t\n]|, )*+\n){1,5}(?=\w))?[^,;|\t\n]*+(?:\n-?[\d.]*(?:,\d+)?\r?)++")
# A signed figure is no formula. Another country's spreadsheet may split a cell at another separator.
FORMULA = re.compile(r"(?<![^,;\t])(?=[-=+@])(?!-[$€£]?[\d., ]*[%€]?$|\+\d{1,3}([.,]\d+)?%?$)")

Rows = list[list[Any]]  # A cell is text, or a workbook's own number.


@dataclass
class Grid:
    rows: Rows
    title: str = ""
    separator: str = ""
    hidden: bool = False
    rival: str = ""  # Another separator that fits as well.
    prose: int = 0  # So many rows at the top have a space after each separator, as a sentence has and the next has not.


def sheets(content: bytes) -> Iterator[Grid]:
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

    workbook, cells = CalamineWorkbook.from_filelike(io.BytesIO(content)), 0
    for about in workbook.sheets_metadata:
        try:
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
        except MergedCellsNotSupported:  # OpenDocument
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
        height, width = sheet.end or (0, 0)
        _check_size(cells := cells + height * width, width + 1)
        rows = [list(map(_cell, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
        # A label that is merged downwards belongs to each of its rows. A figure would be counted again.
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
            if left == right <= width and top < height and isinstance(rows[top][left], str):
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]
        yield Grid(rows, about.name, hidden=about.visible != SheetVisibleEnum.Visible)


def delimited(text: str) -> Grid:
    csv.field_size_limit(1 << 30)
    if hint := re.match(r'"?sep=(.)"?(?=[\r\n])', text, re.I):
        grid, text = Grid([], separator=hint[1]), text[hint.end() :]
    else:
        grid = Grid([])
        grid.separator, grid.rival = _separators(text)
    _check_size(text.count(grid.separator) + text.count("\n"), 0)
    try:
        grid.rows.extend(list(map(str.strip, row)) for row in _reader(text, grid.separator, strict=True))
    except csv.Error:
        raise ToolError(N_("A quotation mark in row {row} is not closed properly."), row=len(grid.rows) + 1) from None
    _check_size(len(grid.rows) * (width := max(map(len, grid.rows), default=0)), width)
    tight = re.compile(rf"{re.escape(grid.separator)}\S")
    grid.prose = next((number for number, line in enumerate(_first_lines(text)) if tight.search(line)), 0)
    return grid


def without_formulas(text: str) -> bytes:
    """A CSV text as a spreadsheet should get it: no cell runs as a formula, and accents survive."""
    grid = delimited(text)
    safe = [[FORMULA.sub("'", cell) for cell in row] for row in grid.rows]
    if safe != grid.rows:
        csv.writer(rewritten := io.StringIO(), delimiter=grid.separator).writerows(safe)
        text = rewritten.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _separators(text: str) -> tuple[str, str]:
    """The likeliest, and its rival if it has one. Commas also come in titles, headings and decimals."""

    @cache
    def agreeing_rows(separator: str) -> int:
        widths = Counter(len(row) for row in islice(_reader(text, separator), SAMPLE_ROWS) if len(row) > 1)
        return max(widths.values(), default=0)

    if ONE_COLUMN.fullmatch(text):
        return "\t", ""
    other = max("\t;|", key=agreeing_rows)
    if agreeing_rows(other) >= agreeing_rows(","):
        return other, ""
    table = list(dropwhile(lambda line: other not in line, filter(str.strip, _first_lines(text))))
    fitting = [line for line in table if other in line and not BARE_COMMA.search(line)]
    if len(fitting) <= max(1, len(table) / 2):
        return ",", ""
    has_decimals = any(map(DECIMAL_COMMA.search, fitting)) and not DECIMAL_COMMA.search(table[0])
    return (other, "") if has_decimals or other == "\t" else (",", other)


def _reader(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict)


def _first_lines(text: str) -> list[str]:
    """One for each row, without what is in quotes."""
    return re.split(r"\r\n?|\n", re.sub(r'"[^"]*"', '""', text[:SAMPLE_CHARACTERS]))[:SAMPLE_ROWS]


def _cell(value: Any) -> Any:
    if type(value) in (int, float):
        return int(value) if value % 1 == 0 and abs(value) < 1e15 else value
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if isinstance(value, timedelta):
        return f"{value / timedelta(hours=1):.14f} h"
    return unicodedata.normalize("NFC", str(getattr(value, "value", value))).strip()


def _check_size(cells: int, columns: int) -> None:
    if cells > MOST_CELLS or columns > MOST_COLUMNS:
        message = N_("A file can have up to {cells} cells, in up to {columns} columns.")
        raise ToolError(message, cells=MOST_CELLS, columns=MOST_COLUMNS)
