"""Reading the cells of a CSV text with any separator, and making such a text safe for a spreadsheet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, dropwhile

from tools.kit.errors import ToolError
from tools.kit.language import N_

from .grids import Grid, Row, check_size
from .texts import Text

SAMPLE_ROWS = 100
SAMPLE_CHARACTERS = 100_000
LONGEST_CELL = 4_000_000
NO_BREAK_SPACE = "\xa0"  # It looks like a space, so a query would have one.
SEPARATOR_LINE = re.compile(r'"?sep=([^\w"\r\n])"?(?=[\r\n])', re.I)
QUOTED_CELL = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"')
DECIMAL_COMMA = re.compile(r"\d,\d")
BARE_COMMA = re.compile(r"(?<!\d),(?! )|,(?![ \d])")  # Neither a number nor a sentence explains it.
# Any titles, a heading and figures.
ONE_COLUMN = re.compile(r"(?:(?:(?:[^,\t\n]|, )*+\n){1,5}(?=\w))?[^,;|\t\n]*+(?:\n-?[\d.]*(?:,\d+)?\r?)++")
# A signed figure is no formula. Another country's spreadsheet may split a cell at another separator.
FORMULA_START = re.compile(r"(?<![^,;\t])(?=[-=+@])(?!-[$€£]?[\d., ]*[%€]?$|\+\d{1,3}([.,]\d+)?%?$)")


def read_delimited(text: Text, separator: str = "") -> Grid:
    """Split a text at this separator, or else at the one that it declares or seems to have."""
    csv.field_size_limit(LONGEST_CELL)
    start = text.start()
    declared = SEPARATOR_LINE.match(start)
    skipped = declared.end() if declared else 0
    lines = _first_lines(start[skipped:])
    if not separator:
        separator = declared[1] if declared else _guess_separator(start, lines)
    check_size(sum(piece.count(separator) + piece.count("\n") for piece in text.pieces()), 0)
    read_rows = partial(_rows, text, skipped, separator)
    return Grid(read_rows, separator=separator, prose_rows=_count_prose_rows(lines, separator))


def is_tab_separated(text: str) -> bool:
    """Whether most of the first lines have the same number of tabs between their words, as those of a letter do not."""
    lines = [line for line in _first_lines(text) if line.strip()]
    with_cells = [line for line in lines if "\t" in line.strip() or line.count("\t") > 1]
    return _count_agreeing(with_cells, "\t") > max(1, len(lines) / 2)


def without_formulas(text: str) -> bytes:
    """Encode a CSV text as a spreadsheet should get it: no cell runs as a formula, and accents survive."""
    grid = read_delimited(Text(text.encode()))
    rewritten = io.StringIO()
    writer = csv.writer(rewritten, delimiter=grid.separator)
    has_formulas = False
    for row in grid.read_rows():
        safe_row = [FORMULA_START.sub("'", str(cell)) for cell in row]
        has_formulas |= safe_row != row
        writer.writerow(safe_row)
    if has_formulas:
        text = rewritten.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _rows(text: Text, skipped_characters: int, separator: str) -> Iterator[Row]:
    """Read the rows. A stray quotation mark is let pass only where it cannot have swallowed a line."""
    record: list[str] = []  # The lines of the row that is being read.

    def lines() -> Iterator[str]:
        unread = text.lines()
        for line in chain([next(unread, "")[skipped_characters:]], unread):
            record.append(line.replace(NO_BREAK_SPACE, " "))
            yield record[-1]

    split = partial(csv.reader, delimiter=separator, skipinitialspace=separator != " ")
    reader = split(lines(), strict=True)
    number = 0
    while True:
        number += 1
        record.clear()
        try:
            row = next(reader, None)
        except csv.Error:
            if len(record) > 1:
                raise ToolError(N_("A quotation mark in row {row} is not closed properly."), row=number) from None
            if len(record[0]) > LONGEST_CELL:
                raise ToolError(N_("Row {row} is too long."), row=number) from None
            row = next(split(record))
        if row is None:
            return
        yield list(map(str.strip, row))


def _guess_separator(start: str, lines: list[str]) -> str:
    """Choose between the comma and the best other separator. Commas also come in titles, headings and decimals."""
    if ONE_COLUMN.fullmatch(start):
        return "\t"
    other = max("\t;|", key=partial(_count_agreeing, lines))
    if _count_agreeing(lines, other) >= _count_agreeing(lines, ","):
        return other
    table_lines = list(dropwhile(lambda line: other not in line, filter(str.strip, lines)))
    fitting_lines = [line for line in table_lines if other in line and not BARE_COMMA.search(line)]
    if len(fitting_lines) <= max(1, len(table_lines) / 2):
        return ","
    has_decimal_commas = any(map(DECIMAL_COMMA.search, fitting_lines)) and not DECIMAL_COMMA.search(table_lines[0])
    return other if has_decimal_commas or other == "\t" else ","


def _count_agreeing(lines: list[str], separator: str) -> int:
    """How many of the lines this separator splits into the same number of cells."""
    counts = Counter(line.count(separator) for line in lines if separator in line)
    return max(counts.values(), default=0)


def _count_prose_rows(lines: list[str], separator: str) -> int:
    """How many rows come before the first that has a separator with no space after it, or 0 if none has."""
    unspaced = re.compile(rf"{re.escape(separator)}\S")
    return next((count for count, line in enumerate(lines) if unspaced.search(line)), 0)


def _first_lines(text: str) -> list[str]:
    """A line for each of the first rows, without what is in quotes."""
    unquoted = QUOTED_CELL.sub('""', text[:SAMPLE_CHARACTERS])
    return re.split(r"\r\n?|\n", unquoted)[:SAMPLE_ROWS]
