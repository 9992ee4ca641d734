"""Finding the header and the data among the titles, units, totals and notes that people put around them."""

import re
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from tools.kit.language import N_

from .cells import BLANKS, shape_of
from .grids import Grid, Rows
from .totals import take_totals

TOP_ROWS, MOST_TITLES, MOST_ALIKE = 40, 4, 3
OTHER_SEPARATOR = N_(
    "I split the columns at commas. If “{other}” parts them, add a first line sep={other} to the file."
)
OTHER_HEADER = N_("Row {row} may be the header. If it is, delete the rows above it and send the file again.")


@dataclass
class Sheet:
    header: list[Any]
    rows: dict[int, list[Any]]  # By the number that a spreadsheet shows.
    grid: Grid
    remarks: list[tuple[str, dict[str, Any]]] = field(default_factory=list)  # For the user, not yet translated.

    def remark(self, message: str, **values: Any) -> None:
        if [known for known, _values in self.remarks].count(message) < MOST_ALIKE:
            self.remarks.append((message, values))


def lay_out(grid: Grid) -> Sheet | None:
    rows = {at: row for at, row in enumerate(grid.rows, 1) if row.count("") < len(row)}
    if not rows:
        return None
    left_out = _take_titles(rows, grid.prose)
    top = list(rows)[:TOP_ROWS]
    start, has_header = _start([rows[at] for at in top], sum(at - top[0] == n for n, at in enumerate(top)))
    left_out += top[:start]
    width, header = max(map(len, rows.values())), rows.pop(top[start]) if has_header else []
    sheet = Sheet(header, rows, grid)
    if grid.rival:
        sheet.remark(OTHER_SEPARATOR, other=grid.rival)
    if header and (long := [at for at, row in rows.items() if at > top[start] and any(row[len(header) :])]):
        sheet.remark(N_("Row {row} has more cells than the header, so its values may have shifted."), row=long[0])
    for row in (header, *rows.values()):
        row += [""] * (width - len(row))
    if has_header and len(top) > start + 2 and _is_units(rows[top[start + 1]], rows[top[start + 2]]):
        left_out.append(top[start + 1])
    left_out += [at for at, row in rows.items() if row == header]
    for at in left_out:
        rows.pop(at, None)
    prose = grid.prose if top[start] <= grid.prose else -1
    if other := _other_header({at: rows[at] for at in top[start + 1 :] if at in rows}, header, prose):
        sheet.remark(OTHER_HEADER, row=other)
    left_out += _take_footnotes(rows)
    totals, doubtful = take_totals(rows)
    left_out += totals
    for at in doubtful:
        sheet.remark(N_("Row {row} looks like a total but does not add up, so I kept it as data."), row=at)
    if left_out:
        listed = ", ".join(map(str, sorted(set(left_out))[:10])) + ("…" if len(left_out) > 10 else "")
        sheet.remark(N_("Rows left out as titles, totals or notes: {rows}"), rows=listed)
    return sheet if rows else None


def _start(rows: Rows, gap: int) -> tuple[int, bool]:
    """Where the table begins, and whether with a header. `gap` rows come before the first empty one."""
    shapes = list(map(shape_of, rows))
    filled = [len(shape.replace(" ", "")) for shape in shapes]
    has_values = ["n" in shape or "d" in shape for shape in shapes]
    usual = sorted(filled)[len(filled) * 3 // 4]
    start = next(at for at, count in enumerate(filled) if count * 2 > usual)
    for at in range(start + 1, len(rows)):  # Export details and group names are narrower than the header.
        if filled[at] > max(filled[:at]) and not has_values[at] and any(has_values[at:]):
            start = at
    if usual == 1 and sum(has_values) > 1:  # Above one column of figures, the last of the words is the heading.
        words = [at for at in range(has_values.index(True)) if rows[at][0] not in BLANKS]
        start = words[-1] if 0 < len(words) <= MOST_TITLES and all(has_values[words[-1] + 1 :][:2]) else start
    # Details as wide as the header have an empty row to set them apart.
    is_title = start < gap < len(rows) - 1 and (gap == start + 1 or str(rows[gap - 1][0]).endswith(":"))
    if is_title and has_values[gap + 1] and not has_values[gap]:
        start = gap if sum(cell not in BLANKS for cell in rows[gap]) >= max(filled) else start
    return start, _is_headings(rows[start]) or shapes[start] not in shapes[start + 1 :]


def _is_headings(row: list[Any]) -> bool:
    values = (cell for cell, shape in zip(row, shape_of(row), strict=True) if shape in "nd")
    return all(re.fullmatch(r"(19|20)\d\d", str(cell)) for cell in values)


def _heads_values(row: list[Any], below: Rows) -> bool:
    """Whether it has a word wherever the rows below have numbers or dates."""
    columns = zip_longest(*map(shape_of, below), fillvalue=" ")
    typed = [at for at, shapes in enumerate(columns) if shapes.count("n") + shapes.count("d") > shapes.count("w")]
    shape = shape_of(row)
    return bool(typed) and all(shape[at : at + 1] == "w" and row[at] not in BLANKS for at in typed)


def _take_titles(rows: dict[int, list[Any]], prose: int) -> list[int]:
    """Sentences that were split at their own commas, if what follows them is plainly a header."""
    top = list(rows)[:TOP_ROWS]
    titles, table = [at for at in top if at <= prose], [rows[at] for at in top if at > prose]
    if not titles or len(table) < 2 or not all(map(_is_headings, [table[0], *(rows[at] for at in titles[1:])])):
        return []
    set_apart = titles[-1] < prose or len(rows[titles[-1]]) not in map(len, table)
    return [at for at in titles if (set_apart or _heads_values(table[0], table[1:])) and rows.pop(at)]


def _other_header(top: dict[int, list[Any]], header: list[Any], prose: int) -> int | None:
    """One of the first rows of data, if it could as well be the header."""
    rows, has_figure = list(top.values()), not {"n", "d"}.isdisjoint(shape_of(header))
    for place in reversed(range(min(MOST_TITLES, len(top) - 1))):
        at, row = list(top.items())[place]
        under_a_title = at == prose + 1 or (place == 0 and has_figure and "n" not in shape_of(rows[1]))
        if _is_headings(row) and ((under_a_title and "" not in row[1:]) or _heads_values(row, rows[place + 1 :])):
            return at
    return None


def _is_units(row: list[Any], below: list[Any]) -> bool:
    pairs = set(zip(shape_of(row), shape_of(below), strict=True))
    return all(above == " " or (above == "w" and under != "w") for above, under in pairs) and ("w", "n") in pairs


def _take_footnotes(rows: dict[int, list[Any]]) -> list[int]:
    """Lone words at the end, after a gap or marked as a comment."""
    tail: list[int] = []
    for at in reversed(rows):
        if len(rows[at]) < 2 or shape_of(rows[at]).strip() != "w":
            break
        tail.append(at)
    while tail and tail[-1] - 1 in rows and not str(rows[tail[-1]][0]).startswith(("#", "```")):
        tail.pop()
    return [at for at in tail if len(rows) > len(tail) and rows.pop(at)]
