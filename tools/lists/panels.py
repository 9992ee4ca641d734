"""The messages that show lists, and the data in their buttons.

A list's name may not fit in a button, so one of its items stands for it.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from tools.kit.buttons import ButtonData
from tools.kit.changes import digest_of
from tools.kit.context import Context
from tools.kit.language import N_, _
from tools.kit.messages import Outgoing
from tools.kit.paging import page_of

from . import store
from .store import Item

ITEMS_ON_A_PAGE = 15
MOST_LISTS_SHOWN = 50
LONGEST_LABEL = 60
USAGE = N_("To add to a list, or to start one: /list shopping: milk, eggs\nTo see it: /list shopping")


@dataclass(frozen=True)
class OpenList(ButtonData):
    action = "list"
    item_id: int
    start: int | None = None  # Only the arrows between pages have one.


@dataclass(frozen=True)
class TickItem(ButtonData):
    action = "tick"
    item_id: int
    ticked: bool  # What it is to become, so that a double tap ticks once.
    position: int  # In its list, from 0.


@dataclass(frozen=True)
class ClearTicked(ButtonData):
    action = "clear"
    item_id: int
    digest: str = ""  # Of the items that were ticked when the panel was drawn. Old buttons have none.


def overview(items: Sequence[Item]) -> Outgoing:
    """How to use /list, and a button for each list with its number of open items."""
    first_ids = {item.list_name: item.id for item in reversed(items)}
    open_counts = Counter(item.list_name for item in items if not item.ticked)
    names = sorted(first_ids)[:MOST_LISTS_SHOWN]
    buttons = [[OpenList(first_ids[name]).button(f"{name} ({open_counts[name]})")] for name in names]
    return Outgoing(_(USAGE), buttons)


async def list_panel(ctx: Context, name: str, start: int, edit: int | None = None) -> Outgoing:
    """The page of a list that has the item at `start`, with a button for each item."""
    items = await store.items_of(ctx, ctx.db, name)
    if not items:
        return Outgoing(f"📝 {name}\n" + _("This list is empty."), edit=edit)
    first_id = items[0].id
    page = page_of(items, start, ITEMS_ON_A_PAGE, partial(OpenList, first_id))
    lines = [f"📝 {name}"]
    buttons = []
    for number, item in page.items.items():
        box = "✅" if item.ticked else "⬜"
        line = f"{box} {item.text}"
        lines.append(line)
        buttons.append([TickItem(item.id, not item.ticked, number - 1).button(line[:LONGEST_LABEL])])
    buttons += page.arrows
    if any(item.ticked for item in items):
        buttons.append([ClearTicked(first_id, digest_of_ticked(items)).button("🗑 " + _("Clear ticked"))])
    return Outgoing("\n".join(lines), buttons, edit=edit)


def digest_of_ticked(items: Sequence[Item]) -> str:
    return digest_of({"ticked": [item.id for item in items if item.ticked]})
