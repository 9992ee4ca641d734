"""Finding where a table begins, and whether it has a header. The receipt shows the choice, and it can be corrected."""

import re
from itertools import takewhile, zip_longest
from typing import NamedTuple

from .cells import BLANK, DATE, NUMBER, WORDS, shape_of
from .grids import NumberedRows, Row

YEAR = re.compile(r"(19|20)\d\d")
DECIMALS = re.compile(r"\d[.,]\d")
VALUES = (NUMBER, DATE)


class Start(NamedTuple):
    row: int  # Those above it are titles.
    is_header: bool


def find_start(top: NumberedRows, prose_rows: int) -> Start:
    """Choose among a grid's first rows. The header is the row of words that stands over the most numbers and dates."""
    widths = sorted(map(_width, top.values()))
    usual_width = widths[len(widths) * 3 // 4]
    wide = [number for number, row in top.items() if _width(row) * 2 > usual_width]
    worded = [number for number in wide if _could_be_headings(top[number]) and not _follows_data(top, number)]
    with_values = [row for row in top.values() if _has_values(row)]
    if len(worded) > len(with_values) + 1 and usual_width > 1:  # A table of words.
        full = [number for number in worded if len(shape_of(top[number]).rstrip()) >= usual_width] or worded
        after_titles = [number for number in full if not _is_sentence(top, number, prose_rows)]
        return Start((after_titles or full)[0], is_header=True)

    def likelihood(number: int) -> tuple[int, ...]:
        row = top[number]
        # Above one column, the last of the words is the heading.
        nearness = number if usual_width == 1 else -number
        return _count_values_headed(top, number), number > prose_rows, _width(row), not _has_values(row), nearness

    best = max(worded, key=likelihood, default=None)
    if best and _count_values_headed(top, best):
        return Start(best, is_header=True)
    first = wide[0]
    below = [row for number, row in top.items() if number > first]
    return Start(first, _could_be_headings(top[first]) or _is_unlike(top[first], below))


def is_row_of_units(row: Row, below: Row) -> bool:
    """Whether a row has words only where the one below has none, and at least one of them over a number."""
    pairs = set(zip_longest(shape_of(row), shape_of(below), fillvalue=BLANK))
    if (WORDS, NUMBER) not in pairs:
        return False
    return all(upper == BLANK or (upper == WORDS and lower != WORDS) for upper, lower in pairs)


def usual_shape(rows: list[Row]) -> str:
    """For each column, the letter that most of its filled cells have."""
    columns = zip_longest(*map(shape_of, rows), fillvalue=BLANK)
    return "".join(
        max((BLANK, NUMBER, DATE, WORDS), key="".join(column).replace(BLANK, "").count) for column in columns
    )


def _width(row: Row) -> int:
    return len(row) - row.count("")


def _has_values(row: Row) -> bool:
    return any(letter in VALUES for letter in shape_of(row))


def _could_be_headings(row: Row) -> bool:
    """Whether a row has no number or date other than a year."""
    values = [cell for cell, letter in zip(row, shape_of(row), strict=True) if letter in VALUES]
    return all(YEAR.fullmatch(str(cell)) for cell in values)


def _follows_data(top: NumberedRows, number: int) -> bool:
    """Whether a row above this one is shaped like one below it, and is no detail such as "Account,123"."""
    shapes_below = {shape_of(row) for later, row in top.items() if later > number}
    follows_gap = number - 1 not in top
    for earlier, row in top.items():
        is_detail = str(row[0]).endswith(":") or (follows_gap and _width(row) <= 2)
        if earlier < number and not is_detail and not _could_be_headings(row) and shape_of(row) in shapes_below:
            return True
    return False


def _is_sentence(top: NumberedRows, number: int, prose_rows: int) -> bool:
    """Whether a row is a title that was split at its own commas."""
    if number != prose_rows:
        return number < prose_rows
    return len(top[number]) != len(top.get(number + 1, ()))


def _count_values_headed(top: NumberedRows, number: int) -> int:
    """How many numbers and dates stand under a row's cells, down to where another table begins."""
    heading = top[number]

    def is_in_same_table(later: int) -> bool:
        row = top[later]
        begins_block = later - 1 not in top and later + 1 in top and _width(row) > 1
        return not (_could_be_headings(row) and (begins_block or _width(row) > _width(heading)))

    count = 0
    for later in takewhile(is_in_same_table, (later for later in top if later > number)):
        if not _could_be_headings(top[later]):
            pairs = zip(shape_of(heading), shape_of(top[later]), strict=False)
            count += sum(upper != BLANK and lower in VALUES for upper, lower in pairs)
    return count


def _is_unlike(row: Row, below: list[Row]) -> bool:
    """Whether a row with figures in it is a header all the same, as one with a column for each month is."""
    differs = False
    for cell, letter, usual in zip(row, shape_of(row), usual_shape(below), strict=False):
        if letter == usual == DATE or (letter == usual == NUMBER and DECIMALS.search(str(cell))):
            return False
        differs |= usual in VALUES and letter not in (usual, BLANK)
    return differs
