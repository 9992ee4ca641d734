"""The strings of a large workbook, which its cells name by their numbers."""

from array import array
from collections.abc import Iterable

from tools.kit.spool import Spool

from .cells import Cell
from .slices import Slice

SHARED = "\ufdd0"  # This is no character. In a slice it marks the number of a string, which the library is not given.


class SharedStrings:
    """They lie on disk."""

    def __init__(self, strings: Iterable[str]) -> None:
        self._ends = array("I", [0])
        with Spool() as spool:
            for text in strings:
                self._ends.append(self._ends[-1] + spool.write(text.encode()))
            self._utf8 = spool.content()

    def put_into(self, marked: Slice) -> Slice:
        return marked._replace(rows=([*map(self._looked_up, row)] for row in marked.rows))

    def _looked_up(self, cell: Cell) -> Cell:
        if not isinstance(cell, str) or not cell.startswith(SHARED):
            return cell
        number = int(cell[1:])
        return str(self._utf8[self._ends[number] : self._ends[number + 1]], "utf-8")
