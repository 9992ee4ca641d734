"""Reading a large .xls with xlrd, whose cells can be taken as they come. Calamine would hold four times the file."""

import re
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from itertools import groupby
from operator import itemgetter
from typing import Any

from .cells import Cell
from .grids import Row
from .slices import Slice, cell_of

DURATION_FORMAT = re.compile(r"\[(h+|m+|s+)\]", re.I)
LATEST_DAY = 2_950_000  # Counted from 1900, that is near the year 9999.
CELLS_AT_ONCE = 10_000
RANGE = struct.Struct("4I")


class CellCollector:
    """Takes a sheet's cells, which may come in any order, into a database in a file that has no name."""

    def __init__(self, book: Any) -> None:
        self._book = book
        self._waiting: list[tuple[int, int, Cell]] = []
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE cells (row, column, value, PRIMARY KEY (row, column)) WITHOUT ROWID")

    def add(self, row: int, column: int, kind: int | None, value: Any, style: int) -> None:
        if value != "":
            self._waiting.append((row, column, cell_of(self._typed(kind, value, style))))
        if len(self._waiting) == CELLS_AT_ONCE:
            self._store()

    def rows(self) -> Iterator[Row]:
        self._store()
        height = 0
        for index, cells in groupby(self._db.execute("SELECT * FROM cells ORDER BY row, column"), itemgetter(0)):
            yield from ([] for _empty in range(height, index))
            by_column = {column: value for _row, column, value in cells}
            yield [by_column.get(column, "") for column in range(max(by_column) + 1)]
            height = index + 1

    def close(self) -> None:
        self._db.close()

    def _store(self) -> None:
        self._db.executemany("REPLACE INTO cells VALUES (?, ?, ?)", self._waiting)
        self._waiting.clear()

    def _typed(self, kind: int | None, value: Any, style: int) -> Any:
        """The value as Calamine would give it. A number has no kind, and its style says whether it is a date."""
        import xlrd

        if kind == xlrd.XL_CELL_BOOLEAN:
            return bool(value)
        if kind == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(value, "#N/A")
        if kind is not None:
            return value
        written_as = self._book.format_map[self._book.xf_list[style].format_key]
        if DURATION_FORMAT.search(written_as.format_str or ""):
            return timedelta(days=value)
        if written_as.type != xlrd.formatting.FDT or not 0 <= value < LATEST_DAY:
            return value
        moment = xlrd.xldate_as_datetime(value, self._book.datemode)
        if value < 1:
            return moment.time()
        return moment if value % 1 else moment.date()


class PackedRanges:
    """Stands for the library's list of merged cells, which takes nine times the room."""

    def __init__(self) -> None:
        self._packed = bytearray()

    def append(self, edges: tuple[int, ...]) -> None:
        self._packed += RANGE.pack(*edges)

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return RANGE.iter_unpack(self._packed)


def xls_slices(content: bytes) -> Iterator[Slice]:
    """A slice for each sheet."""
    import xlrd

    book = xlrd.open_workbook(file_contents=content, on_demand=True, formatting_info=True, ragged_rows=True)
    for index, title in enumerate(book.sheet_names()):
        with closing(CellCollector(book)) as collector:
            # This is the library's own get_sheet, but for where the cells go.
            book._position = book._sh_abs_posn[index]
            book.getbof(xlrd.biffh.XL_WORKSHEET)
            sheet = xlrd.sheet.Sheet(book, book._position, title, index)
            sheet.put_cell = collector.add
            sheet.merged_cells = PackedRanges()
            sheet.read(book)
            sheet.rowinfo_map.clear()
            merged = (((top, left), (bottom - 1, right - 1)) for top, bottom, left, right in sheet.merged_cells)
            yield Slice(title, bool(sheet.visibility), (0, 0), collector.rows(), merged)
