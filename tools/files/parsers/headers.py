"""Telling a table's header from the titles above it and the data below it."""

import re
from itertools import zip_longest

from .cells import BLANK, BLANKS, DATE, NUMBER, WORDS, shape_of
from .grids import NumberedRows, Row

TOP_ROWS = 40  # The header is looked for among so many.
MOST_TITLES = 4
YEAR = re.compile(r"(19|20)\d\d")


def take_split_titles(rows: NumberedRows, prose_rows: int) -> list[int]:
    """Remove sentences that were split at their own commas, if a header plainly follows. Returns their numbers."""
    top = list(rows)[:TOP_ROWS]
    titles = [number for number in top if number <= prose_rows]
    table = [rows[number] for number in top if number > prose_rows]
    if not titles or len(table) < 2:
        return []
    later_titles = [rows[number] for number in titles[1:]]
    if not all(map(_could_be_headings, [table[0], *later_titles])):
        return []
    has_empty_row_below = titles[-1] < prose_rows
    has_other_width = len(rows[titles[-1]]) not in map(len, table)
    if not (has_empty_row_below or has_other_width or _heads_values(table[0], table[1:])):
        return []
    for number in titles:
        del rows[number]
    return titles


def find_start(top: NumberedRows) -> int:
    """The index, among the top rows, of the one where the table begins."""
    rows = list(top.values())
    shapes = list(map(shape_of, rows))
    widths = [len(shape) - shape.count(BLANK) for shape in shapes]
    has_values = list(map(_has_values, shapes))
    usual_width = sorted(widths)[len(widths) * 3 // 4]
    start = next(index for index, width in enumerate(widths) if width * 2 > usual_width)

    # Export details and group names are narrower than the header.
    for index in range(start + 1, len(rows)):
        if widths[index] > max(widths[:index]) and not has_values[index] and any(has_values[index:]):
            start = index

    # Above one column of figures, the last of the words is the heading.
    if usual_width == 1 and sum(has_values) > 1:
        worded = [index for index in range(has_values.index(True)) if rows[index][0] not in BLANKS]
        if 0 < len(worded) <= MOST_TITLES:
            heading = worded[-1]
            if all(has_values[heading + 1 : heading + 3]):
                start = heading

    # Details as wide as the header have an empty row to set them apart.
    after_gap = _count_rows_before_gap(top)
    if start < after_gap < len(rows) - 1:
        follows_details = after_gap == start + 1 or str(rows[after_gap - 1][0]).endswith(":")
        heads_values = has_values[after_gap + 1] and not has_values[after_gap]
        is_widest = sum(cell not in BLANKS for cell in rows[after_gap]) >= max(widths)
        if follows_details and heads_values and is_widest:
            start = after_gap
    return start


def is_header(row: Row, below: list[Row]) -> bool:
    """Whether a table's first row is its header: it could be headings, or no row below is shaped like it."""
    return _could_be_headings(row) or shape_of(row) not in map(shape_of, below)


def is_row_of_units(row: Row, below: Row) -> bool:
    """Whether a row has words only where the one below has none, and at least one of them over a number."""
    pairs = set(zip(shape_of(row), shape_of(below), strict=True))
    if (WORDS, NUMBER) not in pairs:
        return False
    return all(upper == BLANK or (upper == WORDS and lower != WORDS) for upper, lower in pairs)


def find_rival_header(top: NumberedRows, header: Row, after_prose: int | None) -> int | None:
    """The number of one of the first rows of data, if it could as well be the header.

    `after_prose` is the row that follows the sentences at the top, if one of those was taken for the header.
    """
    numbers = list(top)
    rows = list(top.values())
    header_has_values = _has_values(shape_of(header))
    for index in reversed(range(min(MOST_TITLES, len(rows) - 1))):
        row = rows[index]
        if not _could_be_headings(row):
            continue
        follows_details = index == 0 and header_has_values and NUMBER not in shape_of(rows[1])
        follows_title = numbers[index] == after_prose or follows_details
        if (follows_title and "" not in row[1:]) or _heads_values(row, rows[index + 1 :]):
            return numbers[index]
    return None


def _count_rows_before_gap(rows: NumberedRows) -> int:
    """How many rows come before the first empty one."""
    first = next(iter(rows))
    return sum(number == first + index for index, number in enumerate(rows))


def _has_values(shape: str) -> bool:
    return NUMBER in shape or DATE in shape


def _could_be_headings(row: Row) -> bool:
    """Whether a row has no number or date other than a year."""
    values = [cell for cell, letter in zip(row, shape_of(row), strict=True) if letter in (NUMBER, DATE)]
    return all(YEAR.fullmatch(str(cell)) for cell in values)


def _heads_values(row: Row, below: list[Row]) -> bool:
    """Whether a row has a word wherever the rows below have numbers or dates."""
    value_columns = []
    for index, letters in enumerate(zip_longest(*map(shape_of, below), fillvalue=BLANK)):
        if letters.count(NUMBER) + letters.count(DATE) > letters.count(WORDS):
            value_columns.append(index)
    if not value_columns:
        return False
    shape = shape_of(row)
    return all(index < len(row) and shape[index] == WORDS and row[index] not in BLANKS for index in value_columns)
