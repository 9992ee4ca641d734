"""The SQL on files and photos. Only what needs a file's content reads it, since that can be many megabytes."""

from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Column, ColumnElement, Table, delete, func, select, update

from memory.shown import drop_passages, passages_of
from memory.store.batches import pages
from memory.store.clock_repair import set_back_column
from memory.store.database import Database, Reader, Record, Transaction
from memory.store.tables import receipts
from memory.store.tables.subjects.files import file_versions, files, photos, unread_files
from memory.sweep import Removal, Sweep
from tools.kit.changes import Change
from tools.kit.context import Context
from tools.kit.messages import File
from tools.kit.names import NameSource
from tools.kit.spool import Content
from tools.kit.stored_content import stored_content
from tools.kit.stored_data import ExportedFile, StoredData, export_rows

from .descriptions import Descriptions, from_json, to_json
from .names import claim_numbered_name
from .parsers.reading import Reading
from .parsers.sql import TableDatabase

VERSIONED_COLUMNS = ("author", "tables", "content", "image", "reading")
READING = TypeAdapter(Reading)
FIRST_PAUSE_SECONDS = 20
LONGEST_PAUSE_SECONDS = 3600
MOST_TRIES = 200  # That is a week.
PHOTO = photos.c["id", "scope", "author", "source", "at", "speaker", "sender", "media", "mime"]


@dataclass(frozen=True)
class StoredFile:
    """A file without its content."""

    id: int
    name: str
    author: int
    size: int  # In bytes.
    tables: Descriptions
    space: int
    outside: bool  # It was uploaded, or written beside outside text.
    reading: Reading

    @property
    def writers(self) -> set[int]:
        return {self.author}


@dataclass(frozen=True)
class Parsed:
    """What is stored beside a file's content."""

    reading: Reading
    image: bytes | None
    tables: Descriptions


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


class FileData(StoredData):
    name = "files"
    tables = (files, file_versions, unread_files, photos)

    async def copies(self, db: Database, sweep: Sweep) -> list[Removal]:
        """A photo goes with its exchange, or it could be looked at again. A file is no memory, and stays."""
        in_exchange = photos.c.scope.in_(sweep.scopes) & photos.c.source.in_(sweep.sources)
        return [Removal(delete(photos), [row.id for row in await db.rows(select(photos.c.id).where(in_exchange))])]

    async def after_undo(self, tx: Transaction, source: int, row_ids: Mapping[str, Collection[int]]) -> None:
        """Have the passages of each file that has gone, come back or changed follow it."""
        for file_id in row_ids.get(files.name, ()):
            await _renew_passages(tx, file_id)

    async def repair_clock(self, db: Database, now: float) -> None:
        """Try what is unread at once, which does no harm after an ordinary start either."""
        for table in (unread_files, photos):
            await set_back_column(db, table.c.read_after, now)

    async def before_erase(self, db: Database, user: int, groups: Collection[int]) -> None:
        await _restore_earlier_versions(db, user)

    async def export(self, db: Database, user: int) -> AsyncIterator[ExportedFile]:
        current = select(*files.c["id", "scope", "name"]).where(files.c.author == user)
        overwritten = (
            select(*file_versions.c["id", "scope"], files.c.name)
            .join(files, files.c.id == file_versions.c.file)
            .where(file_versions.c.author == user)
        )
        for table, query, suffix in ((files, current, ""), (file_versions, overwritten, "-overwritten")):
            async for (row,) in pages(db, query, 1):
                folder = "files" if row.scope == user else f"files/group{row.scope}{suffix}"
                name = row.name.replace("/", "_").replace("\\", "_")
                content = await stored_content(db, table.c.content, table.c.id == row.id)
                if content is not None:
                    yield ExportedFile(f"{folder}/{name}", content)
        async for file in export_rows(db, photos, photos.c.author == user):
            yield file

    async def before_move(self, tx: Transaction, old: int, new: int) -> None:
        await _rename_clashing_files(tx, old, new)


DATA = FileData()
NAMES = NameSource("files", (files,))


async def files_of(ctx: Context, reader: Reader) -> list[StoredFile]:
    """The files that this chat sees: its own first, and then the newest."""
    found = await _files_where(reader, ctx.sees(files), files.c.id.desc())
    return sorted(found, key=lambda file: file.space != ctx.chat.id)


