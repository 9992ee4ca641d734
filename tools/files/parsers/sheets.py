"""A grid whose header and rows of data are known, and the remarks on how it was read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from tools.kit.language import _

from .grids import Grid, NumberedRows, Row
from .noted_rows import NotedRows

MOST_REMARKS_ALIKE = 3
CELLS_AT_ONCE = 30_000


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
    grid: Grid
    name: str  # As SQL would have it. Empty for a CSV text.
    header_row: int  # NO_HEADER if it has none.
    header: Row = field(default_factory=list)  # As wide as the widest row.
    height: int = 0
    left_out: NotedRows = field(default_factory=NotedRows)
    apart: NotedRows = field(default_factory=NotedRows)  # They are unlike the rest, and count even so.
    sample: list[Row] = field(default_factory=list)  # Rows of data from all over the sheet.
    remarks: list[Remark] = field(default_factory=list)

    def remark(self, message: str, **values: object) -> None:
        alike = [remark for remark in self.remarks if remark.message == message]
        if len(alike) < MOST_REMARKS_ALIKE:
            self.remarks.append(Remark(message, values))

    def padded(self, row: Row) -> Row:
        """The row, as wide as the header."""
        width = len(self.header)
        return row if len(row) == width else [*row, *[""] * width][:width]

    def records(self) -> Iterator[tuple[int, Row]]:
        """Each row of data, with its number."""
        for number, row in self.grid.filled_rows():
            if number != self.header_row and number not in self.left_out:
                yield number, self.padded(row)

    def batches(self) -> Iterator[NumberedRows]:
        """The rows of data, as many at a time as take little memory."""
        records = self.records()
        while batch := dict(islice(records, CELLS_AT_ONCE // len(self.header))):
            yield batch
