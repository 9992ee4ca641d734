"""Storing an upload, or a text that the model wrote, within the user's quota."""

import asyncio
from contextlib import suppress

from memory.store.columns import storable
from tools.kit.changes import Change, changing
from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File, Outgoing
from tools.kit.results import ToolResult

from . import store
from .descriptions import describe_tables, usage_note
from .lookup import find_file, space_to_write
from .names import LONGEST_NAME, safe_name
from .parsers import formats
from .parsers.delimited import without_formulas
from .parsers.tables import NO_TABLES, LoadedFile, load_tables
from .settings import FileSettings

LONGEST_TEXT = 1_000_000
LOAD_SECONDS = 30
MEGABYTE = 1 << 20


async def save_text(ctx: Context, name: str, text: str) -> ToolResult[str]:
    """Store a text as a file, and send that to the chat."""
    name = name.strip()
    if name != safe_name(name) or name.lower().endswith(formats.BINARY_SUFFIXES):
        raise ToolError(f"Give a text file's name, such as notes.md: no path, and up to {LONGEST_NAME} characters.")
    text = storable(text)
    if not 0 < len(text) <= LONGEST_TEXT:
        raise ToolError(f"The content must have 1 to {LONGEST_TEXT} characters.")
    file = File(name, text.encode())
    loaded = NO_TABLES
    if name.lower().endswith(formats.DELIMITED_SUFFIXES):
        file.content = await asyncio.to_thread(without_formulas, text)
        with suppress(ToolError):  # A header alone is still worth saving.
            loaded = await in_child(load_tables, name, text.encode())
    ctx = ctx.within(await space_to_write(ctx, name))
    async with changing(ctx) as change:
        await change.send(Outgoing(file=file))
        return await _store(change, file, loaded, dictated=not ctx.writes_outside_text)


async def save_upload(ctx: Context, upload: File) -> str:
    """Store an upload, and return what the model should know of it."""
    file = File(safe_name(upload.name), upload.content)
    if not file.content:
        raise ToolError(N_("That file is empty."))
    kind = formats.kind_of(file.name, file.content)
    loaded = NO_TABLES
    if kind in ("delimited", "workbook"):
        loaded = await in_child(load_tables, file.name, file.content, seconds=LOAD_SECONDS)
    elif kind != "pdf":  # Only to learn that it can be read. The model is waiting for a PDF, and reads that itself.
        await in_child(formats.read_part, file.name, file.content, 1, "")
    async with changing(ctx.within(ctx.space)) as change:
        result = await _store(change, file, loaded, dictated=False)
        return result.output


async def limit_undo(change: Change) -> None:
    """Keep the copies of earlier files that Undo holds within the size of the quota."""
    quota_mb = change.ctx.settings_of(FileSettings).file_quota_mb
    await store.limit_undo_copies(change.tx, change.ctx.user.id, quota_mb * MEGABYTE)


async def _store(change: Change, file: File, loaded: LoadedFile, *, dictated: bool) -> ToolResult[str]:
    """Add a file, or overwrite the one that has its name."""
    stored_files = await store.files_of(change.ctx, change.tx)
    earlier = find_file(change.ctx, stored_files, file.name)
    others = [other for other in stored_files if other is not earlier]
    taken_names = {name for other in others for name in other.tables}
    tables, table_lines = describe_tables(file.name, loaded.tables, taken_names)
    receipt = f"📄 {file.name}"
    if not earlier:
        await store.add(change, file, loaded.image, tables, dictated=dictated)
    elif earlier.tables != tables or not await store.has_content(change.tx, earlier, file.content):
        await store.overwrite(change, earlier, file, loaded.image, tables, dictated=dictated)
        await limit_undo(change)
        receipt = "📄 " + _("{name}, in place of the earlier file", name=file.name)
    elif earlier.author != change.ctx.user.id:
        await store.take_over(change, earlier)
    if change.steps:
        await _check_quota(change)
    title = change.ctx.title_of(change.ctx.space)
    where = f" in the space {title}" if title else ""
    return change.done(
        f"Stored the file {file.name}{where}. Use {usage_note(tables)}", "\n".join([receipt, *table_lines])
    )


async def _check_quota(change: Change) -> None:
    quota_mb = change.ctx.settings_of(FileSettings).file_quota_mb
    if await store.bytes_used_by(change.tx, change.ctx.user.id) > quota_mb * MEGABYTE:
        raise ToolError(N_("That would take your files over {size} MB. Ask me to delete some first."), size=quota_mb)
