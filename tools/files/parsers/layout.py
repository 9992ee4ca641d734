"""Finding the header and the data among the titles, units, totals and notes that people put around them."""

from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from tools.kit.language import N_, _

from .cells import WORDS, shape_of
from .grids import Grid, NumberedRows, Row
from .headers import TOP_ROWS, find_rival_header, find_start, is_header, is_row_of_units, take_split_titles
from .totals import take_totals

MOST_REMARKS_ALIKE = 3
MOST_ROWS_LISTED = 10
COMMENT_STARTS = ("#", "```")
RIVAL_SEPARATOR = N_(
    "I split the columns at commas. If “{other}” parts them, add a first line sep={other} to the file."
)
RIVAL_HEADER = N_("Row {row} may be the header. If it is, delete the rows above it and send the file again.")


class Remark(NamedTuple):
    """What the user should know of how a table was read. A child process makes it, so it is not yet translated."""

    message: str
    values: dict[str, object]

    def in_english(self) -> str:
        return self.message.format(**self.values)

    def for_user(self) -> str:
        return _(self.message, **self.values)


@dataclass
class Sheet:
    header: Row
    rows: NumberedRows
    grid: Grid
    remarks: list[Remark] = field(default_factory=list)

    def remark(self, message: str, **values: object) -> None:
        alike = [remark for remark in self.remarks if remark.message == message]
        if len(alike) < MOST_REMARKS_ALIKE:
            self.remarks.append(Remark(message, values))


def lay_out(grid: Grid) -> Sheet | None:
    """Split a grid into a header and rows of data, all of one width. None if it has no data."""
    rows = {number: row for number, row in enumerate(grid.rows, 1) if row.count("") < len(row)}
    if not rows:
        return None
    sheet = Sheet([], rows, grid)
    if grid.rival_separator:
        sheet.remark(RIVAL_SEPARATOR, other=grid.rival_separator)
    left_out = take_split_titles(rows, grid.prose_rows)
    left_out += _take_header(sheet)
    left_out += _take_footnotes(rows)
    totals = take_totals(rows)
    left_out += totals.taken
    for number in totals.doubtful:
        sheet.remark(N_("Row {row} looks like a total but does not add up, so I kept it as data."), row=number)
    if left_out:
        listed = ", ".join(map(str, sorted(set(left_out))[:MOST_ROWS_LISTED]))
        if len(left_out) > MOST_ROWS_LISTED:
            listed += "…"
        sheet.remark(N_("Rows left out as titles, totals or notes: {rows}"), rows=listed)
    return sheet if rows else None


def _take_header(sheet: Sheet) -> list[int]:
    """Move the header out of the rows, and remove the titles above it, a row of units and the header's repeats.

    Returns the numbers of the rows that were removed.
    """
    rows = sheet.rows
    top = dict(islice(rows.items(), TOP_ROWS))
    start = find_start(top)
    left_out = list(top)[:start]
    first, *following = list(top)[start:]
    width = max(map(len, rows.values()))
    has_header = is_header(rows[first], [rows[number] for number in following])
    if has_header:
        sheet.header = rows.pop(first)
        _remark_on_long_row(sheet, first)
    for row in (sheet.header, *rows.values()):
        row += [""] * (width - len(row))
    if has_header and len(following) >= 2 and is_row_of_units(rows[following[0]], rows[following[1]]):
        left_out.append(following[0])
    left_out += [number for number, row in rows.items() if row == sheet.header]
    for number in left_out:
        rows.pop(number, None)
    _remark_on_rival_header(sheet, first, following)
    return left_out


def _remark_on_long_row(sheet: Sheet, header_number: int) -> None:
    width = len(sheet.header)
    for number, row in sheet.rows.items():
        if number > header_number and any(row[width:]):
            sheet.remark(N_("Row {row} has more cells than the header, so its values may have shifted."), row=number)
            return


def _remark_on_rival_header(sheet: Sheet, first: int, following: list[int]) -> None:
    """Name a row that could as well be the header. `first` is where the table was taken to begin."""
    prose_rows = sheet.grid.prose_rows
    after_prose = prose_rows + 1 if first <= prose_rows else None
    candidates = {number: sheet.rows[number] for number in following if number in sheet.rows}
    rival = find_rival_header(candidates, sheet.header, after_prose)
    if rival:
        sheet.remark(RIVAL_HEADER, row=rival)


def _take_footnotes(rows: NumberedRows) -> list[int]:
    """Remove lone words at the end that follow a gap or are marked as a comment. Returns their numbers."""
    notes: list[int] = []  # From the bottom up.
    for number in reversed(rows):
        if len(rows[number]) < 2 or shape_of(rows[number]).strip() != WORDS:
            break
        notes.append(number)
    while notes and not _begins_notes(rows, notes[-1]):
        notes.pop()
    taken = notes[: len(rows) - len(notes)]  # No more go than there are other rows.
    for number in taken:
        del rows[number]
    return taken


def _begins_notes(rows: NumberedRows, number: int) -> bool:
    follows_gap = number - 1 not in rows
    return follows_gap or str(rows[number][0]).startswith(COMMENT_STARTS)
