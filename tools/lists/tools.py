"""The tools for shopping and to-do lists."""

from typing import Literal, NotRequired, TypeAlias, TypedDict

from tools.kit.abilities import Ability
from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.results import ToolResult
from tools.kit.spaces import in_space
from tools.kit.tool import tool

from . import store
from .editing import ChangedItems, apply_to_texts, checked_texts, delete_list, read_for
from .lookup import find_list, list_to_write
from .names import OTHER_NAMES, standard_name

State = Literal["open", "ticked"]
ByName: TypeAlias = dict[str, dict[State, list[str]]]
ABILITY = Ability("change_list", "📝", N_("Lists"), N_("Put milk on the shopping list"), place=30)


class Lists(TypedDict):
    lists: ByName  # The chat's own.
    lists_by_space: NotRequired[dict[str, ByName]]  # Those of the user's groups, by title.


@tool(example=N_("What is on the shopping list?"))
async def show_lists(ctx: Context, name: str = "", space: str = "") -> ToolResult[Lists]:
    """Show all lists, or the one of this name."""
    ctx = in_space(ctx, space)
    seen = await store.lists_of(ctx, ctx.db)
    wanted = [each for each in seen if each.name == standard_name(name)] or seen
    shown = Lists(lists={})
    for stored in wanted:
        by_name = shown["lists"]
        title = ctx.title_of(stored.space)
        if title:
            by_name = shown.setdefault("lists_by_space", {}).setdefault(title, {})
        texts_by_state = by_name.setdefault(stored.name, {})
        for line in stored.lines:
            state: State = "ticked" if line.ticked else "open"
            texts_by_state.setdefault(state, []).append(line.text)
    return ctx.showing(shown, [row for stored in wanted for row in stored.rows])


@tool(example=N_("Put milk and eggs on the shopping list."), words=("items",))
async def change_list(
    ctx: Context,
    name: str,
    action: Literal["add", "tick", "untick", "remove", "delete_list"],
    items: list[str],
    space: str = "",
) -> ToolResult[ChangedItems]:
    """Change a list, such as "shopping" or "to-do". Adding starts a new one. The item "*" means all."""
    ctx = in_space(ctx, space)
    name = standard_name(name)
    seen = await store.lists_of(ctx, ctx.db)
    if action == "delete_list":
        found = find_list(ctx, seen, name)
        if not found:
            raise ToolError("There is no such list. Call show_lists for the names.")
        async with changing(ctx.within(found.space)) as change:
            return await delete_list(change, await read_for(change, found.name))
    texts = checked_texts(name, items)
    target = list_to_write(ctx, seen, name)
    if not target.rows:
        ctx = ctx.with_words(space, "" if name in OTHER_NAMES else name)
    async with changing(ctx.within(target.space)) as change:
        return await apply_to_texts(change, target.name, action, texts)
