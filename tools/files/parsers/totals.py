"""Finding the rows that sum up the others.

Each has to bear its label out, since Total also sells petrol and Max is a name.
"""

import math
import re
import statistics
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from .cells import BLANK, DATE, NUMBER, STYLES, WORDS, read_number, shape_of
from .grids import NumberedRows, Row

Aggregate: TypeAlias = Callable[[list[float]], float]

LAST_ROWS = 5  # So many at the end are examined even if they are not labelled as totals.
TOLERANCE = 0.011
TOTAL = re.compile(r"\b((sub|sous-)?total[se]?|sum|suma|somme|\w*summe|(ins)?gesamt|итого?|всего)\b|合計|合计", re.I)
STATISTICS: dict[str, Aggregate] = {
    "average|avg|mean|durchschnitt|mittelwert|promedio|media|moyenne|среднее": statistics.fmean,
    "median": statistics.median,
    "min(imum)?": min,
    "max(imum)?": max,
    "count": len,
}


class RowKind(Enum):
    DATA = auto()
    TOTAL = auto()
    DOUBTFUL_TOTAL = auto()  # It is labelled as one, and does not add up.
    STATISTIC = auto()


class Totals(NamedTuple):
    """Numbers of rows."""

    taken: list[int]
    doubtful: list[int]  # These only look like totals, and stay.


def take_totals(rows: NumberedRows) -> Totals:
    """Remove the totals and the statistics, such as an average."""
    totals = Totals([], [])
    data: list[Row] = []
    section_start = 0  # The index in `data` of the first row since the last total.
    last = next(reversed(rows), 0)
    for number, row in rows.items():
        if number <= last - LAST_ROWS and not TOTAL.search(_label_of(row)):
            data.append(row)
            continue
        kind = _kind_of_row(rows, number, data, section_start)
        if kind in (RowKind.TOTAL, RowKind.DOUBTFUL_TOTAL):
            section_start = len(data)
        if kind is RowKind.DOUBTFUL_TOTAL:
            totals.doubtful.append(number)
        if kind in (RowKind.TOTAL, RowKind.STATISTIC):
            totals.taken.append(number)
        else:
            data.append(row)
    for number in totals.taken:
        del rows[number]
    return totals


def _kind_of_row(rows: NumberedRows, number: int, data: list[Row], section_start: int) -> RowKind:
    """Judge one row by the `data` above it."""
    row = rows[number]
    shape = shape_of(row)
    if NUMBER not in shape or DATE in shape:
        return RowKind.DATA
    last = next(reversed(rows))
    is_near_end = number > last - LAST_ROWS
    has_total_label = bool(TOTAL.search(_label_of(row)))
    has_only_a_label = shape.count(WORDS) == 1
    follows_several = len(data) > 1
    may_be_bare_total = number == last and len(data) > 2 and _lacks_label(shape, data[-1])
    may_be_labelled_total = has_total_label and (has_only_a_label or (is_near_end and follows_several))
    if may_be_bare_total or may_be_labelled_total:
        if any(_adds_up(row, summed) for summed in _rows_it_may_sum(rows, data, section_start, is_near_end)):
            return RowKind.TOTAL
        if has_total_label and has_only_a_label:
            return RowKind.DOUBTFUL_TOTAL
    elif has_only_a_label and follows_several and _is_statistic(row, data, follows_total=section_start == len(data)):
        return RowKind.STATISTIC
    return RowKind.DATA


def _label_of(row: Row) -> str:
    """The first cell that holds anything."""
    return str(next(filter(None, row), ""))


def _lacks_label(shape: str, above: Row) -> bool:
    """Whether a row has no words, and its first blank is under a word or a date."""
    if WORDS in shape or BLANK not in shape:
        return False
    return shape_of(above)[shape.index(BLANK)] in (WORDS, DATE)


def _rows_it_may_sum(rows: NumberedRows, data: list[Row], section_start: int, is_near_end: bool) -> list[list[Row]]:
    """The runs of rows that a total may stand for: its section, at the end all data, and at the top what follows."""
    if not data:
        if len(rows) <= 2:
            return []
        return [list(rows.values())[1:]]
    if is_near_end:
        return [data[section_start:], data]
    return [data[section_start:]]


def _adds_up(total: Row, rows: list[Row]) -> bool:
    """Whether any figure is the sum of its column. One is enough, since a total's row can also hold a rate."""
    return any(any(_compare_figures(total, rows, sum, style)) for style in STYLES)


def _is_statistic(row: Row, data: list[Row], follows_total: bool) -> bool:
    """Whether every figure is the statistic that the row's label names. All but an average must follow a total."""
    aggregate = _statistic_named(_label_of(row))
    if not aggregate or not (follows_total or aggregate is statistics.fmean):
        return False
    for style in STYLES:
        agreements = _compare_figures(row, data, aggregate, style)
        if agreements and all(agreements):
            return True
    return False


def _statistic_named(label: str) -> Aggregate | None:
    for names, aggregate in STATISTICS.items():
        if re.fullmatch(rf"({names})\W*", label, re.I):
            return aggregate
    return None


def _compare_figures(row: Row, data: list[Row], aggregate: Aggregate, style: int) -> list[bool]:
    """For each figure of the row other than 0, whether it is the aggregate of its column."""
    agreements = []
    for index, cell in enumerate(row):
        figure = read_number(cell)[style]
        if figure:
            values = (read_number(other[index])[style] for other in data)
            column = [float(value) for value in values if value is not None]
            agreements.append(math.isclose(float(figure), aggregate(column or [0]), abs_tol=TOLERANCE))
    return agreements
