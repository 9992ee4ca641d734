"""Taking one's data away, and having it removed."""

import asyncio
import io
import json
import zipfile
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from typing import Any

from sqlalchemy import select

from bot.request import Request
from memory.store.erasing import scrub_disk
from memory.store.snapshots import snapshot
from memory.store.tables import chats, usage, users
from tools.facts.forgetting import WITH_SIMILAR
from tools.kit.approvals import card_buttons, settle, store_call
from tools.kit.buttons import button
from tools.kit.changes import changing
from tools.kit.commands import Reply, command
from tools.kit.context import Context
from tools.kit.language import N_, _
from tools.kit.messages import Button, File, Outgoing
from tools.kit.stored_data import StoredData, export_rows

from . import purge

ZIP_BYTES = 45_000_000  # Telegram takes files of up to 50 MB.


@command("export", N_("Get a copy of all your data"), private=True)
async def export(request: Request) -> Reply:
    """Each zip goes straight to the chat, since the disk may have no room for a second copy of everything."""
    ctx = request.ctx
    archive = io.BytesIO()
    number = 0

    def add(name: str, content: bytes) -> None:
        with zipfile.ZipFile(archive, "a", zipfile.ZIP_DEFLATED) as opened:
            opened.writestr(name, content)

    async def send(suffix: str) -> None:
        file = File(f"scrubjay-{ctx.now:%Y-%m-%d}{suffix}.zip", archive.getvalue())
        message = Outgoing(_("Your data: one JSON Lines file for each kind, and your own files."), file=file)
        await request.runtime.outbox.send_unstored(ctx.chat, message)

    async for name, content in _exported(ctx):
        if archive.tell() and archive.tell() + len(content) > ZIP_BYTES:
            number += 1
            await send(f"-{number}")
            archive = io.BytesIO()
        await asyncio.to_thread(add, name, content)
    await send(f"-{number + 1}" if number else "")
    return None


@command("erase", N_("Delete all your data"), private=True)
async def erase(request: Request) -> Reply:
    question = _(
        "Erase all your memories, conversations, reminders, events, lists, files and settings, and what you added in "
        "groups? There is no Undo. /export gives you a copy first."
    )
    async with changing(request.ctx) as change:
        call = await store_call(change, "erase", {"everything": True})
        await change.send(Outgoing(question, [card_buttons(call, Button(_("Erase"), "erase"))]))
    return None


@button("erase")
async def confirm_erase(request: Request) -> Reply:
    await request.runtime.inbox.note(request.entry, incoming=replace(request.incoming, name="", language=""))
    done = await _carry_out(request, "erase", lambda card, _arguments: purge.erase(request, card))
    return _("Erased. Telegram keeps its own copy of this chat until you delete it there.") if done else None


@button("forget")
async def confirm_forget(request: Request) -> Reply:
    async def forget(card: int, arguments: dict[str, Any]) -> None:
        await purge.forget(
            request, card, purge.ForgetCard(**arguments), with_similar=request.text.endswith(WITH_SIMILAR)
        )

    done = await _carry_out(request, "forget", forget)
    return _("Forgotten. Telegram keeps its own copy of the messages until you delete them there.") if done else None


async def _carry_out(request: Request, action: str, work: Callable[[int, dict[str, Any]], Awaitable[None]]) -> bool:
    ctx = request.ctx
    if not (card := await settle(ctx, int(request.text.partition(":")[0]))) or card.tool != action:
        return False
    if card.arguments:
        await work(card.id, card.arguments)
    await scrub_disk(ctx.db)
    # A request that it held may be gone, and must then not be queued again.
    ctx.user.question = await ctx.db.value(select(users.c.question).where(users.c.id == ctx.user.id))
    blanked = Outgoing("🗑 " + _("Done"), edit=request.incoming.message)
    if blanked.edit:
        request.also_send(blanked)
    return True


async def _exported(ctx: Context) -> AsyncIterator[tuple[str, bytes]]:
    def encode(row: Any) -> bytes:
        return json.dumps(snapshot(row), ensure_ascii=False).encode() + b"\n"

    for table, owner in ((users, users.c.id), (usage, usage.c.author)):
        yield f"{table.name}.jsonl", b"".join(map(encode, await ctx.db.rows(select(table).where(owner == ctx.user.id))))
    async for file in export_rows(ctx.db, chats, chats.c.author == ctx.user.id):
        yield file
    for data in ctx.services.registry.of(StoredData).values():
        async for file in data.export(ctx.db, ctx.user.id):
            yield file
