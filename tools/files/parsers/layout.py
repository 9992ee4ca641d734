"""Parting a sheet's data from the titles, units, totals, balances and notes that people put around it."""

import re
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from tools.kit.errors import ToolError
from tools.kit.language import N_

from .balances import has_only_balances, is_balance, is_new_balance, mentions_balance
from .cells import DATE, NUMBER, WORDS, shape_of
from .grids import Grid, NumberedRows, Row, check_size
from .headers import Start, find_start, is_row_of_units, usual_shape
from .noted_rows import NotedRows
from .reading import NO_HEADER, RowChoices
from .sheets import MOST_REMARKS_ALIKE, Sheet
from .totals import Suspects, find_totals

TOP_ROWS = 50  # The header is looked for among so many.
END_ROWS = 10  # So many at the end may be something other than data, whatever they say.
FIRST_ROWS = 2  # And so many at the start.
SAMPLE_CELLS = 60_000
SAMPLE_ROWS = 600
MOST_ROWS_LISTED = 10
MOST_BALANCES = 0.8  # In a table with a larger share of them, balances are the data.
DATED = 0.6  # In a table of events, at least this share of the rows has a date.
COMMENT = re.compile(r"#|```")


@dataclass
class Survey:
    """What one pass over the rows under the header finds."""

    count: int = 0
    first: NumberedRows = field(default_factory=dict)
    last: NumberedRows = field(default_factory=dict)
    sample: NumberedRows = field(default_factory=dict)
    repeated_headers: NotedRows = field(default_factory=NotedRows)
    balances: NotedRows = field(default_factory=NotedRows)
    suspects: Suspects = field(default_factory=Suspects)
    gaps: int = 0  # How many of them follow an empty row.
    width: int = 0
    long_row: int = 0  # The first with more cells than the header.


def lay_out(grid: Grid, name: str, choices: RowChoices) -> Sheet | None:
    """Find a grid's header, and the rows that are no data. None if it has no data."""
    top = dict(islice(grid.filled_rows(), TOP_ROWS))
    if not top:
        return None
    check_size(0, max(map(len, top.values())))
    start = find_start(top, grid.prose_rows)
    if choices.header_row is not None:
        start = Start(choices.header_row or start.row, is_header=choices.header_row != NO_HEADER)
    sheet = Sheet(grid, name, start.row if start.is_header else NO_HEADER)
    survey = _survey(sheet, start.row, choices)
    if not survey.count:
        return None
    check_size(survey.count * survey.width, survey.width)
    sheet.header = [*sheet.header, *[""] * survey.width][: survey.width]
    titles = len(sheet.left_out)
    _leave_out_what_is_no_data(sheet, survey, choices.kept)
    sheet.height = survey.count - (len(sheet.left_out) - titles)
    sheet.sample = [sheet.padded(row) for number, row in survey.sample.items() if number not in sheet.left_out]
    sheet.apart.add_all(_rows_apart(sheet, survey, choices.kept))
    _remark(sheet, survey)
    return sheet if sheet.height else None


def _survey(sheet: Sheet, start: int, choices: RowChoices) -> Survey:
    """Read all rows once. The sheet gets its header, and loses its titles and what it was told to leave out."""
    survey = Survey()
    left_out = set(choices.left_out)
    kept = set(choices.kept)
    last: deque[tuple[int, Row]] = deque(maxlen=END_ROWS + 1)
    step = 1
    for number, row in sheet.grid.filled_rows():
        if number == sheet.header_row:
            sheet.header = row
            survey.width = max(survey.width, len(row))
            continue
        if number in left_out or (number < start and number not in kept):
            sheet.left_out.add(number, row)
            continue
        _note_row(survey, sheet.header, number, row)
        survey.gaps += bool(last) and last[-1][0] != number - 1
        last.append((number, row))
        if survey.count % step == 0:
            survey.sample[number] = row
        if len(survey.sample) > SAMPLE_ROWS or len(survey.sample) * survey.width > SAMPLE_CELLS:
            survey.sample = dict(list(survey.sample.items())[::2])
            step *= 2
    if sheet.header_row and not sheet.header:
        raise ToolError(N_("Row {row} is empty, so it cannot be the header."), row=sheet.header_row)
    survey.last = dict(last)
    return survey


def _note_row(survey: Survey, header: Row, number: int, row: Row) -> None:
    survey.count += 1
    survey.width = max(survey.width, len(row))
    if survey.count <= FIRST_ROWS + 1:
        survey.first[number] = row
    if header and not survey.long_row and any(row[len(header) :]):
        survey.long_row = number
    if row == header:
        survey.repeated_headers.add(number, row)
    elif is_balance(row):
        survey.balances.add(number, row)
    else:
        survey.suspects.add_if_labelled(number, row)


