"""A chat's files, which live in the database, and the tables in them."""

import asyncio
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from textwrap import shorten
from typing import Any

from sqlalchemy import delete, func, select, update

from memory.store.columns import storable
from memory.store.database import Database, Reader, Record
from memory.store.tables import receipts
from memory.store.tables.subjects.files import file_versions, files
from tools.kit.changes import Change, changing
from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_, _
from tools.kit.messages import File, Outgoing
from tools.kit.results import ToolResult
from tools.kit.tool import tool

from .parsers import formats, grids, tables

LONGEST_NAME, LONGEST_NOTE, LONGEST_TEXT, FILES_IN_A_QUERY = 80, 1200, 1_000_000, 8
VERSIONED = ("author", "tables", "content", "image")
NOT_IN_A_NAME = re.compile(r"[/\\:\[\]<>\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]|^\.+")


@tool(example=N_("Save that as packing.md."))
async def save_file(ctx: Context, name: str, content: str) -> ToolResult[str]:
    """Store a text file (.md, .csv…) and send it to the chat."""
    if (name := name.strip()) != _plain_name(name) or name.lower().endswith(formats.BINARY):
        raise ToolError(f"Give a text file's name, such as notes.md: no path, and up to {LONGEST_NAME} characters.")
    if not 0 < len(content := storable(content)) <= LONGEST_TEXT:
        raise ToolError(f"The content must have 1 to {LONGEST_TEXT} characters.")
    file = File(name, content.encode())
    image, loaded = None, list[tables.Loaded]()
    if name.lower().endswith(formats.DELIMITED):
        file.content = await asyncio.to_thread(grids.without_formulas, content)
        with suppress(ToolError):  # A header alone is still worth saving.
            image, loaded = await in_child(tables.load, name, content.encode())
    async with changing(ctx) as change:
        await change.send(Outgoing(file=file))
        return await _store(change, file, image, loaded)


async def take_in(ctx: Context, upload: File) -> str:
    """Store an upload, and return what the model should know of it."""
    file = File(_plain_name(upload.name), upload.content)
    if not file.content:
        raise ToolError(N_("That file is empty."))
    image, loaded = None, list[tables.Loaded]()
    if (kind := formats.kind_of(file.name, file.content)) in ("delimited", "workbook"):
        image, loaded = await in_child(tables.load, file.name, file.content, seconds=30)
    elif kind != "pdf":  # Only to learn that it can be read. The model is waiting for a PDF, and reads that itself.
        await in_child(formats.read_part, file.name, file.content, 1, "")
    async with changing(ctx) as change:
        return (await _store(change, file, image, loaded)).output


@tool(example=N_("Which files do I have?"))
async def list_files(ctx: Context) -> dict[str, Any]:
    """Stored files, and their tables' columns."""
    listed = [{"name": r.name, "bytes": r.size, "use": _use(r.tables)} for r in await _listing(ctx, ctx.db)]
    return {"quota_mb": ctx.settings.file_quota_mb, "files": listed}


@tool(example=N_("What does the contract I sent say about notice?"), status=N_("Reading the file"), outside=True)
async def read_file(ctx: Context, name: str, page: int = 1, find: str = "") -> dict[str, Any]:
    """Read a stored file from a page on, or only pages with the words in find."""
    row = await _whole(ctx, ctx.db, name)
    return await in_child(formats.read_part, row.name, row.content, page, find)


@tool(example=N_("Delete packing.md."))
async def delete_file(ctx: Context, name: str) -> ToolResult[str]:
    """Delete a stored file."""
    async with changing(ctx) as change:
        await change.delete(files, row := await _whole(ctx, change.tx, name))
        await change.delete(file_versions, *await _versions(change.tx, row.id))
        await _limit_undo(change)
        return change.done("Deleted.", f"🗑 {row.name}")


@tool(
    example=N_("In the spreadsheet I sent, what did I spend each month?"), status=N_("Reading the file"), outside=True
)
async def query_table(ctx: Context, sql: str) -> dict[str, Any]:
    """SQLite SELECT on uploaded CSV and Excel tables."""
    rows, words = await _listing(ctx, ctx.db), set(re.findall(r"\w+", sql.lower()))
    named = {row.id: row.tables for row in rows if words & row.tables.keys()}
    if not 0 < len(named) <= FILES_IN_A_QUERY:
        known = ", ".join(name for row in rows for name in row.tables) or "none yet"
        raise ToolError(f"Name tables from 1 to {FILES_IN_A_QUERY} files. The tables here: {known}.")
    stored = await ctx.db.rows(select(files.c.image, files.c.tables).where(ctx.sees(files), files.c.id.in_(named)))
    about = {name: described for each in named.values() for name, described in each.items() if name in words}
    try:
        result = await in_child(tables.query, [(row.image, list(row.tables)) for row in stored], sql)
    except ToolError as error:
        raise ToolError(str(error), hint=f"The tables: {about}", outside=True) from None  # It can quote a cell.
    remarks = [remark for described in about.values() for remark in described.get("remarks", [])]
    return result | ({"remarks": remarks} if remarks else {})


def _plain_name(name: str) -> str:
    name = NOT_IN_A_NAME.sub("_", unicodedata.normalize("NFC", storable(name))).strip() or "file"
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 21]}…{name[-20:]}"


async def _listing(ctx: Context, db: Reader) -> list[Record]:
    columns = select(files.c.id, files.c.name, files.c.tables, func.length(files.c.content).label("size"))
    return list(await db.rows(columns.where(ctx.sees(files)).order_by(files.c.id.desc())))


