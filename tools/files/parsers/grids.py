"""The cells of a CSV text or of a workbook's sheet, before anything is made of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from tools.kit.errors import ToolError
from tools.kit.language import N_

from .cells import Cell

MOST_CELLS = 3_000_000
MOST_COLUMNS = 500
RULE_STARTS = ("***", "---", "===", "___")

Row: TypeAlias = list[Cell]
NumberedRows: TypeAlias = dict[int, Row]  # By the number that a spreadsheet shows.


@dataclass(frozen=True)
class Grid:
    """Its rows are read anew each time that they are needed, since all at once take twenty times the file's size."""

    read_rows: Callable[[], Iterator[Row]]
    title: str = ""  # Of a workbook's sheet.
    hidden: bool = False
    separator: str = ""  # Of a CSV text.
    # So many rows at the top have a space after each separator, as a sentence has and the next row has not.
    prose_rows: int = 0

    def filled_rows(self) -> Iterator[tuple[int, Row]]:
        """Each row that holds more than a drawn line, with its number."""
        for number, row in enumerate(self.read_rows(), 1):
            if row.count("") < len(row) and not _is_rule(row):
                yield number, row


def _is_rule(row: Row) -> bool:
    return str(row[0]).startswith(RULE_STARTS) and not "".join(map(str, row)).strip("*-=_")


def check_size(cells: int, columns: int) -> None:
    """Raise a ToolError for a table that is too large."""
    if cells > MOST_CELLS or columns > MOST_COLUMNS:
        message = N_("A file can have up to {cells} cells, in up to {columns} columns.")
        raise ToolError(message, cells=MOST_CELLS, columns=MOST_COLUMNS)
