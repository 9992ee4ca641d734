"""The SQL on files and their versions. Only what needs a file's content reads it, since that can be many megabytes."""

from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Table, delete, func, select, update

from memory.shown import passages_of
from memory.store.batches import pages
from memory.store.clock_repair import set_back_column
from memory.store.database import Database, Reader, Record, Transaction
from memory.store.erasing import run_in_batches
from memory.store.tables.subjects.files import file_bundles, file_parts, file_versions, files, photos, unread_files
from memory.sweep import Removal, Sweep
from tools.kit.changes import CHANGED, Change
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.messages import File
from tools.kit.names import NameSource
from tools.kit.spool import Content
from tools.kit.stored_content import stored_content
from tools.kit.stored_data import ExportedFile, StoredData, export_rows, owned_by

from . import bundle_store
from .descriptions import READING, Descriptions, from_json, to_json
from .names import claim_numbered_name
from .parsers.reading import Reading
from .parsers.sql import TableDatabase
from .unread_store import renew_passages

VERSIONED_COLUMNS = ("author", "tables", "content", "image", "reading", "content_bundle", "image_bundle")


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
    image_size: int
    content_bundle: int | None
    image_bundle: int | None

    @property
    def writers(self) -> set[int]:
        return {self.author}


@dataclass(frozen=True)
class Parsed:
    """What is stored beside a file's content."""

    reading: Reading
    image: Content | None
    tables: Descriptions


class FileData(StoredData):
    name = "files"
    tables = (files, file_versions, unread_files, photos, file_bundles, file_parts)

    async def copies(self, db: Database, sweep: Sweep) -> list[Removal]:
        """A photo goes with its exchange, or it could be looked at again. A file is no memory, and stays."""
        in_exchange = photos.c.scope.in_(sweep.scopes) & photos.c.source.in_(sweep.sources)
        return [Removal(delete(photos), [row.id for row in await db.rows(select(photos.c.id).where(in_exchange))])]

    async def after_undo(self, tx: Transaction, source: int, row_ids: Mapping[str, Collection[int]]) -> None:
        """Have the passages of each file that has gone, come back or changed follow it."""
        for file_id in row_ids.get(files.name, ()):
            await renew_passages(tx, file_id)
        await bundle_store.drop_unused(tx)

    async def repair_clock(self, db: Database, now: float) -> None:
        """Try what is unread at once, which does no harm after an ordinary start either."""
        for table in (unread_files, photos):
            await set_back_column(db, table.c.read_after, now)

    async def before_erase(self, db: Database, user: int, groups: Collection[int]) -> None:
        await _restore_earlier_versions(db, user)

    async def erase(self, db: Database, user: int) -> None:
        for table in (files, file_versions, unread_files, photos):
            await run_in_batches(db, delete(table), owned_by(table, user))

    async def finish_erase(self, tx: Transaction, user: int, card_id: int) -> None:
        """Drop the bundles only now, when the receipts that kept some of them are gone too."""
        await bundle_store.drop_unused(tx)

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
                content = await _load(db, table, "content", table.c.id == row.id)
                yield ExportedFile(f"{folder}/{name}", content or b"")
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


async def content_of(ctx: Context, file: StoredFile) -> Content | None:
    """A file's content, or None if it has just been deleted."""
    return await _load(ctx.db, files, "content", ctx.sees(files) & (files.c.id == file.id))


async def content_to_read(db: Database, file_id: int) -> Content | None:
    return await _load(db, files, "content", files.c.id == file_id)


async def has_content(reader: Reader, file: StoredFile, content: Content) -> bool:
    """Whether a file has exactly this content. The file itself stays in the database."""
    if file.size != len(content):
        return False
    if file.content_bundle:
        return await bundle_store.holds(reader, file.content_bundle, content)
    same = select(files.c.id).where(files.c.id == file.id, files.c.content == bytes(content))
    return bool(await reader.row(same))


async def database_of(ctx: Context, file: StoredFile) -> TableDatabase:
    image = await _load(ctx.db, files, "image", ctx.sees(files) & (files.c.id == file.id))
    if not image:
        raise ToolError(CHANGED)
    return TableDatabase(image, list(file.tables))


async def bytes_used_by(reader: Reader, user: int) -> int:
    """What counts against a user's quota: their files and kept versions, with the databases of their tables."""
    total = 0
    for table in (files, file_versions):
        size = _size_of(table, "content") + _size_of(table, "image")
        total += int(await reader.value(select(func.sum(size)).where(table.c.author == user)) or 0)
    return total


async def add(change: Change, file: File, parsed: Parsed, *, dictated: bool) -> int:
    """Store a new file, and return its id."""
    columns = await _file_columns(change.tx, file) | await _parsed_columns(change.tx, parsed)
    row = await change.insert(files, **columns, dictated=dictated)
    await renew_passages(change.tx, row.id)
    return int(row.id)


