"""Remembering the messages of a chat's export, which come and go with its file."""

import asyncio
import re
import time
import zlib
from collections.abc import AsyncIterator
from datetime import UTC
from pathlib import PurePath
from weakref import WeakValueDictionary

from memory.importers.notes import NOTES
from memory.importing import Importer, Rows, insert_imported, known_digests
from memory.store.database import Database
from memory.store.scope import Viewer
from tools.kit.changes import NO_ROOM
from tools.kit.context import Context, User
from tools.kit.errors import ToolError
from tools.kit.language import _
from tools.kit.messages import Outgoing

from . import unread_store
from .names import safe_name
from .parsers.chats import ExportedChat
from .unread_store import UnreadFile

GENERIC_NAME = re.compile(r"conversations(-\d+)?\.json|result\.json|_?chat\.txt")
BYTES_A_ROW = 1500  # With its terms, and later its vector.
SECONDS_BETWEEN_REPORTS = 15

_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()


def importing_lock(space: int) -> asyncio.Lock:
    """Keeps the background job from importing what an upload is importing itself."""
    return _locks.setdefault(space, asyncio.Lock())


def name_of_export(name: str, chat: ExportedChat) -> str:
    """A name that another chat's export does not have, since that would replace this one."""
    if not GENERIC_NAME.fullmatch(name):
        return name
    if chat.app in ("ChatGPT", "Claude"):
        return f"{chat.app} {name}"
    parts = [chat.app, ", ".join(chat.speakers), chat.first_day or chat.ambiguous_date]
    return safe_name(" ".join(filter(None, parts)) + PurePath(name).suffix)


async def import_with_progress(ctx: Context, file: UnreadFile, chat: ExportedChat) -> None:
    """Import an upload's messages, and for a long one say now and then how far that has got."""
    next_report = 0.0
    async for done in import_messages(ctx.db, file, ctx.user, chat):
        if done < chat.messages and time.monotonic() > next_report:
            next_report = time.monotonic() + SECONDS_BETWEEN_REPORTS
            report = _("Remembering messages: {done} of {count}…", done=done, count=chat.messages)
            async with ctx.db.transaction() as tx:
                await ctx.services.outbox.put(tx, ctx.chat, ctx.user.id, Outgoing(report, silent=True))


async def import_messages(db: Database, file: UnreadFile, author: User, chat: ExportedChat) -> AsyncIterator[int]:
    """Store the messages that are new, and yield how many have been dealt with. After a kill the job goes on."""
    viewer = Viewer(file.author, file.space)
    importer = Importer(viewer, author.zone or UTC, time.time(), await known_digests(db, viewer), file.id)
    done = 0
    for batch in chat.batches:
        rows = await asyncio.to_thread(_rows_of, importer, batch.notes)
        async with db.transaction() as tx:
            space = await unread_store.space_while_unread(tx, file)
            if not space:  # It has been deleted or replaced meanwhile.
                return
            if not await tx.has_room_for(BYTES_A_ROW * len(rows)):
                raise ToolError(NO_ROOM)
            await insert_imported(tx, [row | {"scope": space} for row in rows])
        done += batch.messages
        yield done
    async with db.transaction() as tx:
        await unread_store.mark_file_read(tx, file)


def _rows_of(importer: Importer, batch: bytes) -> Rows:
    return importer.rows_of(NOTES.validate_json(zlib.decompress(batch)))
