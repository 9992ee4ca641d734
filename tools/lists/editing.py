"""Adding, ticking and removing a list's items."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from tools.kit.changes import Change
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.results import ToolResult

from . import store
from .store import Item

MOST_ITEMS = 1000  # for each user
LONGEST_ITEM = 200
LONGEST_NAME = 40
EVERY_ITEM = "*"
Action = Literal["add", "tick", "untick", "remove"]
MARKS = {"add": "➕", "tick": "✅", "untick": "⬜", "remove": "🗑"}
Texts = list[str]


class ChangedItems(TypedDict, total=False):
    """A list's name, and the items that were changed under the one action that was taken."""

    list: str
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
        raise ToolError(problem, name=LONGEST_NAME, item=LONGEST_ITEM)
    return texts


async def apply_to_texts(change: Change, name: str, action: Action, texts: dict[str, str]) -> ToolResult[ChangedItems]:
    """Take an action on the items that `checked_texts` gave."""
    on_list = {item.text.casefold(): item for item in await store.items_of(change.ctx, change.tx, name)}
    items = [item for key, item in on_list.items() if key in texts]
    missing = [text for key, text in texts.items() if key not in on_list]
    if action == "add":
        items += await _add(change, name, missing)
        return await apply(change, action, items)
    if EVERY_ITEM in texts:
        items = list(on_list.values())
    if not items or set(missing) - {EVERY_ITEM}:
        raise ToolError(f"Not on that list: {missing}. Call show_lists for the exact words.")
    return await apply(change, action, items)


async def apply(change: Change, action: Action, items: Sequence[Item]) -> ToolResult[ChangedItems]:
    """Take an action on stored items of one list. Adding what is there already only unticks it."""
    if action == "remove":
        await store.remove(change, items)
    else:
        ticked = action == "tick"
        for item in items:
            if item.ticked != ticked:
                await store.set_ticked(change, item, ticked)
    name = items[0].list_name
    texts = [item.text for item in items]
    output = ChangedItems(list=name)
    output[action] = texts
    return change.done(output, f"{MARKS[action]} {name}: {', '.join(texts)}")


async def _add(change: Change, name: str, texts: list[str]) -> list[Item]:
    already_added = await store.count_added_by(change.tx, change.ctx.user.id)
    if already_added + len(texts) > MOST_ITEMS:
        raise ToolError(N_("Your lists can hold up to {count} items. Clear some in /list."), count=MOST_ITEMS)
    return await store.add(change, name, texts)
