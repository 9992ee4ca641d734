"""The SQL on what is still to be read in the background: photos, and files whose passages are not yet remembered."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, Table, delete, select, update

from memory.shown import drop_passages
from memory.store.database import Database, Reader, Record, Transaction
from memory.store.tables.subjects.files import files, photos, unread_files
from tools.kit.context import Context

from .descriptions import READING
from .parsers.reading import Reading

FIRST_PAUSE_SECONDS = 20
LONGEST_PAUSE_SECONDS = 3600
MOST_TRIES = 200  # That is a week.
PHOTO = photos.c["id", "scope", "author", "source", "at", "speaker", "sender", "media", "mime"]


@dataclass(frozen=True)
class UnreadFile:
    id: int
    name: str
    author: int
    space: int
    outside: bool
    has_tables: bool
    reading: Reading
    note_id: int  # Its row in unread_files, which a later write replaces.


@dataclass(frozen=True)
class Photo:
    """The photos table explains each field."""

    id: int
    space: int
    author: int
    source: int
    at: float
    speaker: str
    sender: str
    media: str
    mime: str


async def add_photo(tx: Transaction, ctx: Context, *, media: str, mime: str, sender: str, at: float) -> None:
    if await tx.row(select(photos.c.id).where(ctx.keeps(photos), photos.c.media == media)):
        return
    owner = {"scope": ctx.space, "author": ctx.user.id, "speaker": ctx.user.name, "source": ctx.source}
    await tx.insert(photos, **owner, media=media, mime=mime, sender=sender, at=at, read_after=0)


async def find_photo(ctx: Context, photo_id: int) -> Photo | None:
    """The photo with this id, or with 0 the latest of the context's space."""
    which = ctx.sees(photos) & (photos.c.id == photo_id) if photo_id else ctx.keeps(photos)
    row = await ctx.db.row(select(*PHOTO).where(which).order_by(photos.c.id.desc()).limit(1))
    return Photo(*row) if row else None


def on_new_photo(db: Database, callback: Callable[[], None]) -> None:
    db.listen(photos, lambda _before, _after: callback())


def on_unread_file(db: Database, callback: Callable[[], None]) -> None:
    db.listen(unread_files, lambda _before, _after: callback())


async def take_unread_photo(db: Database, now: float) -> Photo | None:
    row = await _take_unread(db, photos, PHOTO, now)
    return Photo(*row) if row else None


async def take_unread_file(db: Database, now: float) -> UnreadFile | None:
    while note := await _take_unread(db, unread_files, unread_files.c["id", "file"], now):
        file = await unread_file(db, note.file)
        if file:
            return file
    return None


async def unread_file(reader: Reader, file_id: int) -> UnreadFile | None:
    """A file, if it is still to be remembered."""
    note_id = await reader.value(select(unread_files.c.id).where(unread_files.c.file == file_id))
    columns = files.c["name", "author", "scope", "dictated", "tables", "reading"]
    row = await reader.row(select(*columns).where(files.c.id == file_id))
    if not note_id or not row:
        return None
    reading = READING.validate_python(row.reading or {})
    return UnreadFile(file_id, row.name, row.author, row.scope, not row.dictated, bool(row.tables), reading, note_id)


async def space_while_unread(reader: Reader, file: UnreadFile) -> int | None:
    """The file's space, or None if it is gone, has been read, or has been written since it was taken."""
    query = select(unread_files.c.scope).where(unread_files.c.id == file.note_id)
    space: int | None = await reader.value(query.with_for_update())
    return space


async def mark_photo_read(tx: Transaction, photo: Photo) -> Photo | None:
    """Return the photo as it is now, or None if it is gone."""
    row = await tx.row(update(photos).where(photos.c.id == photo.id).values(read_after=None).returning(*PHOTO))
    return Photo(*row) if row else None


async def mark_file_read(tx: Transaction, file: UnreadFile) -> int | None:
    """Return the file's space, or None if it is gone, or has been written since it was taken."""
    removal = delete(unread_files).where(unread_files.c.id == file.note_id)
    space: int | None = await tx.value(removal.returning(unread_files.c.scope))
    return space


async def renew_passages(tx: Transaction, file_id: int) -> None:
    """Drop a file's passages, and if it still exists, have it read again."""
    await tx.execute(delete(unread_files).where(unread_files.c.file == file_id))
    await drop_passages(tx, [file_id])
    file = await tx.row(select(*files.c["scope", "author"]).where(files.c.id == file_id))
    if file:
        await tx.insert(unread_files, scope=file.scope, author=file.author, file=file_id, read_after=0)


async def _take_unread(db: Database, table: Table, columns: Iterable[Column[Any]], now: float) -> Record | None:
    """Take the newest row that is due to be read, and put its next try off: for longer each time."""
    is_due = select(*table.c["id", "tries"]).where(table.c.read_after <= now)
    due = await db.row(is_due.order_by(table.c.id.desc()).limit(1))
    if not due:
        return None
    tries = due.tries + 1
    pause = min(FIRST_PAUSE_SECONDS * tries**2, LONGEST_PAUSE_SECONDS)
    next_try = now + pause if tries < MOST_TRIES else None
    async with db.transaction() as tx:
        taking = update(table).where(table.c.id == due.id).values(tries=tries, read_after=next_try)
        return await tx.row(taking.returning(*columns))
