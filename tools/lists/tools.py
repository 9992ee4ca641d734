"""Shopping and to-do lists. A list exists for as long as it has items."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import func, select

from memory.store.database import Reader, Record
from memory.store.tables.subjects.lists import list_items
from tools.kit.changes import Change, changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.results import ToolResult
from tools.kit.tool import tool

MOST_ITEMS = 1000  # for each user
LONGEST_ITEM, LONGEST_NAME = 200, 40
Action = Literal["add", "tick", "untick", "remove"]
MARKS = {"add": "➕", "tick": "✅", "untick": "⬜", "remove": "🗑"}


@tool(example=N_("What is on the shopping list?"))
async def show_lists(ctx: Context, name: str = "") -> dict[str, Any]:
    """This chat's shopping and to-do lists, or one of them."""
    rows, wanted = await items_of(ctx, ctx.db), list_name(name)
    lists: dict[str, dict[str, list[str]]] = {}
    for row in [row for row in rows if row.name == wanted] or rows:
        lists.setdefault(row.name, {}).setdefault("ticked" if row.ticked else "open", []).append(row.text)
    return {"lists": lists}


@tool(example=N_("Put milk and eggs on the shopping list."))
async def change_list(ctx: Context, name: str, action: Action, items: list[str]) -> ToolResult[dict[str, Any]]:
    """Change a list, such as "shopping" or "to-do". Adding starts a new one. The item "*" means all."""
    name = list_name(name)
    texts = {text.casefold(): text for item in items if (text := " ".join(item.split()))}
    if not 0 < len(name) <= LONGEST_NAME or not texts or max(map(len, texts.values())) > LONGEST_ITEM:
        problem = N_("Give a list's name of up to {name} characters, and items of up to {item}.")
        raise ToolError(problem, name=LONGEST_NAME, item=LONGEST_ITEM)
    async with changing(ctx) as change:
        there = {row.text.casefold(): row for row in await items_of(ctx, change.tx, name)}
        rows = [row for key, row in there.items() if key in texts or ("*" in texts and action != "add")]
        new = [text for key, text in texts.items() if key not in there]
        if action != "add" and (not rows or set(new) - {"*"}):
            raise ToolError(f"Not on that list: {new}. Call show_lists for the exact words.")
        if action == "add":
            rows += await _add(change, name, new)
        return await apply(change, action, rows)


async def apply(change: Change, action: Action, rows: Sequence[Record]) -> ToolResult[dict[str, Any]]:
    """Adding what is there already only unticks it."""
    if action == "remove":
        await change.delete(list_items, *rows)
    for row in rows:
        if action != "remove" and row.ticked != (action == "tick"):
            await change.update(list_items, row, ticked=not row.ticked)
    name, texts = rows[0].name, [row.text for row in rows]
    return change.done({"list": name, action: texts}, f"{MARKS[action]} {name}: {', '.join(texts)}")


async def items_of(ctx: Context, reader: Reader, name: str | None = None) -> Sequence[Record]:
    query = select(list_items).where(ctx.sees(list_items)).order_by(list_items.c.id)
    return await reader.rows(query if name is None else query.where(list_items.c.name == name))


def list_name(text: str) -> str:
    """So that "Shopping list" and "shopping" are one list."""
    return re.sub(r"^to ?dos?$", "to-do", re.sub(r"^(my|the|our) | list$", "", " ".join(text.lower().split())))


async def _add(change: Change, name: str, texts: list[str]) -> Sequence[Record]:
    theirs = await change.tx.value(select(func.count()).where(list_items.c.author == change.ctx.user.id))
    if theirs + len(texts) > MOST_ITEMS:
        raise ToolError(N_("Your lists can hold up to {count} items. Clear some in /list."), count=MOST_ITEMS)
    return await change.insert_many(list_items, [{"name": name, "text": text} for text in texts])
