"""Reading the cells of an Excel or OpenDocument workbook."""

import io
import unicodedata
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from .cells import Cell
from .grids import Grid, check_size


def read_sheets(content: bytes) -> Iterator[Grid]:
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetVisibleEnum

    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    cell_count = 0
    for metadata in workbook.sheets_metadata:
        try:
            sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=True)
        except MergedCellsNotSupported:  # OpenDocument
            sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
        last_row, last_column = sheet.end or (0, 0)
        cell_count += last_row * last_column
        check_size(cell_count, last_column + 1)
        rows = [list(map(_cell, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
        # A label that is merged downwards belongs to each of its rows. A figure would be counted again.
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
            is_merged_downwards = left == right <= last_column and top < last_row
            if is_merged_downwards and isinstance(rows[top][left], str):
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]
        yield Grid(rows, metadata.name, hidden=metadata.visible != SheetVisibleEnum.Visible)


def _cell(value: Any) -> Cell:
    """Keep a number, and turn any other value into text."""
    if type(value) in (int, float):  # Not a bool.
        number: float = value
        if number % 1 == 0 and abs(number) < 1e15:
            return int(number)
        return number
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if isinstance(value, timedelta):
        return f"{value / timedelta(hours=1):.14f} h"
    text = str(getattr(value, "value", value))  # An error such as #DIV/0! holds its text in `value`.
    return unicodedata.normalize("NFC", text).strip()
