"""Noting rows of a kind, such as totals, of which a table may have a million."""

from collections.abc import Container, Iterator, Mapping
from itertools import compress, count

from .grids import Row

MOST_KEPT = 100


class NotedRows(Mapping[int, Row]):
    """Rows by their numbers, in order. Only the first that are added keep their cells, and the others are empty."""

    def __init__(self) -> None:
        self._is_noted = bytearray()  # By number.
        self._kept: dict[int, Row] = {}

    def add(self, number: int, row: Row) -> None:
        self._note(number)
        if len(self._kept) < MOST_KEPT:
            self._kept[number] = row

    def add_all(self, rows: Mapping[int, Row], except_for: Container[int] = ()) -> None:
        for number, row in rows.items():
            if number not in except_for:
                self._note(number)
                if row:
                    self._kept[number] = row

    def __contains__(self, number: object) -> bool:
        return isinstance(number, int) and number < len(self._is_noted) and self._is_noted[number] == 1

    def __getitem__(self, number: int) -> Row:
        return self._kept.get(number, [])

    def __iter__(self) -> Iterator[int]:
        return compress(count(), self._is_noted)

    def __len__(self) -> int:
        return self._is_noted.count(1)

    def _note(self, number: int) -> None:
        self._is_noted += bytes(max(0, number + 1 - len(self._is_noted)))
        self._is_noted[number] = 1
