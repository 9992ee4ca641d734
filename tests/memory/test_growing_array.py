"""The array under an index."""

import numpy as np

from memory.growing_array import GrowingArray


def test_it_holds_all_that_was_added_and_earlier_views_do_not_change():
    array = GrowingArray(np.dtype("<u4"))
    views = []
    for count in range(60):
        array.extend(np.full(count % 4, count, "<u4"))
        views.append((array.items, array.items.tolist()))
    assert array.items.tolist() == [count for count in range(60) for _copy in range(count % 4)]
    assert all(view.tolist() == as_it_was for view, as_it_was in views)
