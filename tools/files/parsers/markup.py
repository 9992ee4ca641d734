"""Reading the cells of a "spreadsheet" that is really a web page, or Excel's old XML."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .cells import NUMBER, Cell, plain_number, shape_of
from .grids import MOST_COLUMNS, Grid, Row, check_size
from .packed_rows import PackedRows
from .texts import Text

ROW_TAGS = ("tr", "row", "ss:row")
CELL_TAGS = ("td", "th", "cell", "ss:cell")
TABLE_TAGS = ("table", "ss:table")
CONTROL = re.compile(r"[\x00-\x1f\ufffe\uffff]")  # lxml reads these, and refuses to write them.


def read_markup(text: Text) -> Grid:
    """All the tables of a page, one under the other, as a spreadsheet app opens it."""
    rows = PackedRows()
    for row in _rows(text):
        rows.add(row)
    return Grid(rows.__iter__)


def _ended_elements(text: Text) -> Iterator[Any]:
    """Each row and table, once it has been parsed."""
    from lxml import etree

    parser = etree.HTMLPullParser(tag=(*ROW_TAGS, *TABLE_TAGS), encoding="utf-8", remove_comments=True)
    for piece in text.pieces():
        parser.feed(piece.encode())
        yield from (element for _event, element in parser.read_events())
    parser.close()
    yield from (element for _event, element in parser.read_events())


def _rows(text: Text) -> Iterator[Row]:
    labels: dict[int, tuple[Cell, int]] = {}  # What is merged downwards, by column, and over how many more rows.
    cell_count = 0
    for element in _ended_elements(text):
        if element.tag in TABLE_TAGS:
            labels.clear()
            yield []
        else:
            row = _row(element, labels)
            cell_count += len(row)
            check_size(cell_count, len(row))
            yield row
        # This frees the memory, and keeps a table that only lays others out from repeating their text.
        element.clear(keep_tail=True)
        while element.tag in ROW_TAGS and element.getprevious() is not None:
            del element.getparent()[0]


def _row(element: Any, labels: dict[int, tuple[Cell, int]]) -> Row:
    row: Row = []

    def add_merged_cells() -> None:
        while len(row) in labels:
            label, rows_left = labels.pop(len(row))
            if rows_left > 1:
                labels[len(row)] = (label, rows_left - 1)
            row.append(label)

    for cell in element.iter(*CELL_TAGS):
        add_merged_cells()
        row += [""] * (_count(cell, "ss:index") - 1 - len(row))
        value = _value(cell)
        across = max(_count(cell, "colspan"), _count(cell, "ss:mergeacross") + 1)
        down = _count(cell, "rowspan") - 1
        if down > 0:
            labels |= dict.fromkeys(range(len(row), len(row) + across), ("", down))
            if shape_of([value]) != NUMBER:  # A figure would be counted again.
                labels[len(row)] = (value, down)
        row += [value, *[""] * (across - 1)]
        if len(row) > MOST_COLUMNS:
            return row
    add_merged_cells()
    return row


def _value(cell: Any) -> Cell:
    for separating in cell.iter("br", "p", "div"):
        separating.tail = CONTROL.sub(" ", f" {separating.tail or ''}")
    text = " ".join("".join(cell.itertext()).split())
    if any(inner.get("ss:type") == "Number" for inner in cell):
        with suppress(ValueError):
            number = float(text)
            if math.isfinite(number):
                return plain_number(number)
    return text


def _count(cell: Any, attribute: str) -> int:
    written = cell.get(attribute, "").strip()
    return min(int(written[:6]), MOST_COLUMNS - 1) if written.isdecimal() else 0
