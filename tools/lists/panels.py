"""The messages that show lists, and the data in their buttons.

A list's name may not fit in a button, so one of its rows stands for it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from tools.kit.buttons import ButtonData
from tools.kit.changes import digest_of
from tools.kit.context import Context
from tools.kit.language import N_, _
from tools.kit.listings import ShownLine, line_about
from tools.kit.messages import Button, Outgoing, Panel
from tools.kit.paging import Page, page_of
from tools.kit.panels import look_of
from tools.kit.spaces import tag

from .names import shown_name
from .store import Item, StoredList

LIST = "list"  # What a panel is kept track of as.
ITEMS_ON_A_PAGE = 60
WORDY_ITEMS_ON_A_PAGE = 15
MOST_WRITTEN_OUT = 3200  # Characters, so that a page is one message.
MOST_LISTS_SHOWN = 50
# What a phone shows of a label that has half a row, and a whole one.
HALF_ROW = 16
WHOLE_ROW = 34
USAGE = N_("To add to a list, or to start one: /list shopping: milk, eggs\nTo see it: /list shopping")
GROUP_USAGE = N_("To start one for a group: /list {group} shopping: milk")


@dataclass(frozen=True)
class OpenList(ButtonData):
    action = "list"
    item_id: int
    start: int | None = None  # Only the arrows between pages have one.


@dataclass(frozen=True)
class OpenListByName(ButtonData):
    action = "named"
    row_id: int


@dataclass(frozen=True)
class DeleteEmptyList(ButtonData):
    action = "unname"
    row_id: int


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


def overview(ctx: Context, seen: Sequence[StoredList]) -> Outgoing:
    """How to use /list, and a button for each list with its number of open items."""
    lines = [_(USAGE)]
    for group in list(ctx.household.groups.values())[:1]:
        lines.append(_(GROUP_USAGE, group=group.title))
    buttons = []
    for stored in seen[:MOST_LISTS_SHOWN]:
        data = OpenListByName(stored.name_rows[0].id) if stored.name_rows else OpenList(stored.items[0].id)
        buttons.append([data.button(_label(ctx, stored))])
    return Outgoing("\n".join(lines), buttons)


def overview_lines(ctx: Context, seen: Sequence[StoredList]) -> list[ShownLine]:
    """What the overview's buttons say."""
    return [_naming_line(ctx, stored) for stored in seen[:MOST_LISTS_SHOWN]]


def page_lines(ctx: Context, stored: StoredList, start: int) -> list[ShownLine]:
    """What a list's panel shows, most of which is on its buttons."""
    if not stored.rows:
        return []
    lines = [_naming_line(ctx, stored)]
    if stored.items:
        for number, item in _page_at(stored, start).items.items():
            lines.append(line_about(ctx, item, f"{number}. {item.text}{' ✅' if item.ticked else ''}"))
    return lines


def list_panel(stored: StoredList, title: str, start: int, edit: int | None = None) -> Outgoing:
    """The page of a list that has the item at `start`. `title` is its group's, if it is shown in another chat."""
    heading = f"📝 {shown_name(stored.name)}{tag(title)}"
    if stored.items:
        message = _page(stored, heading, start)
    else:
        buttons = [[DeleteEmptyList(row.id).button("🗑 " + _("Delete this list"))] for row in stored.name_rows[:1]]
        message = Outgoing(f"{heading}\n" + _("This list is empty."), buttons)
    message.edit = edit
    message.panel = Panel(LIST, stored.space, stored.name, start, look_of(message))
    return message


def digest_of_ticked(items: Sequence[Item]) -> str:
    return digest_of({"ticked": [item.id for item in items if item.ticked]})


def _page(stored: StoredList, heading: str, start: int) -> Outgoing:
    """Each item is a button. One that is too long for that is written out, under a number that its button has."""
    lines = stored.lines
    first_id = stored.items[0].id
    page = _page_at(stored, start)
    text = [
        heading,
        _("Still open: {open} of {all}. Tap an item to tick it.", open=_count_open(stored), all=len(lines)),
    ]
    text += [f"{number}. {line.text}" for number, line in page.items.items() if len(line.text) > WHOLE_ROW]
    buttons = _item_rows(page.items) + page.arrows
    if any(line.ticked for line in lines):
        buttons.append([ClearTicked(first_id, digest_of_ticked(lines)).button("🗑 " + _("Clear ticked"))])
    return Outgoing("\n".join(text), buttons)


def _page_at(stored: StoredList, start: int) -> Page[Item]:
    lines = stored.lines
    written_out = sum(len(line.text) + len("000. \n") for line in lines if len(line.text) > WHOLE_ROW)
    size = ITEMS_ON_A_PAGE if written_out <= MOST_WRITTEN_OUT else WORDY_ITEMS_ON_A_PAGE
    return page_of(lines, start, size, partial(OpenList, stored.items[0].id))


def _label(ctx: Context, stored: StoredList) -> str:
    return f"{shown_name(stored.name)} ({_count_open(stored)}){tag(ctx.title_of(stored.space))}"


def _naming_line(ctx: Context, stored: StoredList) -> ShownLine:
    """A list's label. Its name is the words of whoever started it."""
    first_row = stored.name_rows[0] if stored.name_rows else stored.items[0]
    return line_about(ctx, first_row, f"📝 {_label(ctx, stored)}")


def _item_rows(lines: Mapping[int, Item]) -> list[list[Button]]:
    """The items' buttons in their order, two in a row where both are short."""
    rows: list[list[Button]] = []
    has_room = False
    for number, line in lines.items():
        label = line.text if len(line.text) <= WHOLE_ROW else str(number)
        box = "✅" if line.ticked else "⬜"
        button = TickItem(line.id, not line.ticked, number - 1).button(f"{box} {label}")
        is_short = len(label) <= HALF_ROW
        if is_short and has_room:
            rows[-1].append(button)
        else:
            rows.append([button])
        has_room = is_short and len(rows[-1]) == 1
    return rows


def _count_open(stored: StoredList) -> int:
    return sum(not line.ticked for line in stored.lines)
