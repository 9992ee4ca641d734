"""Long listings, a page at a time."""

from collections.abc import Sequence
from typing import TypeVar

from .language import _
from .messages import Button

Item = TypeVar("Item")


def page_of(items: Sequence[Item], start: int, size: int, action: str) -> tuple[dict[int, Item], list[list[Button]]]:
    """The page's items by their number, and a row of arrows if there is more. Each sends `action` and a new start."""
    start = max(0, min(start, len(items) - 1)) // size * size
    arrows = [
        Button(label, f"{action}{to}")
        for label, to in (("◀ " + _("Previous"), start - size), (_("Next") + " ▶", start + size))
        if 0 <= to < len(items)
    ]
    return dict(enumerate(items[start : start + size], start + 1)), [arrows] if arrows else []