def _namesake(listing: list[Record], name: str) -> Record | None:
    return next((row for row in listing if row.name.casefold() == _plain_name(name).casefold()), None)


async def _whole(ctx: Context, db: Reader, name: str) -> Record:
    found = _namesake(listing := await _listing(ctx, db), name)
    if not found or not (row := await db.row(select(files).where(ctx.sees(files), files.c.id == found.id))):
        raise ToolError(f"There is no such file. The newest here: {[each.name for each in listing[:20]]}")
    return row


async def _store(change: Change, file: File, image: bytes | None, loaded: list[tables.Loaded]) -> ToolResult[str]:
    ctx, listing = change.ctx, await _listing(change.ctx, change.tx)
    earlier = _namesake(listing, file.name)
    taken = {name for row in listing if row is not earlier for name in row.tables}
    described, lines = _describe(file.name.rpartition(".")[0], loaded, taken)
    values = {"name": file.name, "content": file.content, "image": image, "tables": described}
    receipt = f"📄 {file.name}"
    if not earlier:
        await change.insert(files, **values)
    elif (before := await _whole(ctx, change.tx, file.name)).content != file.content or before.tables != described:
        await _keep_version(change, before)
        # It now counts against, and is erased with, whoever wrote this version.
        await change.update(files, before, **values, author=ctx.user.id)
        await _limit_undo(change)
        receipt = "📄 " + _("{name}, in place of the earlier file", name=file.name)
    elif before.author != ctx.user.id:  # It must outlast the Erase of either.
        await _keep_version(change, before)
        await change.update(files, before, author=ctx.user.id)
    quota = ctx.settings.file_quota_mb
    if change.steps and await _space_taken(change.tx, ctx.user.id) > quota << 20:
        raise ToolError(N_("That would take your files over {size} MB. Ask me to delete some first."), size=quota)
    return change.done(f"Stored the file {file.name}. Use {_use(described)}", "\n".join([receipt, *lines]))


async def _space_taken(db: Reader, user: int) -> int:
    total = 0
    for table in (files, file_versions):
        size = func.length(table.c.content) + func.coalesce(func.length(table.c.image), 0)
        total += await db.value(select(func.sum(size)).where(table.c.author == user)) or 0
    return total


async def _versions(db: Reader, file: int) -> Sequence[Record]:
    return await db.rows(select(file_versions).where(file_versions.c.file == file))


async def _keep_version(change: Change, file: Record) -> None:
    """Before an overwrite. Each member has one version of a file, which is their last."""
    user = change.ctx.user.id
    if file.author != user:
        await change.delete(
            file_versions, *(each for each in await _versions(change.tx, file.id) if each.author == user)
        )
        fields = {name: getattr(file, name) for name in VERSIONED}
        await change.insert(file_versions, file=file.id, **fields)


async def restore_earlier_versions(db: Database, user: int) -> None:
    """Before a user's files are erased: give each that they overwrote back to the member who wrote it last."""
    overwritten = select(func.max(file_versions.c.id)).join(files, files.c.id == file_versions.c.file)
    for (version,) in await db.rows(overwritten.where(files.c.author == user).group_by(files.c.id)):
        async with db.transaction() as tx:
            row = (
                await tx.execute(delete(file_versions).where(file_versions.c.id == version).returning(file_versions))
            ).one()
            fields = {name: getattr(row, name) for name in VERSIONED}
            await tx.execute(update(files).where(files.c.id == row.file).values(fields))


def _use(described: dict[str, Any]) -> str:
    """Short, because the model keeps this unguarded and a stranger may have named the columns."""
    if not described:
        return "read_file"
    return "query_table: " + shorten(str(described), LONGEST_NOTE, placeholder=" … (a query on a table tells more)")


def _describe(stem: str, loaded: list[tables.Loaded], taken: set[str]) -> tuple[dict[str, Any], list[str]]:
    """Name a file's tables, and describe them to the model and to the user. The largest has the file's own name."""
    described: dict[str, Any] = {}
    lines = []
    for table in loaded:
        sheet = tables.identifier(table.title, "sheet")
        name = tables.identifier(f"{stem[:15]} {sheet}" if described else stem, "data", taken | described.keys())
        described[name] = {"rows": table.height, "columns": table.columns} | ({"sheet": sheet} if table.title else {})
        if table.remarks:
            described[name]["remarks"] = [message.format(**values) for message, values in table.remarks]
        lines.append(
            _("Table {name}. Rows: {rows}, columns: {columns}", name=name, rows=table.height, columns=table.width)
        )
        lines += ["⚠️ " + _(message, **values) for message, values in table.remarks]
    return described, lines


async def _limit_undo(change: Change) -> None:
    """Undo keeps a copy of each earlier version. Beyond the size of the quota, the oldest copies go."""
    mine = (receipts.c.author == change.ctx.user.id) & receipts.c.undo_bytes.is_not(None)
    room = change.ctx.settings.file_quota_mb << 20
    for receipt, size in await change.tx.rows(
        select(receipts.c.id, func.length(receipts.c.undo_bytes)).where(mine).order_by(receipts.c.id.desc())
    ):
        if (room := room - size) < 0:
            await change.tx.execute(
                update(receipts).where(mine, receipts.c.id <= receipt).values(undo=None, undo_bytes=None)
            )
            break