def _leave_out_what_is_no_data(sheet: Sheet, survey: Survey, kept: Collection[int]) -> None:
    leave_out = partial(sheet.left_out.add_all, except_for=set(kept))
    leave_out(survey.repeated_headers)
    first, *following = survey.first.items()
    if sheet.header_row and following and is_row_of_units(first[1], following[0][1]):
        leave_out(dict([first]))
    if len(survey.balances) < survey.count * MOST_BALANCES:
        leave_out(survey.balances)
        leave_out(_balances_at_ends(sheet, survey))
    if not sheet.header_row and _is_account_line(first[1], list(survey.sample.values())[1:]):
        leave_out(dict([first]))
    leave_out(_footnotes(survey))
    leave_out(_undated_footer(survey))
    last = {number: row for number, row in survey.last.items() if number not in sheet.left_out}
    totals = find_totals(sheet, survey.suspects, last, set(kept))
    leave_out(totals.sure)
    sheet.apart = totals.doubtful
    for number in islice(totals.doubtful, MOST_REMARKS_ALIKE):
        sheet.remark(N_("Row {row} looks like a total but does not add up, so I kept it as data."), row=number)


def _balances_at_ends(sheet: Sheet, survey: Survey) -> NumberedRows:
    """The first and the last row, if they are balances that do not plainly say so."""
    if not sheet.header_row or all(has_only_balances(row, sheet.header) for row in survey.sample.values()):
        return {}
    first = min(survey.first)
    last = max(survey.last)
    ends = {first: survey.first[first], last: survey.last[last]}
    found = {number: row for number, row in ends.items() if has_only_balances(row, sheet.header)}
    if first in survey.balances and is_new_balance(ends[last]):
        found[last] = ends[last]
    return found


def _is_account_line(row: Row, below: list[Row]) -> bool:
    """Whether a row has words where those below have their date, and a date where they have words."""
    pairs = set(zip(shape_of(row), usual_shape(below), strict=False))
    return {(WORDS, DATE), (DATE, WORDS)} <= pairs


def _footnotes(survey: Survey) -> NumberedRows:
    """The lone words at the end, from the first that follows a gap or is marked as a comment."""
    notes: NumberedRows = {}
    lone_words: NumberedRows = {}
    for number, row in reversed(list(survey.last.items())[1:]):
        if survey.width < 2 or shape_of(row).strip() != WORDS or 2 * len(lone_words) + 2 > survey.count:
            break
        lone_words[number] = row
        if number - 1 not in survey.last or COMMENT.match(str(row[0])):
            notes = dict(lone_words)
    return notes


def _undated_footer(survey: Survey) -> NumberedRows:
    """Under rows with dates, those that have none, from the first that follows a gap or names a balance."""
    last_dated = max((number for number, row in survey.last.items() if DATE in shape_of(row)), default=0)
    above = [row for number, row in survey.sample.items() if number <= last_dated]
    if not above or sum(DATE in shape_of(row) for row in above) < len(above) * DATED:
        return {}
    footer: NumberedRows = {}
    for number, row in survey.last.items():
        follows_gap = number - 1 not in survey.last and survey.gaps < survey.count / 2
        if number > last_dated and (footer or follows_gap or mentions_balance(row)):
            footer[number] = row
    return footer


def _rows_apart(sheet: Sheet, survey: Survey, kept: Collection[int]) -> NumberedRows:
    """The rows at either end that are unlike the rest: by an empty row above, a missing date, or a word for balance."""
    usual = usual_shape(sheet.sample)
    shapes = list(map(shape_of, sheet.sample))
    is_dated = DATE in usual and sum(DATE in shape for shape in shapes) >= len(shapes) * DATED
    is_mostly_balances = sum(map(mentions_balance, sheet.sample)) * 2 > len(sheet.sample)
    last = list(survey.last)
    after_gaps = [number for number in last[1:] if number - 1 not in survey.last]
    has_footer = 0 < len(after_gaps) == survey.gaps <= 2
    footer = last[last.index(after_gaps[0]) :] if has_footer else []
    if len(footer) * 2 > survey.count:
        footer = []
    ends = {*list(survey.first)[:FIRST_ROWS], *last[-FIRST_ROWS:]}
    apart = {}
    for number, row in (survey.first | survey.last).items():
        shape = shape_of(row)
        is_undated = is_dated and (DATE not in shape or shape[usual.index(DATE) :].startswith(WORDS))
        may_be_balance = number in ends and NUMBER in shape and mentions_balance(row) and not is_mostly_balances
        if (number in footer or is_undated or may_be_balance) and number not in sheet.left_out and number not in kept:
            apart[number] = row
    return apart


def _remark(sheet: Sheet, survey: Survey) -> None:
    if survey.long_row and survey.long_row not in sheet.left_out:
        message = N_("Row {row} has more cells than the header, so its values may have shifted.")
        sheet.remark(message, row=survey.long_row)
    if sheet.apart:
        sheet.remark(N_("Rows that stand apart from the rest, and are counted: {rows}"), rows=_listed(sheet.apart))
    if sheet.left_out:
        sheet.remark(N_("Rows left out as titles, totals, balances or notes: {rows}"), rows=_listed(sheet.left_out))


def _listed(rows: NotedRows) -> str:
    listed = ", ".join(map(str, islice(rows, MOST_ROWS_LISTED)))
    return f"{listed}…" if len(rows) > MOST_ROWS_LISTED else listed
