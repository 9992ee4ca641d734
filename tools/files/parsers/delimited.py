"""Reading the cells of a CSV text with any separator, and making such a text safe for a spreadsheet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile, islice
from typing import NamedTuple

from tools.kit.errors import ToolError
from tools.kit.language import N_

from .grids import Grid, Row, check_size

SAMPLE_ROWS = 100
SAMPLE_CHARACTERS = 100_000
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?(?=[\r\n])', re.I)
DECIMAL_COMMA = re.compile(r"\d,\d")
BARE_COMMA = re.compile(r"(?<!\d),(?! )|,(?![ \d])")  # Neither a number nor a sentence explains it.
# Any titles, a heading and figures.
ONE_COLUMN = re.compile(r"(?:(?:(?:[^,\t\n]|, )*+\n){1,5}(?=\w))?[^,;|\t\n]*+(?:\n-?[\d.]*(?:,\d+)?\r?)++")
# A signed figure is no formula. Another country's spreadsheet may split a cell at another separator.
FORMULA_START = re.compile(r"(?<![^,;\t])(?=[-=+@])(?!-[$€£]?[\d., ]*[%€]?$|\+\d{1,3}([.,]\d+)?%?$)")


class Separators(NamedTuple):
    likeliest: str
    rival: str = ""  # Another that fits as well.


def read_delimited(text: str) -> Grid:
    csv.field_size_limit(1 << 30)
    declared = SEPARATOR_LINE.match(text)
    if declared:
        separator, rival = Separators(declared[1])
        text = text[declared.end() :]
    else:
        separator, rival = _guess_separators(text)
    check_size(text.count(separator) + text.count("\n"), 0)
    rows: list[Row] = []
    try:
        for row in _csv_rows(text, separator, strict=True):
            rows.append(list(map(str.strip, row)))
    except csv.Error:
        raise ToolError(N_("A quotation mark in row {row} is not closed properly."), row=len(rows) + 1) from None
    width = max(map(len, rows), default=0)
    check_size(len(rows) * width, width)
    return Grid(rows, separator=separator, rival_separator=rival, prose_rows=_count_prose_rows(text, separator))


def without_formulas(text: str) -> bytes:
    """Encode a CSV text as a spreadsheet should get it: no cell runs as a formula, and accents survive."""
    grid = read_delimited(text)
    safe_rows = [[FORMULA_START.sub("'", str(cell)) for cell in row] for row in grid.rows]
    if safe_rows != grid.rows:
        rewritten = io.StringIO()
        csv.writer(rewritten, delimiter=grid.separator).writerows(safe_rows)
        text = rewritten.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _guess_separators(text: str) -> Separators:
    """Choose between the comma and the best other separator. Commas also come in titles, headings and decimals."""
    if ONE_COLUMN.fullmatch(text):
        return Separators("\t")
    agreeing = {separator: _count_agreeing_rows(text, separator) for separator in ",\t;|"}
    other = max("\t;|", key=lambda separator: agreeing[separator])
    if agreeing[other] >= agreeing[","]:
        return Separators(other)
    filled_lines = filter(str.strip, _first_lines(text))
    table_lines = list(dropwhile(lambda line: other not in line, filled_lines))
    fitting_lines = [line for line in table_lines if other in line and not BARE_COMMA.search(line)]
    if len(fitting_lines) <= max(1, len(table_lines) / 2):
        return Separators(",")
    has_decimal_commas = any(map(DECIMAL_COMMA.search, fitting_lines)) and not DECIMAL_COMMA.search(table_lines[0])
    if has_decimal_commas or other == "\t":
        return Separators(other)
    return Separators(",", rival=other)


def _count_agreeing_rows(text: str, separator: str) -> int:
    """How many of the first rows this separator splits into the same number of cells."""
    sample = islice(_csv_rows(text, separator), SAMPLE_ROWS)
    widths = Counter(len(row) for row in sample if len(row) > 1)
    return max(widths.values(), default=0)


def _count_prose_rows(text: str, separator: str) -> int:
    """How many rows come before the first that has a separator with no space after it, or 0 if none has."""
    unspaced = re.compile(rf"{re.escape(separator)}\S")
    for count, line in enumerate(_first_lines(text)):
        if unspaced.search(line):
            return count
    return 0


def _csv_rows(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict)


def _first_lines(text: str) -> list[str]:
    """A line for each of the first rows, without what is in quotes."""
    unquoted = re.sub(r'"[^"]*"', '""', text[:SAMPLE_CHARACTERS])
    return re.split(r"\r\n?|\n", unquoted)[:SAMPLE_ROWS]
