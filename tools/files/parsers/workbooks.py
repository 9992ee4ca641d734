"""Reading the cells of an Excel or OpenDocument workbook."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from itertools import groupby

from . import xlsb_slices, xlsx_slices
from .formats import ZIP_START
from .grids import Grid, Row, check_size
from .merged_labels import MergedLabels
from .ods_slices import CONTENT, ods_sheets, ods_slices
from .packed_rows import PackedRows
from .slices import Slice, open_workbook, slice_of
from .xls_slices import xls_slices

MOST_BYTES_AT_ONCE = 3 << 20


def read_sheets(content: bytes) -> Iterator[Grid]:
    cell_count = 0
    for (title, hidden), slices in groupby(_slices(content), lambda each: (each.title, each.hidden)):
        rows = PackedRows()
        labels = MergedLabels(rows)
        for each in slices:
            _add_rows(rows, each, cell_count)
            labels.add(each.merged)
        cell_count += _counted_cells(rows.height, rows.width)
        yield Grid(labels.read_rows, title, hidden)


def _slices(content: bytes) -> Iterable[Slice]:
    """The whole of each sheet, or if the library could not hold that, a part at a time."""
    if content.startswith(ZIP_START):
        archive = zipfile.ZipFile(io.BytesIO(content))
        names = archive.namelist()
        is_large = sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES_AT_ONCE
        if is_large and xlsx_slices.WORKBOOK in names:
            return xlsx_slices.SlicedXlsx(archive).slices()
        if is_large and xlsb_slices.WORKBOOK in names:
            return xlsb_slices.xlsb_slices(archive)
        if CONTENT in names:
            return ods_slices(archive) if is_large else ods_sheets(archive, archive.read(CONTENT))
    elif len(content) > MOST_BYTES_AT_ONCE:
        return xls_slices(content)
    book = open_workbook(io.BytesIO(content))
    return (slice_of(book, title) for title in book.sheet_names)


def _add_rows(rows: PackedRows, added: Slice, cells_before: int) -> None:
    top, left = added.start
    margin: Row = [""] * left
    for index, row in enumerate(added.rows, top):
        width = max(rows.width, left + len(row))
        check_size(cells_before + _counted_cells(index + 1, width), width)
        while rows.height < index:
            rows.add([])
        rows.add(margin + row)


def _counted_cells(height: int, width: int) -> int:
    """A header and a column of labels are not held against the limit."""
    return max(height - 1, 0) * max(width - 1, 0)
