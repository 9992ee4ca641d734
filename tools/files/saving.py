"""Storing an upload, or a text that the model wrote, within the user's quota."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from weakref import WeakValueDictionary

from memory.store.columns import storable
from tools.kit.changes import CHANGED, Change, changing
from tools.kit.child_process import child_place, in_child
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File, Outgoing
from tools.kit.results import ToolResult
from tools.kit.spool import spooled
from tools.kit.tables import offered_tables

from . import bundle_store, store, unread_store
from .descriptions import Descriptions, describe_tables, excerpt_lines, usage_note
from .importing import import_with_progress, importing_lock, name_of_export
from .lookup import code_page_for, find_file, space_to_write
from .names import LONGEST_NAME, claim_numbered_name, safe_name
from .parsers import formats
from .parsers.chats import ExportedChat
from .parsers.delimited import without_formulas
from .parsers.examining import Examined, examine
from .parsers.reading import Reading
from .parsers.tables import NO_TABLES, load_tables
from .parsers.texts import whole_text
from .places import megabytes_to_read
from .receipts import reading_buttons, reading_lines
from .remembering import remember_anew
from .settings import FileSettings
from .store import Parsed, StoredFile

LONGEST_TEXT = 1_000_000
LOAD_SECONDS = 120
MEGABYTE = 1 << 20
LONGEST_IN_RECEIPT = 200

_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()


async def save_text(ctx: Context, name: str, text: str) -> ToolResult[str]:
    """Store a text as a file, and send that to the chat."""
    name = _checked_name(name)
    file, examined = await _file_of_text(name, text, Reading())
    ctx = ctx.within(await space_to_write(ctx, name))
    async with _lock_of(ctx), changing(ctx) as change:
        await change.send(Outgoing(file=file))
        return await _store(change, file, examined, dictated=not ctx.writes_outside_text)


async def append_text(ctx: Context, name: str, text: str) -> ToolResult[str]:
    """Add lines to a text file, or start it. The file is not sent."""
    name = _checked_name(name)
    if not text.strip():
        raise ToolError("Give the lines to add.")
    ctx = ctx.within(await space_to_write(ctx, name))
    async with _lock_of(ctx):
        earlier = find_file(ctx, await store.files_of(ctx, ctx.db), name)
        before = await _text_in(ctx, earlier) if earlier else ""
        reading = earlier.reading if earlier else Reading()
        file, examined = await _file_of_text(earlier.name if earlier else name, before + text, reading)
        dictated = not ctx.writes_outside_text and not (earlier and ctx.is_outside(earlier))
        async with changing(ctx) as change:
            if find_file(ctx, await store.files_of(ctx, change.tx), name) != earlier:
                raise ToolError(CHANGED)
            stored = await _store(change, file, examined, dictated=dictated, added=text)
            change.stakes.overwritten = 0  # Nothing of it is lost,
            change.basis = []  # and a card for this holds whatever else is added meanwhile.
            added = " ".join(text.split())
            if len(added) > LONGEST_IN_RECEIPT:
                added = added[:LONGEST_IN_RECEIPT] + "…"
            return change.done(stored.output, f"📄 {file.name} ➕ {added}")


async def save_upload(ctx: Context, upload: File) -> str:
    """Store an upload, and return what the model should know of it."""
    file = File(safe_name(upload.name), upload.content)
    if not file.content:
        raise ToolError(N_("That file is empty."))
    ctx = ctx.within(ctx.space)
    stored_files = await store.files_of(ctx, ctx.db)
    same = await _with_same_content(ctx, stored_files, file)
    if upload.replied_to and same:
        return _note(f"This is about the file {same.name}", same.tables)
    if upload.replied_to and find_file(ctx, stored_files, file.name):  # That may be a later version.
        file.name = claim_numbered_name(file.name, {other.name.casefold() for other in stored_files})
    examined = Examined()
    if (
        formats.kind_of(file.name, bytes(file.content[:8])) != "pdf"
    ):  # The model is waiting for a PDF, and reads that itself.
        examined = await examine_in_child(ctx, file, same.reading if same else Reading())
    if examined.chat and examined.reading.is_chat:
        file.name = name_of_export(file.name, examined.chat)
        return await _save_export(ctx, file, examined, examined.chat)
    async with changing(ctx) as change:
        result = await _store(change, file, examined, dictated=False)
        return result.output


async def examine_in_child(ctx: Context, file: File, reading: Reading) -> Examined:
    reading = replace(reading, code_page=code_page_for(ctx.user, reading))
    async with child_place(megabytes_to_read(file.name, len(file.content))):
        examined = await in_child(examine, file.name, file.content, reading, seconds=LOAD_SECONDS)
        image = examined.loaded.image and await asyncio.to_thread(spooled, examined.loaded.image)
        return replace(examined, loaded=examined.loaded._replace(image=image))


async def describe(
    change: Change, name: str, examined: Examined, stored_files: Sequence[StoredFile], earlier: StoredFile | None
) -> Parsed:
    """Name and describe the tables of a file that is to be stored, in place of any `earlier` one."""
    taken_names = {table for other in stored_files if other != earlier for table in other.tables}
    if examined.loaded.tables:  # A log keeps its name, unless this file had it first.
        logs = {table.name for table in await offered_tables(change.ctx, change.tx)}
        taken_names |= logs.difference(earlier.tables if earlier else ())
    names_by_sheet = {}
    if earlier and examined.reading.sheets:  # Leaving rows out can change which sheet is the largest.
        names_by_sheet = {description.sheet: table for table, description in earlier.tables.items()}
    tables = describe_tables(name, examined.loaded.tables, taken_names, names_by_sheet)
    return Parsed(examined.reading, examined.loaded.image, tables)


def confirm(
    change: Change, file_id: int, file: File, examined: Examined, parsed: Parsed, heading: str
) -> ToolResult[str]:
    """Tell the user and the model how a file that has been stored was read."""
    title = change.ctx.title_of(change.ctx.space)
    where = f" in the space {title}" if title else ""
    receipt = "\n".join([f"📄 {heading}", *reading_lines(examined, parsed.tables)])
    if examined.is_own_text:
        return change.done(f"Stored the file {file.name}{where}. Use {usage_note(parsed.tables)}", receipt)
    change.buttons = reading_buttons(file_id, file.content, examined)
    note = _note(f"Stored the file {file.name}{where}{_what_became_of_messages(examined.chat)}", parsed.tables)
    if examined.telling_line:
        note += f"\nnot Unicode, read as {examined.reading.code_page}: {examined.telling_line}"
    return change.done(note, receipt, outside=bool(parsed.tables or examined.telling_line or examined.chat))


async def check_quota(change: Change, user: int) -> None:
    quota_mb = change.ctx.settings_of(FileSettings).file_quota_mb
    if await store.bytes_used_by(change.tx, user) > quota_mb * MEGABYTE:
        raise ToolError(N_("That would take your files over {size} MB. Ask me to delete some first."), size=quota_mb)


async def limit_undo(change: Change) -> None:
    """Keep the copies of earlier files that Undo holds within the size of the quota."""
    quota_mb = change.ctx.settings_of(FileSettings).file_quota_mb
    await bundle_store.limit_undo_copies(change, quota_mb * MEGABYTE)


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
    content = await store.content_of(ctx, file) if file.size <= 4 * LONGEST_TEXT else None
    if not content or formats.kind_of(file.name, content) not in ("text", "delimited"):
        raise ToolError(f"Lines can be added only to a text of up to {LONGEST_TEXT} characters.")
    if file.outside:  # An upload may be in any encoding.
        code_page = code_page_for(ctx.user, file.reading)
        text = await in_child(whole_text, content, code_page, megabytes=megabytes_to_read(file.name, file.size))
    else:
        text = str(content, "utf-8-sig")
    return text if text.endswith("\n") else f"{text}\n"


async def _file_of_text(name: str, text: str, reading: Reading) -> tuple[File, Examined]:
    text = storable(text)
    if not 0 < len(text) <= LONGEST_TEXT:
        raise ToolError(f"The content must have 1 to {LONGEST_TEXT} characters.")
    file = File(name, text.encode())
    reading = replace(reading, code_page=None)
    loaded = NO_TABLES
    is_csv = name.lower().endswith(formats.DELIMITED_SUFFIXES)
    if is_csv:
        file.content = await asyncio.to_thread(without_formulas, text)
    if is_csv or reading.separator:
        with suppress(ToolError):  # A header alone is still worth saving.
            megabytes = megabytes_to_read(name, len(file.content))
            loaded = await in_child(load_tables, name, text.encode(), reading, megabytes=megabytes)
    return file, Examined(reading, loaded, is_own_text=True)


async def _with_same_content(ctx: Context, stored_files: Sequence[StoredFile], file: File) -> StoredFile | None:
    """A stored file that is this one again, its namesake first. What was corrected in that holds for this too."""
    for stored in sorted(stored_files, key=lambda stored: stored.name.casefold() != file.name.casefold()):
        if await store.has_content(ctx.db, stored, file.content):
            return stored
    return None


async def _save_export(ctx: Context, file: File, examined: Examined, chat: ExportedChat) -> str:
    """Store a chat's export, and remember its messages before the receipt is shown."""
    async with importing_lock(ctx.space):
        async with changing(ctx) as change:
            result = await _store(change, file, examined, dictated=False)
        stored = find_file(ctx, await store.files_of(ctx, ctx.db), file.name)
        unread = await unread_store.unread_file(ctx.db, stored.id) if stored else None
        if unread:
            await import_with_progress(ctx, unread, chat)
    return result.output


