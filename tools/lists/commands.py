"""/list, and the buttons under a list."""

from tools.kit.buttons import button
from tools.kit.changes import changing
from tools.kit.commands import Reply, Request, command
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _

from . import store
from .editing import apply
from .panels import ClearTicked, OpenList, TickItem, digest_of_ticked, list_panel, overview
from .parsing import parse_command
from .store import Item
from .tools import change_list


@command("list", N_("Shopping and to-do lists"))
async def show_or_add(request: Request) -> Reply:
    ctx = request.ctx
    items = await store.items_of(ctx, ctx.db)
    names = {item.list_name for item in items}
    asked = parse_command(request.text, names)
    if asked.items:
        await change_list(ctx, asked.name, "add", asked.items)
        return await list_panel(ctx, asked.name, start=len(items))
    if asked.name in names:
        return await list_panel(ctx, asked.name, start=0)
    if not asked.name and len(names) == 1:
        return await list_panel(ctx, items[0].list_name, start=0)
    return overview(items)


@button(OpenList)
async def open_list(request: Request, data: OpenList) -> Reply:
    item = await _require_item(request.ctx, data.item_id)
    return await list_panel(request.ctx, item.list_name, data.start or 0, edit=request.message_id)


@button(TickItem)
async def tick_item(request: Request, data: TickItem) -> Reply:
    """Tick or untick an item.

    The list shows the stored row and one more tap turns it back, so it is its own receipt and Undo.
    """
    item = await _require_item(request.ctx, data.item_id)
    await store.set_ticked_without_receipt(request.ctx, item, data.ticked)
    return await list_panel(request.ctx, item.list_name, data.position, edit=request.message_id)


@button(ClearTicked)
async def clear_ticked(request: Request, data: ClearTicked) -> Reply:
    """Remove a list's ticked items.

    Someone else may have ticked more since this panel was drawn. Then it is only drawn again.
    """
    ctx = request.ctx
    name = (await _require_item(ctx, data.item_id)).list_name
    async with changing(ctx) as change:
        ticked = [item for item in await store.items_of(ctx, change.tx, name) if item.ticked]
        outdated = data.digest not in ("", digest_of_ticked(ticked))
        if ticked and not outdated:
            await apply(change, "remove", ticked)
    request.also_send(await list_panel(ctx, name, start=0, edit=request.message_id))
    if outdated:
        return _("That list had changed, so I removed nothing. It now shows what is ticked.")
    return None


async def _require_item(ctx: Context, item_id: int) -> Item:
    item = await store.find_item(ctx, item_id)
    if not item:
        raise ToolError(N_("That list has changed. /list shows it as it is now."))
    return item
