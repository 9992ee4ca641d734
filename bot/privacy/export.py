"""Export: sending a user all their data as zip files."""

import asyncio
import io
import zipfile
from collections.abc import AsyncIterator

from bot.request import Request
from tools.kit.context import Context
from tools.kit.language import _
from tools.kit.messages import File, Outgoing
from tools.kit.stored_data import ExportedFile, StoredData

ZIP_BYTES = 45_000_000  # Telegram takes files of up to 50 MB.


async def export(request: Request) -> None:
    """Send each zip straight to the chat, since the disk may have no room for a second copy of everything."""
    archive = io.BytesIO()
    sent = 0
    async for file in _exported_files(request.ctx):
        size = archive.tell()
        if size and size + len(file.content) > ZIP_BYTES:
            sent += 1
            await _send(request, archive, f"-{sent}")
            archive = io.BytesIO()
        await asyncio.to_thread(_add, archive, file)
    suffix = f"-{sent + 1}" if sent else ""
    await _send(request, archive, suffix)


async def _exported_files(ctx: Context) -> AsyncIterator[ExportedFile]:
    for owner in ctx.services.registry.of(StoredData).values():
        if owner.is_exported:
            async for file in owner.export(ctx.db, ctx.user.id):
                yield file


def _add(archive: io.BytesIO, file: ExportedFile) -> None:
    with zipfile.ZipFile(archive, "a", zipfile.ZIP_DEFLATED) as opened:
        opened.writestr(file.name, file.content)


async def _send(request: Request, archive: io.BytesIO, suffix: str) -> None:
    file = File(f"scrubjay-{request.ctx.now:%Y-%m-%d}{suffix}.zip", archive.getvalue())
    message = Outgoing(_("Your data: one JSON Lines file for each kind, and your own files."), file=file)
    await request.runtime.outbox.send_unstored(request.ctx.chat, message)