async def _store(change: Change, file: File, examined: Examined, *, dictated: bool, added: str = "") -> ToolResult[str]:
    """Add a file, or overwrite the one that has its name. `added` is its end, if the two differ in nothing else."""
    stored_files = await store.files_of(change.ctx, change.tx)
    earlier = find_file(change.ctx, stored_files, file.name)
    parsed = await describe(change, file.name, examined, stored_files, earlier)
    heading = file.name
    if not earlier:
        file_id = await store.add(change, file, parsed, dictated=dictated)
    else:
        file_id = earlier.id
        is_read_alike = (earlier.tables, earlier.reading) == (parsed.tables, parsed.reading)
        if not is_read_alike or not await store.has_content(change.tx, earlier, file.content):
            await store.overwrite(change, earlier, file, parsed, dictated=dictated)
            await remember_anew(change, earlier, added, outside=not dictated)
            await limit_undo(change)
            heading = _("{name}, in place of the earlier file", name=file.name)
        elif earlier.author != change.ctx.user.id:
            await store.take_over(change, earlier)
    if change.steps:
        await check_quota(change, change.ctx.user.id)
    return confirm(change, file_id, file, examined, parsed, heading)


def _note(about: str, tables: Descriptions) -> str:
    """A line for the model on how to use a file, and under it some of the file's own words."""
    return "\n".join([f"{about}. Use {usage_note(tables)}", *excerpt_lines(tables)])


def _what_became_of_messages(chat: ExportedChat | None) -> str:
    if not chat or chat.is_damaged:
        return ""
    if chat.ambiguous_date:
        return ", whose messages are remembered once the user says whether its dates have the day first"
    return f", whose {chat.messages} messages recall now finds"
