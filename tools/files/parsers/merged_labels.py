"""Putting a label that is merged downwards into each of its rows."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import repeat

from .grids import Row
from .packed_rows import PackedRows
from .slices import Corner


class MergedLabels:
    """The merged cells of a sheet's rows. As pairs of corners they would take fifty times the room."""

    def __init__(self, rows: PackedRows) -> None:
        self._rows = rows
        # By column, the last row of the merged cell that starts in each row, or 0.
        self._bottoms: defaultdict[int, array[int]] = defaultdict(lambda: array("I"))

    def add(self, merged: Iterable[tuple[Corner, Corner]]) -> None:
        """Take merged cells whose first row has been read."""
        for (top, left), (bottom, right) in merged:
            if left == right < self._rows.width and top < self._rows.height:
                bottoms = self._bottoms[left]
                bottoms.extend(repeat(0, top + 1 - len(bottoms)))
                bottoms[top] = bottom

    def read_rows(self) -> Iterator[Row]:
        """The rows, all of one width. Only text is filled in, since a figure would be counted again."""
        labels: dict[int, tuple[str, int]] = {}  # By column, with the last row that each fills.
        for index, row in enumerate(self._rows):
            row += [""] * (self._rows.width - len(row))
            for column, (label, bottom) in labels.items():
                if index <= bottom:
                    row[column] = label
            for column, bottoms in self._bottoms.items():
                cell = row[column]
                if index < len(bottoms) and bottoms[index] and isinstance(cell, str):
                    labels[column] = (cell, bottoms[index])
            yield row
