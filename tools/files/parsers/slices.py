"""Some rows of a workbook's sheet, as the library reads them."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias
from xml.etree import ElementTree

from .cells import Cell, plain_number
from .grids import Row
from .pieces import cut_before, zip_of

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

SLICE_BYTES = 1 << 20  # Of XML.

Corner: TypeAlias = tuple[int, int]  # A row and a column, counted from 0.


class Slice(NamedTuple):
    title: str  # Of its sheet.
    hidden: bool
    start: Corner
    rows: Iterable[Row]
    merged: Iterable[tuple[Corner, Corner]]  # They start in its rows, or in earlier ones of its sheet.


def slice_of(book: "CalamineWorkbook", title: str, rows_before: int = 0, *, has_merges: bool = True) -> Slice:
    """Read a sheet of this workbook, which may stand for a part of another's that has so many rows before it."""
    from python_calamine import SheetVisibleEnum

    sheet = book.get_sheet_by_name(title, load_merged_cells=has_merges)
    merged = sheet.merged_cell_ranges if has_merges else []
    hidden = book.sheets_metadata[book.sheet_names.index(title)].visible != SheetVisibleEnum.Visible
    top, left = sheet.start or (0, 0)
    unread: Iterable[list[Any]] = islice(sheet.iter_rows(preserve_errors=True), top, None) if sheet.end else ()
    return Slice(title, hidden, (rows_before + top, left), ([*map(cell_of, values)] for values in unread), merged or [])


def cell_of(value: Any) -> Cell:
    """Keep a number, and turn any other value into text."""
    if isinstance(value, str) and value.isascii():  # By far the commonest, so first.
        return value.strip()
    if type(value) in (int, float):  # Not a bool.
        return plain_number(value)
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if isinstance(value, timedelta):
        return f"{value / timedelta(hours=1):.14f} h"
    text = str(getattr(value, "value", value))  # An error such as #DIV/0! holds its text in `value`.
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def linked_paths(links: bytes) -> dict[str, str]:
    """The path of each of a workbook's worksheets, by the id of its link."""
    return {
        link.get("Id", ""): str(PurePosixPath("/xl", link.get("Target", ""))).removeprefix("/")
        for link in ElementTree.fromstring(links)
        if link.get("Type", "").endswith("/worksheet")
    }


def pieces_of(archive: zipfile.ZipFile, name: str, boundary: re.Pattern[bytes]) -> Iterator[bytes]:
    with archive.open(name) as xml:
        yield from cut_before(boundary, iter(partial(xml.read, SLICE_BYTES), b""))


def open_parts(parts: dict[str, bytes]) -> "CalamineWorkbook":
    return open_workbook(zip_of(parts))


def open_workbook(file: io.BytesIO) -> "CalamineWorkbook":
    from python_calamine import CalamineWorkbook

    return CalamineWorkbook.from_filelike(file)
