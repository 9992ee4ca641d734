"""The tools for a chat's files, which live in the database, and for the tables in them."""

from typing import TypedDict

from tools.kit.changes import changing
from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.language import N_
from tools.kit.results import ToolResult
from tools.kit.tool import tool

from . import store
from .descriptions import usage_note
from .lookup import no_such_file, require_file
from .parsers.formats import Part, read_part
from .parsers.sql import QueryResult
from .querying import query_named_tables
from .saving import limit_undo, save_text
from .settings import FileSettings


class ListedFile(TypedDict):
    name: str
    bytes: int
    use: str


class FileListing(TypedDict):
    quota_mb: int
    files: list[ListedFile]


@tool(example=N_("Save that as packing.md."))
async def save_file(ctx: Context, name: str, content: str) -> ToolResult[str]:
    """Store a text file (.md, .csv…) and send it to the chat."""
    return await save_text(ctx, name, content)


@tool(example=N_("Which files do I have?"))
async def list_files(ctx: Context) -> FileListing:
    """Stored files, and their tables' columns."""
    files = await store.files_of(ctx, ctx.db)
    listed = [ListedFile(name=file.name, bytes=file.size, use=usage_note(file.tables)) for file in files]
    return FileListing(quota_mb=ctx.settings_of(FileSettings).file_quota_mb, files=listed)


@tool(example=N_("What does the contract I sent say about notice?"), status=N_("Reading the file"), outside=True)
async def read_file(ctx: Context, name: str, page: int = 1, find: str = "") -> Part:
    """Read a stored file from a page on, or only pages with the words in find."""
    files = await store.files_of(ctx, ctx.db)
    file = require_file(files, name)
    content = await store.content_of(ctx, file)
    if content is None:
        raise no_such_file(files)
    return await in_child(read_part, file.name, content, page, find)


@tool(example=N_("Delete packing.md."))
async def delete_file(ctx: Context, name: str) -> ToolResult[str]:
    """Delete a stored file."""
    async with changing(ctx) as change:
        file = require_file(await store.files_of(ctx, change.tx), name)
        await store.remove(change, file)
        await limit_undo(change)
        return change.done("Deleted.", f"🗑 {file.name}")


@tool(
    example=N_("In the spreadsheet I sent, what did I spend each month?"), status=N_("Reading the file"), outside=True
)
async def query_table(ctx: Context, sql: str) -> QueryResult:
    """SQLite SELECT on uploaded CSV and Excel tables."""
    return await query_named_tables(ctx, sql)
