"""Rows that sum up the others. Each has to bear its label out, since Total also sells petrol and Max is a name."""

import math
import re
import statistics
from collections.abc import Callable
from typing import Any

from .cells import number, shape_of
from .grids import Rows

LAST_ROWS = 5
TOTAL = re.compile(r"\b((sub|sous-)?total[se]?|sum|suma|somme|\w*summe|(ins)?gesamt|итого?|всего)\b|合計|合计", re.I)
STATISTICS: dict[str, Callable[[list[float]], float]] = {
    "average|avg|mean|durchschnitt|mittelwert|promedio|media|moyenne|среднее": statistics.fmean,
    "median": statistics.median,
    "min(imum)?": min,
    "max(imum)?": max,
    "count": len,
}


def take_totals(rows: dict[int, list[Any]]) -> tuple[list[int], list[int]]:
    """Remove them. Returns their numbers, and those of the rows that only look like totals."""
    taken: list[int] = []
    doubtful: list[int] = []
    data: Rows = []
    section, last = 0, next(reversed(rows), 0)
    for at, row in rows.items():
        label, near_the_end = str(next(filter(None, row), "")), at > last - LAST_ROWS
        labelled = TOTAL.search(label)
        shape = shape_of(row) if labelled or near_the_end else ""
        if "n" in shape and "d" not in shape:
            words, several = shape.count("w"), len(data) > 1
            bare = at == last and len(data) > 2 and not words and _lacks_its_label(shape, data[-1])
            parts = [data[section:], data] if near_the_end else [data[section:]]
            if bare or (labelled and (words == 1 or (near_the_end and several))):
                if any(_adds_up(row, part) for part in (parts if data else _below_the_first(rows))):
                    taken.append(at)
                    section = len(data)
                    continue
                if labelled and words == 1:
                    doubtful.append(at)
                    section = len(data)
            elif words == 1 and several and _is_statistic(label, row, data, after_a_total=section == len(data)):
                taken.append(at)
                continue
        data.append(row)
    return [at for at in taken if rows.pop(at)], doubtful


def _lacks_its_label(shape: str, above: list[Any]) -> bool:
    return " " in shape and shape_of(above)[shape.index(" ")] in "wd"


def _below_the_first(rows: dict[int, list[Any]]) -> list[Rows]:
    return [list(rows.values())[1:]] if len(rows) > 2 else []


def _adds_up(total: list[Any], rows: Rows) -> bool:
    """In any column, since a total's row can also hold a rate."""
    return any(any(_agreement(total, rows, sum, style)) for style in (0, 1))


def _is_statistic(label: str, row: list[Any], rows: Rows, after_a_total: bool) -> bool:
    named = (function for words, function in STATISTICS.items() if re.fullmatch(rf"({words})\W*", label, re.I))
    if not (function := next(named, None)) or not (after_a_total or function is statistics.fmean):
        return False
    return any(found and all(found) for found in (_agreement(row, rows, function, style) for style in (0, 1)))


def _agreement(row: list[Any], rows: Rows, function: Callable[[list[float]], float], style: int) -> list[bool]:
    """For each figure of the row, whether it is that function of its column."""

    def column(place: int) -> list[float]:
        return [float(value) for each in rows if (value := number(each[place])[style]) is not None] or [0]

    figures = {place: float(value) for place, cell in enumerate(row) if (value := number(cell)[style])}
    return [math.isclose(value, function(column(place)), abs_tol=0.011) for place, value in figures.items()]
