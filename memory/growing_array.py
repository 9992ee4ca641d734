"""An array that is added to in place."""

from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item", bound=np.generic)
SPARE_SHARE = 8  # An eighth more room is taken than is needed.


class GrowingArray(Generic[Item]):
    """Copying an array for each addition would leave the heap full of gaps that are a little too small to use."""

    def __init__(self, dtype: np.dtype[Item]) -> None:
        self._room: NDArray[np.uint8] = np.empty(0, np.uint8)
        self.items: NDArray[Item] = self._room.view(dtype)

    @property
    def nbytes(self) -> int:
        return self._room.nbytes

    def extend(self, added: NDArray[Item]) -> None:
        """Add items at the end. Whoever holds the earlier `items` sees no change."""
        start = self.items.nbytes
        end = start + added.nbytes
        if end > self.nbytes:
            larger = np.empty(end + end // SPARE_SHARE, np.uint8)
            larger[:start] = self._room[:start]
            self._room = larger
        self._room[start:end] = added.view(np.uint8)  # Plain bytes are copied many times faster than fields.
        self.items = self._room[:end].view(self.items.dtype)
