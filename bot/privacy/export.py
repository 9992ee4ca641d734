"""Export: sending a user all their data as zip files."""

import asyncio
import time
import zipfile
from collections.abc import AsyncIterator

from bot.request import Request
from tools.kit.context import Context
from tools.kit.language import _
from tools.kit.messages import File, Outgoing
from tools.kit.spool import Content, Spool
from tools.kit.stored_data import ExportedFile, StoredData

ZIP_BYTES = 45_000_000  # Telegram takes files of up to 50 MB.
PACKED_AT_ONCE = 1 << 18


async def export(request: Request) -> None:
    """Send each zip straight to the chat, since the disk may have no room for a second copy of everything."""
    files = _exported_files(request.ctx)
    file = await anext(files, None)
    sent = 0
    while file:
        with Spool() as archive:
            while file and not (archive.tell() and archive.tell() + len(file.content) > ZIP_BYTES):
                await asyncio.to_thread(_add, archive, file)
                file = await anext(files, None)
            sent += 1
            suffix = f"-{sent}" if file or sent > 1 else ""
            await _send(request, archive.content(), suffix)


async def _exported_files(ctx: Context) -> AsyncIterator[ExportedFile]:
    for owner in ctx.services.registry.of(StoredData).values():
        if owner.is_exported:
            async for file in owner.export(ctx.db, ctx.user.id):
                yield file


def _add(archive: Spool, file: ExportedFile) -> None:
    entry = zipfile.ZipInfo(file.name, time.localtime()[:6])
    entry.compress_type = zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(archive, "a") as opened, opened.open(entry, "w") as packed:
        for start in range(0, len(file.content), PACKED_AT_ONCE):
            packed.write(file.content[start : start + PACKED_AT_ONCE])


async def _send(request: Request, archive: Content, suffix: str) -> None:
    file = File(f"scrubjay-{request.ctx.now:%Y-%m-%d}{suffix}.zip", archive)
    message = Outgoing(_("Your data: one JSON Lines file for each kind, and your own files."), file=file)
    await request.runtime.outbox.send_unstored(request.ctx.chat, message)
