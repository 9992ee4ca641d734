"""The cells of an .ods that are merged downwards, which the library does not report."""

import re
from collections import defaultdict
from xml.parsers import expat

from .slices import Corner

SEVERAL_ROWS = re.compile(rb"""number-rows-spanned=["'](?!1["'])""")


def ods_merges(xml: bytes, rows_before: int) -> dict[str, list[tuple[Corner, Corner]]]:
    """The first and last corner of each, by the title of its sheet."""
    if not SEVERAL_ROWS.search(xml):  # Far quicker than parsing.
        return {}
    finder = _MergeFinder(rows_before)
    parser = expat.ParserCreate()
    parser.StartElementHandler = finder.start
    parser.Parse(xml, True)
    return finder.merged


class _MergeFinder:
    def __init__(self, rows_before: int) -> None:
        self.merged: dict[str, list[tuple[Corner, Corner]]] = defaultdict(list)
        self._rows_before = rows_before
        self._title = ""
        self._row = 0
        self._next_row = 0
        self._column = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("table:table-cell", "table:covered-table-cell"):
            self._add_cell(attributes)
        elif tag == "table:table-row":
            self._row = self._next_row
            self._next_row += _number_of("rows-repeated", attributes)
            self._column = 0
        elif tag == "table:table":
            self._title = attributes.get("table:name", "")
            self._next_row = self._rows_before

    def _add_cell(self, attributes: dict[str, str]) -> None:
        bottom = self._row + _number_of("rows-spanned", attributes) - 1
        if bottom > self._row:
            right = self._column + _number_of("columns-spanned", attributes) - 1
            self.merged[self._title].append(((self._row, self._column), (bottom, right)))
        self._column += _number_of("columns-repeated", attributes)


def _number_of(what: str, attributes: dict[str, str]) -> int:
    return int(attributes.get(f"table:number-{what}", 1))
