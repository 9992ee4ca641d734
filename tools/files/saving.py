"""Storing an upload, or a text that the model wrote, within the user's quota."""

import asyncio
import textwrap
from contextlib import suppress
from weakref import WeakValueDictionary

from memory.store.columns import storable
from tools.kit.changes import CHANGED, Change, changing
from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File, Outgoing
from tools.kit.results import ToolResult
from tools.kit.tables import offered_tables

from . import store
from .descriptions import describe_tables, usage_note
from .lookup import find_file, space_to_write
from .names import LONGEST_NAME, safe_name
from .parsers import formats
from .parsers.delimited import without_formulas
from .parsers.tables import NO_TABLES, LoadedFile, load_tables
from .settings import FileSettings
from .store import StoredFile

LONGEST_TEXT = 1_000_000
LOAD_SECONDS = 30
MEGABYTE = 1 << 20
LONGEST_IN_RECEIPT = 200

_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()


async def save_text(ctx: Context, name: str, text: str) -> ToolResult[str]:
    """Store a text as a file, and send that to the chat."""
    name = _checked_name(name)
    file, loaded = await _file_of_text(name, text)
    ctx = ctx.within(await space_to_write(ctx, name))
    async with _lock_of(ctx), changing(ctx) as change:
        await change.send(Outgoing(file=file))
        return await _store(change, file, loaded, dictated=not ctx.writes_outside_text)


async def append_text(ctx: Context, name: str, text: str) -> ToolResult[str]:
    """Add lines to a text file, or start it. The file is not sent."""
    name = _checked_name(name)
    if not text.strip():
        raise ToolError("Give the lines to add.")
    ctx = ctx.within(await space_to_write(ctx, name))
    async with _lock_of(ctx):
        earlier = find_file(ctx, await store.files_of(ctx, ctx.db), name)
        before = await _text_in(ctx, earlier) if earlier else ""
        file, loaded = await _file_of_text(earlier.name if earlier else name, before + text)
        dictated = not ctx.writes_outside_text and not (earlier and ctx.is_outside(earlier))
        async with changing(ctx) as change:
            if find_file(ctx, await store.files_of(ctx, change.tx), name) != earlier:
                raise ToolError(CHANGED)
            stored = await _store(change, file, loaded, dictated=dictated)
            change.stakes.overwritten = 0  # Nothing of it is lost,
            change.basis = []  # and a card for this holds whatever else is added meanwhile.
            added = textwrap.shorten(text, LONGEST_IN_RECEIPT, placeholder="…")
            return change.done(stored.output, f"📄 {file.name} ➕ {added}")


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


def _checked_name(name: str) -> str:
    name = name.strip()
    if name != safe_name(name) or name.lower().endswith(formats.BINARY_SUFFIXES):
        raise ToolError(f"Give a text file's name, such as notes.md: no path, and up to {LONGEST_NAME} characters.")
    return name


def _lock_of(ctx: Context) -> asyncio.Lock:
    """The lock for writing texts in a space. The calls of one step run side by side, and may add to one file."""
    return _locks.setdefault(ctx.space, asyncio.Lock())


async def _text_in(ctx: Context, file: StoredFile) -> str:
    """A file's text, ending in a line break."""
    content = await store.content_of(ctx, file) or b""
    if formats.kind_of(file.name, content) not in ("text", "delimited") or len(content) > 4 * LONGEST_TEXT:
        raise ToolError(f"Lines can be added only to a text of up to {LONGEST_TEXT} characters.")
    if file.outside:  # An upload may be in any encoding.
        text = await in_child(formats.decode_text, content)
    else:
        text = content.decode("utf-8-sig")
    return text if text.endswith("\n") else f"{text}\n"


async def _file_of_text(name: str, text: str) -> tuple[File, LoadedFile]:
    text = storable(text)
    if not 0 < len(text) <= LONGEST_TEXT:
        raise ToolError(f"The content must have 1 to {LONGEST_TEXT} characters.")
    file = File(name, text.encode())
    loaded = NO_TABLES
    if name.lower().endswith(formats.DELIMITED_SUFFIXES):
        file.content = await asyncio.to_thread(without_formulas, text)
        with suppress(ToolError):  # A header alone is still worth saving.
            loaded = await in_child(load_tables, name, text.encode())
    return file, loaded


async def _store(change: Change, file: File, loaded: LoadedFile, *, dictated: bool) -> ToolResult[str]:
    """Add a file, or overwrite the one that has its name."""
    stored_files = await store.files_of(change.ctx, change.tx)
    earlier = find_file(change.ctx, stored_files, file.name)
    others = [other for other in stored_files if other is not earlier]
    taken_names = {name for other in others for name in other.tables}
    if loaded.tables:  # A log keeps its name, unless this file had it first.
        logs = {table.name for table in await offered_tables(change.ctx, change.tx)}
        taken_names |= logs.difference(earlier.tables if earlier else ())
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
