"""Adding, ticking and removing a list's items, and deleting a list."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from tools.kit.changes import Change
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.results import ToolResult

from . import store
from .names import OTHER_NAMES, shown_name
from .store import Item, StoredList

MOST_ITEMS = 1000  # for each user
MOST_LISTS = 1000
LONGEST_ITEM = 200
LONGEST_NAME = 40
EVERY_ITEM = "*"
ItemAction = Literal["add", "tick", "untick", "remove"]
MARKS = {"add": "➕", "tick": "✅", "untick": "⬜", "remove": "🗑"}

Texts = list[str]


class ChangedItems(TypedDict, total=False):
    """A list's name, and the items that were changed under the one action that was taken."""

    list: str
    space: str
    add: Texts
    tick: Texts
    untick: Texts
    remove: Texts


def checked_texts(name: str, items: Sequence[str]) -> dict[str, str]:
    """The different items, by their case-folded text. Raises a ToolError if they or the name are empty or too long."""
    tidied = [" ".join(item.split()) for item in items]
    texts = {text.casefold(): text for text in tidied if text}
    longest = max(map(len, texts.values()), default=0)
    if not (0 < len(name) <= LONGEST_NAME and 0 < longest <= LONGEST_ITEM):
        problem = N_("Give a list's name of up to {name} characters, and items of up to {item}.")
        raise ToolError(problem, name=LONGEST_NAME, item=LONGEST_ITEM, hint="Neither may be empty.")
    return texts


async def apply_to_texts(
    change: Change, name: str, action: ItemAction, texts: dict[str, str]
) -> ToolResult[ChangedItems]:
    """Take an action on the items that `checked_texts` gave, in the list of the space that the change writes to."""
    stored = await read_for(change, name)
    on_list = {line.text.casefold(): line for line in stored.lines}
    lines = [line for key, line in on_list.items() if key in texts]
    missing = [text for key, text in texts.items() if key not in on_list]
    if action == "add":
        await _add_own_copies(change, stored, lines)
        lines += await _add(change, name, missing)
        return await apply(change, stored, action, lines)
    if EVERY_ITEM in texts:
        lines = stored.lines
    if not lines or set(missing) - {EVERY_ITEM}:
        problem = f"Not on that list: {missing}." if set(missing) - {EVERY_ITEM} else "That list has no items."
        raise ToolError(problem, hint="Nothing was changed. Call show_lists for the exact words, and the space.")
    return await apply(change, stored, action, lines)


async def apply(
    change: Change, stored: StoredList, action: ItemAction, lines: Sequence[Item]
) -> ToolResult[ChangedItems]:
    """Take an action on some of a list's lines. Adding what is there already only unticks it."""
    if action in ("add", "remove") and not stored.name_rows:
        is_usual = stored.name in OTHER_NAMES
        await store.keep_name(change, stored.name, outside=change.ctx.writes_outside_text and not is_usual)
    items = stored.copies_of(lines)
    if action == "remove":
        await store.remove(change, items)
    else:
        ticked = action == "tick"
        for item in items:
            if item.ticked != ticked:
                await store.set_ticked(change, item, ticked)
    texts = [line.text for line in lines]
    output = _output(change, stored)
    output[action] = texts
    receipt = f"{MARKS[action]} {shown_name(stored.name)}: {', '.join(texts)}"
    earlier = [
        line for line in lines if line in stored.items or change.ctx.card
    ]  # The model has just written the rest.
    return change.done(output, receipt, outside=any(map(change.ctx.is_outside, earlier)))


async def delete_list(change: Change, stored: StoredList) -> ToolResult[ChangedItems]:
    """Remove a list's items and its name."""
    if not stored.items and not stored.name_rows:
        raise ToolError(N_("That list has changed. /list shows it as it is now."))
    await store.remove(change, stored.items)
    await store.remove_name(change, stored)
    texts = [line.text for line in stored.lines]
    output = _output(change, stored)
    output["remove"] = texts
    receipt = "🗑 " + _("The list “{name}”", name=shown_name(stored.name))
    if texts:
        receipt += f": {', '.join(texts)}"
    return change.done(output, receipt, outside=any(map(change.ctx.is_outside, stored.rows)))


async def read_for(change: Change, name: str) -> StoredList:
    """Read a list of the space that a change writes to, now that no other change to it is under way."""
    return await store.read_list(change.tx, change.ctx.viewer, change.ctx.space, name)


def _output(change: Change, stored: StoredList) -> ChangedItems:
    output = ChangedItems(list=stored.name)
    title = change.ctx.title_of(stored.space)
    if title:
        output["space"] = title
    return output


async def _add_own_copies(change: Change, stored: StoredList, lines: Sequence[Item]) -> None:
    """Store the lines that only other members had added once more, so that they outlast those members' Erase."""
    user = change.ctx.user.id
    own = {item.text.casefold() for item in stored.items if user in item.writers}
    await _add(change, stored.name, [line.text for line in lines if line.text.casefold() not in own])


async def _add(change: Change, name: str, texts: list[str]) -> list[Item]:
    user = change.ctx.user.id
    too_many_items = await store.count_items_by(change.tx, user) + len(texts) > MOST_ITEMS
    if too_many_items or await store.count_lists_by(change.tx, user) > MOST_LISTS:
        raise ToolError(N_("Your lists can hold up to {count} items. Clear some in /list."), count=MOST_ITEMS)
    return await store.add(change, name, texts)
