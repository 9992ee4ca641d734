"""Noting a photo that was shown, and opening a photo or a file again."""

import mimetypes
import re
from typing import NamedTuple

from memory.store.database import Transaction
from tools.kit.changes import changing
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.messages import File, Outgoing
from tools.kit.results import ToolResult

from . import store, unread_store
from .lookup import no_such_file, require_file
from .parsers.formats import kind_of
from .places import place_to_copy

PHOTO_NAME = re.compile(r"(?:photo)? ?#?(?P<id>[0-9]{1,18})?", re.I)
DESCRIBE = "Say what this shows, and write out its text."


class ShownPhoto(NamedTuple):
    media: str  # The channel's id for it.
    mime: str
    sender: str  # Whose it is, if it was forwarded.
    at: float


async def note_photo(tx: Transaction, ctx: Context, photo: ShownPhoto) -> None:
    """Have a photo read in the background, unless this space has it already."""
    await unread_store.add_photo(tx, ctx, **photo._asdict())


async def send_back(ctx: Context, name: str) -> ToolResult[str]:
    file = await _fetch(ctx, name)
    async with place_to_copy(file.content), changing(ctx, acts=False) as change:
        await change.send(Outgoing(file=file))
        return change.done("It has been sent to the chat.")


async def look_again(ctx: Context, name: str, question: str) -> ToolResult[str]:
    file = await _fetch(ctx, name)
    if not file.mime:
        raise ToolError("That is no photo or PDF. Use read_file.")
    seen = await ctx.services.looker.look(ctx.user.id, file, question or DESCRIBE, background=False)
    return ToolResult(seen, outside=True)


async def _fetch(ctx: Context, name: str) -> File:
    """A photo or a file. It has a MIME type only if a model can look at it."""
    numbered = PHOTO_NAME.fullmatch(name.strip())
    if numbered:
        photo = await unread_store.find_photo(ctx, int(numbered["id"] or 0))
        if not photo:
            raise ToolError("There is no such photo. Call recall for its number.")
        content = await ctx.services.looker.download(photo.media, photo.mime)
        return File(f"photo{mimetypes.guess_extension(photo.mime) or ''}", content, "photo", photo.mime)
    files = await store.files_of(ctx, ctx.db)
    file = require_file(ctx, files, name)
    stored = await store.content_of(ctx, file)
    if stored is None:
        raise no_such_file(ctx, files)
    return File(file.name, stored, mime="application/pdf" if kind_of(file.name, stored) == "pdf" else "")