async def overwrite(change: Change, earlier: StoredFile, file: File, parsed: Parsed, *, dictated: bool) -> None:
    """Replace a file, and leave its passages to the caller. It now counts against whoever wrote this version."""
    await _keep_version(change, earlier)
    columns = await _file_columns(change.tx, file) | await _parsed_columns(change.tx, parsed)
    await _update(change, earlier, **columns, author=change.ctx.user.id, dictated=dictated)


async def reread(change: Change, file: StoredFile, parsed: Parsed) -> None:
    """Store another reading of a file, which stays its author's."""
    await _update(change, file, **await _parsed_columns(change.tx, parsed))
    await renew_passages(change.tx, file.id)


async def take_over(change: Change, file: StoredFile) -> None:
    """Make another member's file the user's as well, so that it outlasts the Erase of either."""
    await _keep_version(change, file)
    await _update(change, file, author=change.ctx.user.id)
    await renew_passages(change.tx, file.id)


async def remove(change: Change, file: StoredFile) -> None:
    if file.content_bundle and not await change.tx.has_room_for(file.size + file.image_size):
        change.can_undo = False  # Deleting is how room is made.
    await change.delete(files, file)
    await bundle_store.keep_for_undo(change, [file.content_bundle, file.image_bundle])
    await renew_passages(change.tx, file.id)
    await _delete_versions(change, file_versions.c.file == file.id)


async def text_seen_in(ctx: Context, file: StoredFile) -> str:
    """What is remembered of a file, which for a scan is what the model read in it."""
    return "\n".join(await passages_of(ctx.db, ctx.viewer, file.id))


async def _load(db: Database, table: Table, column: str, which: ColumnElement[bool]) -> Content | None:
    """The content or the image of one file or version."""
    bundle = await db.value(select(table.c[f"{column}_bundle"]).where(which))
    if bundle:
        return await bundle_store.unpack(db, bundle)
    return await stored_content(db, table.c[column], which) or None


def _size_of(table: Table, column: str) -> ColumnElement[int]:
    return bundle_store.size_of(table.c[column], table.c[f"{column}_bundle"])


async def _files_where(reader: Reader, which: ColumnElement[bool], order: ColumnElement[int]) -> list[StoredFile]:
    sizes = (_size_of(files, "content").label("size"), _size_of(files, "image").label("image_size"))
    columns = files.c[
        "id", "name", "author", "tables", "scope", "dictated", "reading", "content_bundle", "image_bundle"
    ]
    return list(map(_stored_file, await reader.rows(select(*columns, *sizes).where(which).order_by(order))))


def _stored_file(row: Record) -> StoredFile:
    return StoredFile(
        id=row.id,
        name=row.name,
        author=row.author,
        size=row.size,
        tables=from_json(row.tables),
        space=row.scope,
        outside=not row.dictated,
        reading=READING.validate_python(row.reading or {}),
        image_size=row.image_size,
        content_bundle=row.content_bundle,
        image_bundle=row.image_bundle,
    )


async def _file_columns(tx: Transaction, file: File) -> dict[str, object]:
    content = await bundle_store.pack(tx, file.content)
    return {"name": file.name, "content": content.inline, "content_bundle": content.bundle}


async def _parsed_columns(tx: Transaction, parsed: Parsed) -> dict[str, object]:
    image = await bundle_store.pack(tx, parsed.image or b"")
    return {
        "image": image.inline or None,
        "image_bundle": image.bundle,
        "tables": to_json(parsed.tables),
        "reading": READING.dump_python(parsed.reading, mode="json", exclude_defaults=True) or None,
    }


async def _update(change: Change, file: StoredFile, **columns: object) -> None:
    await change.update(files, file, **columns)
    await bundle_store.keep_for_undo(change, [file.content_bundle, file.image_bundle])


async def _keep_version(change: Change, file: StoredFile) -> None:
    """Copy another member's file before it is overwritten. Each member has one version of a file: their last."""
    user = change.ctx.user.id
    if file.author == user:
        return
    await _delete_versions(change, (file_versions.c.file == file.id) & (file_versions.c.author == user))
    found = await change.tx.execute(select(*files.c[VERSIONED_COLUMNS]).where(files.c.id == file.id))
    await change.insert(file_versions, file=file.id, **found.mappings().one())


async def _delete_versions(change: Change, which: ColumnElement[bool]) -> None:
    versions = await change.tx.rows(select(*file_versions.c["id", "content_bundle", "image_bundle"]).where(which))
    await change.delete(file_versions, *versions)
    for version in versions:
        await bundle_store.keep_for_undo(change, [version.content_bundle, version.image_bundle])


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
            await renew_passages(tx, version.file)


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