async def has_written_to(ctx: Context, file: StoredFile) -> bool:
    """Whether the user wrote this version of a file, or an earlier one."""
    own_versions = select(file_versions.c.id).where(
        file_versions.c.file == file.id, file_versions.c.author == ctx.user.id
    )
    return file.author == ctx.user.id or bool(await ctx.db.row(own_versions))


async def content_of(ctx: Context, file: StoredFile) -> bytes | None:
    """A file's content, or None if it has just been deleted."""
    query = select(files.c.content).where(ctx.sees(files), files.c.id == file.id)
    content: bytes | None = await ctx.db.value(query)
    return content


async def has_content(reader: Reader, file: StoredFile, content: Content) -> bool:
    """Whether a file has exactly this content. The database compares them, so that the file stays there."""
    if file.size != len(content):
        return False
    return bool(await reader.row(select(files.c.id).where(files.c.id == file.id, files.c.content == content)))


async def databases_of(ctx: Context, wanted: Collection[StoredFile]) -> list[TableDatabase]:
    ids = [file.id for file in wanted]
    rows = await ctx.db.rows(select(*files.c["id", "image", "tables"]).where(ctx.sees(files), files.c.id.in_(ids)))
    in_order = sorted(rows, key=lambda row: ids.index(row.id))
    return [TableDatabase(row.image, list(row.tables)) for row in in_order]


async def bytes_used_by(reader: Reader, user: int) -> int:
    """What counts against a user's quota: their files and kept versions, with the databases of their tables."""
    total = 0
    for table in (files, file_versions):
        size = func.length(table.c.content) + func.coalesce(func.length(table.c.image), 0)
        total += await reader.value(select(func.sum(size)).where(table.c.author == user)) or 0
    return total


async def add(change: Change, file: File, parsed: Parsed, *, dictated: bool) -> int:
    """Store a new file, and return its id."""
    row = await change.insert(files, name=file.name, content=file.content, **_columns(parsed), dictated=dictated)
    await _renew_passages(change.tx, row.id)
    return int(row.id)


async def overwrite(change: Change, earlier: StoredFile, file: File, parsed: Parsed, *, dictated: bool) -> None:
    """Replace a file. It now counts against, and is erased with, whoever wrote this version."""
    await _keep_version(change, earlier)
    columns = _columns(parsed) | {"author": change.ctx.user.id, "dictated": dictated}
    await change.update(files, earlier, name=file.name, content=file.content, **columns)
    await _renew_passages(change.tx, earlier.id)


async def reread(change: Change, file: StoredFile, parsed: Parsed) -> None:
    """Store another reading of a file, which stays its author's."""
    await change.update(files, file, **_columns(parsed))
    await _renew_passages(change.tx, file.id)


async def take_over(change: Change, file: StoredFile) -> None:
    """Make another member's file the user's as well, so that it outlasts the Erase of either."""
    await _keep_version(change, file)
    await change.update(files, file, author=change.ctx.user.id)
    await _renew_passages(change.tx, file.id)


async def remove(change: Change, file: StoredFile) -> None:
    await change.delete(files, file)
    await _renew_passages(change.tx, file.id)
    await _delete_versions(change, file_versions.c.file == file.id)


async def limit_undo_copies(tx: Transaction, user: int, most_bytes: int) -> None:
    """Drop a user's oldest Undo records beyond `most_bytes`, since each holds a copy of an earlier file."""
    with_copies = (receipts.c.author == user) & receipts.c.undo_bytes.is_not(None)
    sizes = select(receipts.c.id, func.length(receipts.c.undo_bytes)).where(with_copies)
    total = 0
    for receipt_id, size in await tx.rows(sizes.order_by(receipts.c.id.desc())):
        total += size
        if total > most_bytes:
            too_old = with_copies & (receipts.c.id <= receipt_id)
            await tx.execute(update(receipts).where(too_old).values(undo=None, undo_bytes=None))
            return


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


async def unread_file(db: Database, file_id: int) -> UnreadFile | None:
    """A file, if it is still to be remembered."""
    note_id = await db.value(select(unread_files.c.id).where(unread_files.c.file == file_id))
    found = await _files_where(db, files.c.id == file_id, files.c.id)
    if not note_id or not found:
        return None
    (file,) = found
    return UnreadFile(
        file.id, file.name, file.author, file.space, file.outside, bool(file.tables), file.reading, note_id
    )


async def space_while_unread(reader: Reader, file: UnreadFile) -> int | None:
    """The file's space, or None if it is gone, has been read, or has been written since it was taken."""
    query = select(unread_files.c.scope).where(unread_files.c.id == file.note_id)
    space: int | None = await reader.value(query.with_for_update())
    return space


