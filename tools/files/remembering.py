"""Putting what a photo shows, and a document's passages, into memory."""

import asyncio
import time

from memory import shown
from memory.hits import PASSAGE, PHOTO
from memory.shown import Shown
from tools.kit.changes import Change
from tools.kit.child_process import in_child
from tools.kit.context import User
from tools.kit.errors import ToolError
from tools.kit.jobs import Runtime
from tools.kit.looking import NotNow
from tools.kit.messages import File

from . import store, unread_store
from .importing import import_messages, importing_lock
from .lookup import code_page_for
from .parsers.documents import read_prose
from .parsers.examining import read_messages
from .parsers.formats import is_prose
from .places import megabytes_to_read
from .store import StoredFile
from .unread_store import Photo, UnreadFile

READ_SECONDS = 60
LONG_NOTE_BYTES = 20_000
BYTES_A_CHARACTER = 3  # A passage is stored with its terms, and later with its vector.
READ_PHOTO = (
    "In one line, say what this shows. Then write out all the text in it, exactly as it stands, with every figure and "
    "code. Use the language of that text, and add nothing else."
)
READ_SCAN = (
    "In one line, say what this document is. Then write out all its text, exactly as it stands. Add nothing else."
)
UNREAD_PHOTO = "A photo that could not be read."


async def remember_photo(runtime: Runtime, photo: Photo) -> None:
    """Read a photo once. Raises NotNow, which leaves it for later."""
    looker = runtime.services.looker
    try:
        content = await looker.download(photo.media, photo.mime)
        text = await _look(runtime, photo.author, File("photo", content, mime=photo.mime), READ_PHOTO)
    except NotNow:
        raise
    except ToolError:
        text = ""
    async with runtime.db.transaction() as tx:
        read = await unread_store.mark_photo_read(tx, photo)
        if read:  # Else it has been forgotten or erased meanwhile.
            columns = Shown(PHOTO, read.space, read.author, read.speaker, read.at, read.sender, read.id, read.source)
            await shown.insert_shown(tx, shown.shown_rows(columns, text or UNREAD_PHOTO))


async def remember_file(runtime: Runtime, file: UnreadFile) -> None:
    """Keep a document's passages. Raises NotNow for a scan that the model cannot read yet."""
    author = await runtime.load_addressee(runtime.db, file.author)
    if file.reading.is_chat:
        await _remember_chat(runtime, file, author)
        return
    text = await _text_of(runtime, file, author)
    columns = Shown(
        PASSAGE, file.space, file.author, author.name, time.time(), file.name, file.id, outside=file.outside
    )
    rows = await asyncio.to_thread(shown.shown_rows, columns, text)
    async with runtime.db.transaction() as tx:
        if not await tx.has_room_for(BYTES_A_CHARACTER * len(text)):
            raise NotNow
        space = await unread_store.mark_file_read(tx, file)
        if space:  # Else it has been deleted or replaced meanwhile.
            await shown.insert_shown(tx, [row | {"scope": space} for row in rows])


async def remember_anew(change: Change, earlier: StoredFile, added: str, *, outside: bool) -> None:
    """Have an overwritten file read again. If lines were only added to a long one, it keeps its passages."""
    ctx = change.ctx
    is_alike = (earlier.author, earlier.outside) == (ctx.user.id, outside) and not earlier.reading.is_chat
    has_grown = added and is_alike and earlier.size > LONG_NOTE_BYTES
    if not has_grown or await unread_store.unread_file(change.tx, earlier.id):
        await unread_store.renew_passages(change.tx, earlier.id)
    elif is_prose(earlier.name) and not earlier.tables:
        columns = Shown(
            PASSAGE,
            earlier.space,
            earlier.author,
            ctx.user.name,
            time.time(),
            earlier.name,
            earlier.id,
            outside=outside,
        )
        await shown.insert_shown(change.tx, shown.shown_rows(columns, added))


async def _remember_chat(runtime: Runtime, file: UnreadFile, author: User) -> None:
    """Import an export's messages, unless its upload has done so by now."""
    async with importing_lock(file.space):
        if not await unread_store.space_while_unread(runtime.db, file):
            return
        content = await store.content_to_read(runtime.db, file.id) or b""
        try:
            chat = await in_child(read_messages, content, file.reading, seconds=READ_SECONDS)
            async for _done in import_messages(runtime.db, file, author, chat):
                pass
        except ToolError:
            raise NotNow from None


async def _text_of(runtime: Runtime, file: UnreadFile, author: User) -> str:
    """A document's text, or what the model reads in a scan. Nothing for a table, code, or what cannot be read."""
    if not is_prose(file.name) or file.has_tables:
        return ""
    content = await store.content_to_read(runtime.db, file.id)
    if content is None:
        return ""
    text = ""
    try:
        code_page = code_page_for(author, file.reading)
        megabytes = megabytes_to_read(file.name, len(content))
        prose = await in_child(read_prose, file.name, content, code_page, seconds=READ_SECONDS, megabytes=megabytes)
        text = prose.text
        if prose.is_scan:
            text = await _look(runtime, file.author, File(file.name, content, mime="application/pdf"), READ_SCAN)
    except NotNow:
        raise
    except ToolError:
        return text
    return text


async def _look(runtime: Runtime, user: int, file: File, question: str) -> str:
    if not runtime.serves(user):
        raise NotNow
    return await runtime.services.looker.look(user, file, question, background=True)
