"""Long listings, a page at a time."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from .buttons import ButtonData
from .language import _
from .messages import Button

Item = TypeVar("Item")


class Page(NamedTuple, Generic[Item]):
    items: dict[int, Item]  # by their number in the whole listing, from 1
    arrows: list[list[Button]]  # One row of buttons, or none if there is no other page.


def page_of(items: Sequence[Item], start: int, size: int, turn_to: Callable[[int], ButtonData]) -> Page[Item]:
    """The page that has the item at `start`. `turn_to` gives the data of a button that leads to another start."""
    start = max(0, min(start, len(items) - 1)) // size * size
    arrows = []
    for label, other_start in (("◀ " + _("Previous"), start - size), (_("Next") + " ▶", start + size)):
        if 0 <= other_start < len(items):
            arrows.append(turn_to(other_start).button(label))
    page = Page(dict(enumerate(items[start : start + size], start + 1)), [])
    if arrows:
        page.arrows.append(arrows)
    return page
