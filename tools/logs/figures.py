"""Finding and reading the figures in a text, as people in five languages type them."""

import re
from typing import NamedTuple

from tools.kit.errors import ToolError
from tools.kit.language import N_

from .units import SIGNS, known_unit

FIGURE = re.compile(
    rf"""
    (?<!\S)
    (?P<minus>[-−+])?
    (?:(?P<sign>[{SIGNS}])\s?(?P<minus_after_sign>[-−])?)?
    (?:
        (?P<hours>\d{{1,2}})h(?P<minutes>[0-5]\d)                           # 7h30
      | (?P<whole>\d+)(?P<sign_between>[{SIGNS}])(?P<cents>\d\d)            # 3€50
      | (?P<digits>\d{{1,3}}(?:[^\S\n]\d{{3}})+(?:[.,]\d+)?|\d+(?:[.,'’]\d+)*|[.,]\d+)
        (?:[.,][-–])?                                                       # 12,-
        (?P<unit>[^\s\d.,:;/-][^\s,;]*)?
    )
    [.,;]?(?!\S)
    """,
    re.VERBOSE,
)
NEXT_WORD = re.compile(r"\s+(\S+)")


class Figure(NamedTuple):
    """A figure as it was typed, and its place in the text, with its unit."""

    digits: str
    unit: str
    is_negative: bool
    start: int
    end: int


def find_figures(text: str) -> list[Figure]:
    """The figures that stand alone or with a known unit. "10am" and "120/80" are none."""
    figures = []
    for match in FIGURE.finditer(text):
        digits, unit = _digits_and_unit(match)
        if match["unit"] and not unit:
            continue
        end = match.end()
        next_word = NEXT_WORD.match(text, end)
        if not unit and next_word and known_unit(next_word[1]):
            unit = known_unit(next_word[1])
            end = next_word.end()
        is_negative = match["minus"] in ("-", "−") or bool(match["minus_after_sign"])
        figures.append(Figure(digits, unit, is_negative, match.start(), end))
    return figures


def value_of(figure: Figure, *, has_cents: bool) -> float:
    """Read a figure with either decimal mark. Where a value `has_cents`, three digits after a mark are thousands."""
    value = _read_digits(figure.digits, has_cents)
    return -value if figure.is_negative else value


def _digits_and_unit(match: re.Match[str]) -> tuple[str, str]:
    if match["hours"]:
        return f"{int(match['hours']) + int(match['minutes']) / 60:.2f}", "h"
    if match["whole"]:
        return f"{match['whole']}.{match['cents']}", match["sign_between"]
    return match["digits"], known_unit(match["unit"] or match["sign"] or "")


def _read_digits(typed: str, has_cents: bool) -> float:
    digits = re.sub(r"['’](?=\d\d?$)", ",", typed)  # In Spain, 3'50.
    digits = re.sub(r"['’\s]", "", digits)
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        whole = re.sub("[.,]", "", digits)
        if has_cents:
            return float(whole)
        decimal = digits.rstrip("0").rstrip(".,") if digits.endswith("0") else f"{digits}0"
        problem = N_("“{figure}” can be read in two ways. Write {whole} or {decimal}.")
        raise ToolError(problem, figure=typed, whole=whole, decimal=decimal)
    if re.fullmatch(r"\d*[.,]?\d+", digits):
        return float(digits.replace(",", "."))
    grouped = re.fullmatch(
        r"(?P<whole>\d{1,3}(?P<mark>[.,])\d{3}(?:(?P=mark)\d{3})*)(?:(?!(?P=mark))[.,](?P<part>\d+))?", digits
    )
    if not grouped:
        raise ToolError(N_("I cannot read “{figure}” as a number."), figure=typed)
    return float(f"{re.sub('[.,]', '', grouped['whole'])}.{grouped['part'] or 0}")