async def text_seen_in(ctx: Context, file: StoredFile) -> str:
    """What is remembered of a file, which for a scan is what the model read in it."""
    return "\n".join(await passages_of(ctx.db, ctx.viewer, file.id))


async def content_to_read(db: Database, file: UnreadFile) -> bytes | None:
    content: bytes | None = await db.value(select(files.c.content).where(files.c.id == file.id))
    return content


async def mark_photo_read(tx: Transaction, photo: Photo) -> Photo | None:
    """Return the photo as it is now, or None if it is gone."""
    row = await tx.row(update(photos).where(photos.c.id == photo.id).values(read_after=None).returning(*PHOTO))
    return Photo(*row) if row else None


async def mark_file_read(tx: Transaction, file: UnreadFile) -> int | None:
    """Return the file's space, or None if it is gone, or has been written since it was taken."""
    removal = delete(unread_files).where(unread_files.c.id == file.note_id)
    space: int | None = await tx.value(removal.returning(unread_files.c.scope))
    return space


async def _renew_passages(tx: Transaction, file_id: int) -> None:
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


async def _files_where(reader: Reader, which: ColumnElement[bool], order: ColumnElement[int]) -> list[StoredFile]:
    size = func.length(files.c.content).label("size")
    columns = files.c["id", "name", "author", "tables", "scope", "dictated", "reading"]
    return list(map(_stored_file, await reader.rows(select(*columns, size).where(which).order_by(order))))


def _stored_file(row: Record) -> StoredFile:
    reading = READING.validate_python(row.reading or {})
    return StoredFile(
        row.id, row.name, row.author, row.size, from_json(row.tables), row.scope, not row.dictated, reading
    )


def _columns(parsed: Parsed) -> dict[str, object]:
    reading = READING.dump_python(parsed.reading, mode="json", exclude_defaults=True)
    return {"image": parsed.image, "tables": to_json(parsed.tables), "reading": reading or None}


async def _keep_version(change: Change, file: StoredFile) -> None:
    """Copy another member's file before it is overwritten. Each member has one version of a file: their last."""
    user = change.ctx.user.id
    if file.author == user:
        return
    await _delete_versions(change, (file_versions.c.file == file.id) & (file_versions.c.author == user))
    found = await change.tx.execute(select(*files.c[VERSIONED_COLUMNS]).where(files.c.id == file.id))
    await change.insert(file_versions, file=file.id, **found.mappings().one())


async def _delete_versions(change: Change, which: ColumnElement[bool]) -> None:
    versions = await change.tx.rows(select(file_versions.c.id).where(which))
    await change.delete(file_versions, *versions)


async def _restore_earlier_versions(db: Database, user: int) -> None:
    """Give each file that a user overwrote back to the member who wrote it last, before the user's are erased."""
    latest_versions = (
        select(func.max(file_versions.c.id))
        .join(files, files.c.id == file_versions.c.file)
        .where(files.c.author == user)
        .group_by(files.c.id)
    )
    for (version_id,) in await db.rows(latest_versions):
        async with db.transaction() as tx:
            removal = delete(file_versions).where(file_versions.c.id == version_id).returning(file_versions)
            version = (await tx.execute(removal)).one()
            fields = {name: getattr(version, name) for name in VERSIONED_COLUMNS}
            await tx.execute(update(files).where(files.c.id == version.file).values(**fields, dictated=False))
            await _renew_passages(tx, version.file)


async def _rename_clashing_files(tx: Transaction, old: int, new: int) -> None:
    """Add a number to each name of a file or a table in the scope `old` that `new` has too, so that both are kept."""
    staying = await _files_where(tx, files.c.scope == new, files.c.id)
    moving = await _files_where(tx, files.c.scope == old, files.c.id)
    staying_names = {file.name.casefold() for file in staying}
    staying_tables = {name for file in staying for name in file.tables}
    taken = staying_names | staying_tables
    for file in moving:
        taken.update(name.casefold() for name in (file.name, *file.tables))
    for file in moving:
        name = file.name
        if name.casefold() in staying_names:
            name = claim_numbered_name(name, taken)
        tables = {}
        for table_name, description in file.tables.items():
            if table_name in staying_tables:
                table_name = claim_numbered_name(table_name, taken)
            tables[table_name] = description
        if name != file.name or tables != file.tables:
            await tx.execute(update(files).where(files.c.id == file.id).values(name=name, tables=to_json(tables)))
