"""The tools for shopping and to-do lists. A list exists for as long as it has items."""

from typing import Literal, TypedDict

from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.language import N_
from tools.kit.results import ToolResult
from tools.kit.tool import tool

from . import store
from .editing import Action, ChangedItems, apply_to_texts, checked_texts
from .parsing import standard_name

State = Literal["open", "ticked"]


class Lists(TypedDict):
    lists: dict[str, dict[State, list[str]]]  # By the list's name.


@tool(example=N_("What is on the shopping list?"))
async def show_lists(ctx: Context, name: str = "") -> Lists:
    """This chat's shopping and to-do lists, or one of them."""
    items = await store.items_of(ctx, ctx.db)
    wanted = standard_name(name)
    if any(item.list_name == wanted for item in items):
        items = [item for item in items if item.list_name == wanted]
    shown = Lists(lists={})
    for item in items:
        state: State = "ticked" if item.ticked else "open"
        texts_by_state = shown["lists"].setdefault(item.list_name, {})
        texts_by_state.setdefault(state, []).append(item.text)
    return shown


@tool(example=N_("Put milk and eggs on the shopping list."))
async def change_list(ctx: Context, name: str, action: Action, items: list[str]) -> ToolResult[ChangedItems]:
    """Change a list, such as "shopping" or "to-do". Adding starts a new one. The item "*" means all."""
    name = standard_name(name)
    texts = checked_texts(name, items)
    async with changing(ctx) as change:
        return await apply_to_texts(change, name, action, texts)
