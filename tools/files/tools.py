"""The tools for a chat's files, which live in the database, and for the tables in them."""

from typing import NotRequired, TypedDict

from tools.kit.changes import changing
from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.language import N_
from tools.kit.results import ToolResult
from tools.kit.spaces import in_space
from tools.kit.tool import tool

from . import store
from .descriptions import usage_note
from .lookup import no_such_file, require_file, space_to_write
from .parsers.formats import Part, read_part
from .parsers.sql import QueryResult
from .querying import query_named_tables
from .saving import limit_undo, save_text
from .settings import FileSettings


class ListedFile(TypedDict):
    name: str
    bytes: int
    use: str
    space: NotRequired[str]


class PartInSpace(Part):
    space: str


class FileListing(TypedDict):
    quota_mb: int
    files: list[ListedFile]


@tool(example=N_("Save that as packing.md."))
async def save_file(ctx: Context, name: str, content: str, space: str = "") -> ToolResult[str]:
    """Store a text file (.md, .csv…) and send it to the chat."""
    return await save_text(in_space(ctx, space), name, content)


@tool(example=N_("Which files do I have?"))
async def list_files(ctx: Context, space: str = "") -> ToolResult[FileListing]:
    """Stored files, and their tables' columns."""
    files = await store.files_of(in_space(ctx, space), ctx.db)
    listing = FileListing(quota_mb=ctx.settings_of(FileSettings).file_quota_mb, files=[])
    for file in files:
        listed = ListedFile(name=file.name, bytes=file.size, use=usage_note(file.tables))
        if ctx.title_of(file.space):
            listed["space"] = ctx.title_of(file.space)
        listing["files"].append(listed)
    return ToolResult(listing, outside=ctx.distrusts(file.author for file in files))


@tool(example=N_("What does the contract I sent say about notice?"), status=N_("Reading the file"), outside=True)
async def read_file(ctx: Context, name: str, page: int = 1, find: str = "", space: str = "") -> Part:
    """Read a stored file from a page on, or only pages with the words in find."""
    files = await store.files_of(in_space(ctx, space), ctx.db)
    file = require_file(ctx, files, name)
    content = await store.content_of(ctx, file)
    if content is None:
        raise no_such_file(ctx, files)
    part = await in_child(read_part, file.name, content, page, find)
    title = ctx.title_of(file.space)
    return PartInSpace(**part, space=title) if title else part


@tool(example=N_("Delete packing.md."))
async def delete_file(ctx: Context, name: str, space: str = "") -> ToolResult[str]:
    """Delete a stored file."""
    ctx = in_space(ctx, space)
    file = require_file(ctx, await store.files_of(ctx, ctx.db), name)
    if file.space != await space_to_write(ctx, name):
        raise ToolError(
            f"That file is in the group {ctx.title_of(file.space)}. If the user means it, give that as space."
        )
    async with changing(ctx.within(file.space)) as change:
        await store.remove(change, file)
        await limit_undo(change)
        return change.done("Deleted.", f"🗑 {file.name}")


@tool(
    example=N_("In the spreadsheet I sent, what did I spend each month?"), status=N_("Reading the file"), outside=True
)
async def query_table(ctx: Context, sql: str, space: str = "") -> QueryResult:
    """SQLite SELECT on uploaded CSV and Excel tables."""
    return await query_named_tables(in_space(ctx, space), sql)
