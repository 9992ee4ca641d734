"""/list."""

import re
from collections import Counter
from collections.abc import Sequence

from sqlalchemy import select, update

from memory.store.database import Record
from memory.store.tables.subjects.lists import list_items
from tools.kit.buttons import button
from tools.kit.changes import changing, digest_of
from tools.kit.commands import Reply, Request, command
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import Button, Outgoing
from tools.kit.paging import page_of

from .tools import apply, change_list, items_of, list_name

PAGE, MOST_SHOWN = 15, 50
USAGE = N_("To add to a list, or to start one: /list shopping: milk, eggs\nTo see it: /list shopping")


@command("list", N_("Shopping and to-do lists"))
async def lists(request: Request) -> Reply:
    ctx, rows = request.ctx, await items_of(request.ctx, request.ctx.db)
    firsts = {row.name: row.id for row in reversed(rows)}
    name, items = _name_and_items(request.text, {*firsts, "shopping", "to-do"})
    if items:
        await change_list(ctx, name, "add", re.split(r",(?!\d)|\n", items))
        return await _show(ctx, name, len(rows))
    if name in firsts or (not name and len(firsts) == 1):
        return await _show(ctx, name or rows[0].name, 0)
    waiting = Counter(row.name for row in rows if not row.ticked)
    buttons = [[Button(f"{name} ({waiting[name]})", f"list:{firsts[name]}")] for name in sorted(firsts)[:MOST_SHOWN]]
    return Outgoing(_(USAGE), buttons)


@button("list")
async def open_list(request: Request) -> Reply:
    """A list's name may not fit in a button, so one of its items stands for it."""
    item, _colon, start = request.text.partition(":")
    name = (await _item(request.ctx, item)).name
    return await _show(request.ctx, name, int(start or 0), request.message_id)


@button("tick")
async def tick(request: Request) -> Reply:
    """The list shows the stored row and one more tap turns it back, so it is its own receipt and Undo."""
    ctx, (item, ticked, place) = request.ctx, request.text.split(":")
    row = await _item(ctx, item)
    await ctx.db.execute(update(list_items).where(list_items.c.id == row.id).values(ticked=ticked == "1"))
    return await _show(ctx, row.name, int(place), request.message_id)


@button("clear")
async def clear_ticked(request: Request) -> Reply:
    """Someone else may have ticked more since this panel was drawn. Then it is only drawn again."""
    ctx = request.ctx
    item, _colon, shown = request.text.partition(":")
    name = (await _item(ctx, item)).name
    async with changing(ctx) as change:
        ticked = [row for row in await items_of(ctx, change.tx, name) if row.ticked]
        outdated = shown not in ("", _digest(ticked))
        if ticked and not outdated:
            await apply(change, "remove", ticked)
    request.also_send(await _show(ctx, name, 0, request.message_id))
    return _("That list had changed, so I removed nothing. It now shows what is ticked.") if outdated else None


def _digest(rows: Sequence[Record]) -> str:
    return digest_of({"ticked": [row.id for row in rows if row.ticked]})


def _name_and_items(text: str, known: set[str]) -> tuple[str, str]:
    if named := re.fullmatch(r"([^:\n]+?)(?::(?!\d|//)|\n)(.*)", text, re.S):
        return list_name(named[1]), named[2].strip()
    if (named := re.fullmatch(r"add (.+) to (.+)", text, re.I)) and list_name(named[2]) in known:
        return list_name(named[2]), named[1]
    words = re.sub(r"^add ", "", text, flags=re.I).split()
    for count in range(min(len(words), 6), 0, -1):
        if (name := list_name(" ".join(words[:count]))) in known:
            return name, " ".join(words[count:]).removeprefix("add ")
    return ("shopping", " ".join(words)) if text.lower().startswith("add ") else (list_name(text), "")


async def _item(ctx: Context, item: str) -> Record:
    if row := await ctx.db.row(select(list_items).where(ctx.sees(list_items), list_items.c.id == int(item))):
        return row
    raise ToolError(N_("That list has changed. /list shows it as it is now."))


async def _show(ctx: Context, name: str, start: int, edit: int | None = None) -> Outgoing:
    if not (rows := await items_of(ctx, ctx.db, name)):
        return Outgoing(f"📝 {name}\n" + _("This list is empty."), edit=edit)
    page, arrows = page_of(rows, start, PAGE, f"list:{rows[0].id}:")
    lines = {number: f"{'✅' if row.ticked else '⬜'} {row.text}" for number, row in page.items()}
    buttons = [[Button(lines[n][:60], f"tick:{row.id}:{int(not row.ticked)}:{n - 1}")] for n, row in page.items()]
    clear = (
        [[Button("🗑 " + _("Clear ticked"), f"clear:{rows[0].id}:{_digest(rows)}")]]
        if any(row.ticked for row in rows)
        else []
    )
    return Outgoing("\n".join([f"📝 {name}", *lines.values()]), buttons + arrows + clear, edit=edit)
