"""Reading the cells of an Excel or OpenDocument workbook."""

import io
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from .cells import Cell, plain_number
from .grids import Grid, Row, check_size

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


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
        yield Grid(partial(_rows, sheet), metadata.name, hidden=metadata.visible != SheetVisibleEnum.Visible)


def _rows(sheet: "CalamineSheet") -> Iterator[Row]:
    """A label that is merged downwards belongs to each of its rows. A figure would be counted again."""
    if not sheet.end:
        return
    merged_downwards = defaultdict(list)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right <= sheet.end[1]:
            merged_downwards[top].append((left, bottom))
    labels: dict[int, tuple[str, int]] = {}  # By column, with the last row that each fills.
    unread: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for index, values in enumerate(unread):
        margin: Row = [""] * (sheet.end[1] + 1 - len(values))
        row = margin + list(map(_cell, values))
        for column, (label, bottom) in labels.items():
            if index <= bottom:
                row[column] = label
        for column, bottom in merged_downwards.get(index, ()):
            cell = row[column]
            if isinstance(cell, str):
                labels[column] = (cell, bottom)
        yield row


def _cell(value: Any) -> Cell:
    """Keep a number, and turn any other value into text."""
    if type(value) in (int, float):  # Not a bool.
        return plain_number(value)
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if isinstance(value, timedelta):
        return f"{value / timedelta(hours=1):.14f} h"
    text = str(getattr(value, "value", value))  # An error such as #DIV/0! holds its text in `value`.
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()
