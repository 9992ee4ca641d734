"""Finding the rows that sum up the others.

Each has to bear its label out, since Total also sells petrol and Max is a name.
"""

import math
import re
import statistics
from array import array
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, TypeAlias

from .cells import BLANK, DATE, NUMBER, STYLES, WORDS, read_number, shape_of
from .grids import NumberedRows, Row
from .sheets import Sheet

Aggregate: TypeAlias = Callable[[Sequence[float]], float]

TOLERANCE = 0.011
TOTAL = re.compile(r"\b((sub|sous-)?total[se]?|sum|suma|somme|\w*summe|(ins)?gesamt|итого?|всего)\b|合計|合计", re.I)
STATISTICS: dict[str, Aggregate] = {
    "average|avg|mean|durchschnitt|mittelwert|promedio|media|moyenne|среднее": statistics.fmean,
    "median": statistics.median,
    "min(imum)?": min,
    "max(imum)?": max,
    "count": len,
}


class Totals(NamedTuple):
    sure: NumberedRows
    doubtful: NumberedRows  # These are labelled as totals, and do not add up.


class Figures:
    """The numbers in some columns of the rows of data so far, in each style."""

    def __init__(self, columns: Collection[int]) -> None:
        self._values = {(column, style): array("d") for column in columns for style in STYLES}
        self._columns = columns
        self._section_starts = dict.fromkeys(self._values, 0)
        self.count = 0
        self.follows_total = False

    def add(self, row: Row) -> None:
        self.count += 1
        self.follows_total = False
        for column in self._columns:
            readings = read_number(row[column])
            for style in STYLES:
                if readings[style] is not None:
                    self._values[column, style].append(float(readings[style]))

    def begin_section(self) -> None:
        self._section_starts = {key: len(values) for key, values in self._values.items()}
        self.follows_total = True

    def agreements(self, row: Row, aggregate: Aggregate, style: int, *, in_section: bool = False) -> list[bool]:
        """For each figure of the row other than 0, whether it is the aggregate of its column."""
        found = []
        for column in self._columns:
            figure = read_number(row[column])[style]
            if figure:
                start = self._section_starts[column, style] if in_section else 0
                values = self._values[column, style][start:]
                found.append(math.isclose(float(figure), aggregate(values or [0]), abs_tol=TOLERANCE))
        return found

    def add_up_to(self, row: Row, *, in_section: bool = False) -> bool:
        """Whether any figure is the sum of its column. One is enough, since a total's row can also hold a rate."""
        return any(any(self.agreements(row, sum, style, in_section=in_section)) for style in STYLES)


def has_total_label(row: Row) -> bool:
    return bool(TOTAL.search(_label_of(row)))


def find_totals(sheet: Sheet, labelled: NumberedRows, last: NumberedRows, kept: Collection[int]) -> Totals:
    """Find the totals and the statistics, such as an average, among the rows labelled as totals and the last ones."""
    suspects = {number: sheet.padded(row) for number, row in _suspects(labelled, last).items() if number not in kept}
    totals = Totals({}, {})
    if not suspects:
        return totals
    shapes = set(map(shape_of, suspects.values()))
    figures = Figures({column for shape in shapes for column, letter in enumerate(shape) if letter == NUMBER})
    at_top: NumberedRows = {}
    for number, row in sheet.records():
        if number not in suspects:
            figures.add(row)
        elif not figures.count and not at_top and has_total_label(row) and _has_only_a_label(row):
            at_top[number] = row
        elif _is_statistic(row, figures):
            totals.sure[number] = row
        elif _is_total(row, figures, is_near_end=number in last):
            totals.sure[number] = row
            figures.begin_section()
        elif has_total_label(row) and _has_only_a_label(row):
            totals.doubtful[number] = row
            figures.begin_section()
        else:
            figures.add(row)
    for number, row in at_top.items():
        if figures.count > 1 and figures.add_up_to(row):
            totals.sure[number] = row
        else:
            totals.doubtful[number] = row
    return totals


def _suspects(labelled: NumberedRows, last: NumberedRows) -> NumberedRows:
    """The rows that are worth checking against the figures above them."""
    suspects = {number: row for number, row in last.items() if _statistic_named(row) or has_total_label(row)}
    suspects |= {number: row for number, row in labelled.items() if _has_only_a_label(row)}
    suspects |= _bare_total(last)
    return {number: row for number, row in suspects.items() if _may_sum(row)} | _dated_total(last)


def _dated_total(last: NumberedRows) -> NumberedRows:
    """The very last row, if it has a date and a cell that says nothing but "Total"."""
    if len(last) <= 2:
        return {}
    row = last[max(last)]
    says_total = any(TOTAL.fullmatch(str(cell).rstrip(": ")) for cell in row)
    return {max(last): row} if says_total and DATE in shape_of(row) else {}


def _label_of(row: Row) -> str:
    """The first cell that holds anything."""
    return str(next(filter(None, row), ""))


def _has_only_a_label(row: Row) -> bool:
    return shape_of(row).count(WORDS) == 1


def _may_sum(row: Row) -> bool:
    shape = shape_of(row)
    return NUMBER in shape and DATE not in shape


def _bare_total(last: NumberedRows) -> NumberedRows:
    """The very last row, if it has no words and its first blank is under a word or a date."""
    if len(last) <= 3:
        return {}
    *_earlier, above, number = last
    shape = shape_of(last[number])
    if WORDS in shape or BLANK not in shape:
        return {}
    blank = shape.index(BLANK)
    return {number: last[number]} if shape_of(last[above])[blank : blank + 1] in (WORDS, DATE) else {}


def _is_total(row: Row, figures: Figures, *, is_near_end: bool) -> bool:
    """Whether a row is the sum of its section, or near the end, of all data."""
    if _statistic_named(row) or (figures.count < 2 and not _has_only_a_label(row)):
        return False
    return figures.add_up_to(row, in_section=True) or (is_near_end and figures.add_up_to(row))


def _is_statistic(row: Row, figures: Figures) -> bool:
    """Whether every figure is the statistic that the row's label names. All but an average must follow a total."""
    aggregate = _statistic_named(row)
    if not aggregate or figures.count < 2 or not _has_only_a_label(row):
        return False
    if not figures.follows_total and aggregate is not statistics.fmean:
        return False
    by_style = (figures.agreements(row, aggregate, style) for style in STYLES)
    return any(agreements and all(agreements) for agreements in by_style)


def _statistic_named(row: Row) -> Aggregate | None:
    for names, aggregate in STATISTICS.items():
        if re.fullmatch(rf"({names})\W*", _label_of(row), re.I):
            return aggregate
    return None
