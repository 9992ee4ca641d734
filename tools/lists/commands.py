"""/list, and the buttons under a list."""

from collections.abc import Sequence

from tools.kit.buttons import button
from tools.kit.changes import changing
from tools.kit.commands import Reply, Request, command
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import Outgoing
from tools.kit.spaces import split_off_group

from . import store
from .editing import apply, apply_to_texts, checked_texts, delete_list, read_for
from .lookup import find_list, list_to_write
from .names import standard_name
from .panels import (
    ClearTicked,
    DeleteEmptyList,
    OpenList,
    OpenListByName,
    TickItem,
    digest_of_ticked,
    list_panel,
    overview,
    overview_lines,
    page_lines,
)
from .parsing import parse_command
from .store import StoredList

HAS_CHANGED = N_("That list has changed. /list shows it as it is now.")


@command("list", N_("Shopping and to-do lists"))
async def show_or_add(request: Request) -> Reply:
    seen = await store.lists_of(request.ctx, request.ctx.db)
    names = {each.name for each in seen}
    ctx, text = split_off_group(request.ctx, request.text, lambda head: standard_name(head) in names)
    if ctx.named_space:
        seen = [each for each in seen if each.space == ctx.space]
    asked = parse_command(text, {each.name for each in seen})
    if asked.items:
        texts = checked_texts(asked.name, asked.items)
        target = list_to_write(ctx, seen, asked.name)
        async with changing(ctx.within(target.space)) as change:
            await apply_to_texts(change, target.name, "add", texts)
        return await _panel_as_now(request, target, start=len(target.items) + len(texts))
    namesakes = [each for each in seen if each.name == asked.name]
    if len(namesakes) > 1:
        return _overview(request, namesakes)
    found = seen[0] if len(seen) == 1 and not asked.name else find_list(ctx, seen, asked.name)
    if not found:
        return _overview(request, seen)
    return _panel(request, found, start=0)


@button(OpenList)
async def open_list(request: Request, data: OpenList) -> Reply:
    stored = _required(await store.list_with_item(request.ctx, data.item_id))
    return _panel(request, stored, data.start or 0, edit=request.message_id)


@button(OpenListByName)
async def open_list_by_name(request: Request, data: OpenListByName) -> Reply:
    stored = _required(await store.list_with_name_row(request.ctx, data.row_id))
    return _panel(request, stored, start=0, edit=request.message_id)


@button(TickItem)
async def tick_item(request: Request, data: TickItem) -> Reply:
    """Tick or untick an item.

    The list shows the stored row and one more tap turns it back, so it is its own receipt and Undo.
    """
    ctx = request.ctx
    stored = _required(await store.list_with_item(ctx, data.item_id))
    tapped = [item for item in stored.items if item.id == data.item_id]
    await store.set_ticked_without_receipt(ctx, stored.copies_of(tapped), data.ticked)
    return await _panel_as_now(request, stored, data.position, edit=request.message_id)


@button(ClearTicked)
async def clear_ticked(request: Request, data: ClearTicked) -> Reply:
    """Remove a list's ticked items.

    Someone else may have ticked more since this panel was drawn. Then it is only drawn again.
    """
    ctx = request.ctx
    stored = _required(await store.list_with_item(ctx, data.item_id))
    async with changing(ctx.within(stored.space)) as change:
        stored = await read_for(change, stored.name)
        ticked = [line for line in stored.lines if line.ticked]
        outdated = data.digest not in ("", digest_of_ticked(ticked))
        if ticked and not outdated:
            await apply(change, stored, "remove", ticked)
    request.also_send(await _panel_as_now(request, stored, start=0, edit=request.message_id))
    if outdated:
        return _("That list had changed, so I removed nothing. It now shows what is ticked.")
    return None


@button(DeleteEmptyList, spent=True)
async def delete_empty_list(request: Request, data: DeleteEmptyList) -> Reply:
    stored = _required(await store.list_with_name_row(request.ctx, data.row_id))
    async with changing(request.ctx.within(stored.space)) as change:
        stored = await read_for(change, stored.name)
        if stored.items:
            raise ToolError(HAS_CHANGED)
        await delete_list(change, stored)
    return None


def _required(stored: StoredList | None) -> StoredList:
    if not stored:
        raise ToolError(HAS_CHANGED)
    return stored


async def _panel_as_now(request: Request, stored: StoredList, start: int, edit: int | None = None) -> Outgoing:
    current = await store.read_list(request.ctx.db, request.ctx.viewer, stored.space, stored.name)
    return _panel(request, current, start, edit)


def _panel(request: Request, stored: StoredList, start: int, edit: int | None = None) -> Outgoing:
    request.note_listing("list", page_lines(request.ctx, stored, start))
    return list_panel(stored, request.ctx.title_of(stored.space), start, edit)


def _overview(request: Request, seen: Sequence[StoredList]) -> Outgoing:
    request.note_listing("list", overview_lines(request.ctx, seen))
    return overview(request.ctx, seen)
