"""Finding the rows that sum up the others.

Each has to bear its label out, since Total also sells petrol and Max is a name.
"""

import math
import re
import statistics
from array import array
from collections.abc import Callable, Collection
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from .cells import BLANK, DATE, NUMBER, STYLES, WORDS, read_number, shape_of
from .grids import NumberedRows, Row
from .noted_rows import NotedRows
from .sheets import Sheet

TOLERANCE = 0.011
TOTAL = re.compile(r"\b((sub|sous-)?total[se]?|sum|suma|somme|\w*summe|(ins)?gesamt|итого?|всего)\b|合計|合计", re.I)


class Tally:
    """What the figures of one column come to so far."""

    def __init__(self, *, for_median: bool) -> None:
        self.count = 0
        self.sum = 0.0
        self.section_sum = 0.0
        self.least = math.inf
        self.most = -math.inf
        self._figures = array("d") if for_median else None

    def add(self, figure: float) -> None:
        self.count += 1
        self.sum += figure
        self.section_sum += figure
        self.least = min(self.least, figure)
        self.most = max(self.most, figure)
        if self._figures is not None:
            self._figures.append(figure)

    def mean(self) -> float:
        return self.sum / max(self.count, 1)

    def median(self) -> float:
        return statistics.median(self._figures or [0])


Aggregate: TypeAlias = Callable[[Tally], float]
STATISTICS: dict[str, Aggregate] = {
    "average|avg|mean|durchschnitt|mittelwert|promedio|media|moyenne|среднее": Tally.mean,
    "median": Tally.median,
    "min(imum)?": attrgetter("least"),
    "max(imum)?": attrgetter("most"),
    "count": attrgetter("count"),
}


class Totals(NamedTuple):
    sure: NotedRows
    doubtful: NotedRows  # These are labelled as totals, and do not add up.


class Suspects:
    """The rows that are worth checking against the figures above them."""

    def __init__(self) -> None:
        self.rows = NotedRows()
        self.columns: set[int] = set()  # In which they have figures.

    def add(self, number: int, row: Row) -> None:
        self.rows.add(number, row)
        self.columns.update(column for column, letter in enumerate(shape_of(row)) if letter == NUMBER)

    def add_if_labelled(self, number: int, row: Row) -> None:
        if has_total_label(row) and _has_only_a_label(row) and _may_sum(row):
            self.add(number, row)


class Figures:
    """The numbers in some columns of the rows of data so far, in each style."""

    def __init__(self, columns: Collection[int], *, for_median: bool) -> None:
        self._tallies = {column: [Tally(for_median=for_median) for _style in STYLES] for column in columns}
        self.count = 0
        self.follows_total = False

    def add(self, row: Row) -> None:
        self.count += 1
        self.follows_total = False
        for column, tallies in self._tallies.items():
            readings = read_number(row[column])
            for style in STYLES:
                if readings[style] is not None:
                    tallies[style].add(float(readings[style]))

    def begin_section(self) -> None:
        for tally in chain(*self._tallies.values()):
            tally.section_sum = 0
        self.follows_total = True

    def agreements(self, row: Row, aggregate: Aggregate, style: int) -> list[bool]:
        """For each figure of the row other than 0, whether it is the aggregate of its column."""
        found = []
        for column, tallies in self._tallies.items():
            figure = read_number(row[column])[style]
            if figure:
                found.append(math.isclose(float(figure), aggregate(tallies[style]), abs_tol=TOLERANCE))
        return found

    def add_up_to(self, row: Row, *, in_section: bool = False) -> bool:
        """Whether any figure is the sum of its column. One is enough, since a total's row can also hold a rate."""
        aggregate = attrgetter("section_sum" if in_section else "sum")
        return any(any(self.agreements(row, aggregate, style)) for style in STYLES)


def has_total_label(row: Row) -> bool:
    return bool(TOTAL.search(_label_of(row)))


def find_totals(sheet: Sheet, suspects: Suspects, last: NumberedRows, kept: Collection[int]) -> Totals:
    """Find the totals and the statistics, such as an average, among the rows labelled as totals and the last ones."""
    for number, row in _last_suspects(last).items():
        suspects.add(number, row)
    totals = Totals(NotedRows(), NotedRows())
    if not suspects.rows:
        return totals
    figures = Figures(suspects.columns, for_median=Tally.median in map(_statistic_named, last.values()))
    at_top: NumberedRows = {}
    for number, row in sheet.records():
        if number not in suspects.rows or number in kept:
            figures.add(row)
        elif not figures.count and not at_top and has_total_label(row) and _has_only_a_label(row):
            at_top[number] = row
        elif _is_statistic(row, figures):
            totals.sure.add(number, row)
        elif _is_total(row, figures, is_near_end=number in last):
            totals.sure.add(number, row)
            figures.begin_section()
        elif has_total_label(row) and _has_only_a_label(row):
            totals.doubtful.add(number, row)
            figures.begin_section()
        else:
            figures.add(row)
    for number, row in at_top.items():
        if figures.count > 1 and figures.add_up_to(row):
            totals.sure.add(number, row)
        else:
            totals.doubtful.add(number, row)
    return totals


def _last_suspects(last: NumberedRows) -> NumberedRows:
    suspects = {number: row for number, row in last.items() if _statistic_named(row) or has_total_label(row)}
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
    if not figures.follows_total and aggregate is not Tally.mean:
        return False
    by_style = (figures.agreements(row, aggregate, style) for style in STYLES)
    return any(agreements and all(agreements) for agreements in by_style)


def _statistic_named(row: Row) -> Aggregate | None:
    for names, aggregate in STATISTICS.items():
        if re.fullmatch(rf"({names})\W*", _label_of(row), re.I):
            return aggregate
    return None
