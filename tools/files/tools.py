"""The tools for a chat's files, which live in the database, and for the tables in them."""

from typing import NotRequired, TypedDict

from pydantic import NonNegativeInt

from tools.kit.abilities import Ability
from tools.kit.changes import changing
from tools.kit.charts import ChartKind
from tools.kit.child_process import child_place, in_child
from tools.kit.context import Context
from tools.kit.decoding import CodePage
from tools.kit.language import N_
from tools.kit.results import ToolResult
from tools.kit.spaces import in_space, tag
from tools.kit.tool import tool

from . import store
from .charting import send_chart
from .correcting import Correction, correct_by_name
from .descriptions import usage_note
from .lookup import code_page_for, no_such_file, require_file, require_writable
from .parsers.documents import MOST_PAGES_NAMED, Part, read_part
from .parsers.reading import DecimalMark
from .parsers.sql import QueryResult
from .photos import look_again, send_back
from .places import megabytes_to_read
from .querying import query_named_tables, tables_in
from .saving import append_text, limit_undo, save_text
from .settings import FileSettings
from .store import StoredFile

PART_SECONDS = 60
LOOK_SECONDS = 100
READ_SECONDS = 80
REREAD_SECONDS = 150
ABILITY = Ability("read_file", "📄", N_("Documents, tables and photos"), N_("Sum up the contract I sent"), place=60)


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
    logs: NotRequired[list[str]]


@tool(example=N_("Save that as packing.md."), words=("content", "space"))
async def save_file(ctx: Context, name: str, content: str, append: bool = False, space: str = "") -> ToolResult[str]:
    """Store a text file (.md, .csv…) and send it to the chat. With append, add lines to it instead."""
    if append:
        return await append_text(in_space(ctx, space), name, content)
    return await save_text(in_space(ctx, space), name, content)


@tool(example=N_("Which files do I have?"))
async def list_files(ctx: Context, space: str = "") -> ToolResult[FileListing]:
    """Stored files with their tables' columns, and the names of logs."""
    ctx = in_space(ctx, space)
    files = await store.files_of(ctx, ctx.db)
    logs = [table for table in await tables_in(ctx, files) if table.holder not in files]
    listing = FileListing(quota_mb=ctx.settings_of(FileSettings).file_quota_mb, files=[])
    for file in files:
        listed = ListedFile(name=file.name, bytes=file.size, use=usage_note(file.tables))
        if ctx.title_of(file.space):
            listed["space"] = ctx.title_of(file.space)
        listing["files"].append(listed)
    if logs:
        listing["logs"] = [table.name + tag(ctx.title_of(table.space)) for table in logs]
    writers = {writer for holder in (*files, *(table.holder for table in logs)) for writer in holder.writers}
    return ToolResult(listing, outside=ctx.distrusts(writers))


@tool(
    example=N_("What does the contract I sent say about notice?"), status=N_("Reading the file"), timeout=READ_SECONDS
)
async def read_file(ctx: Context, name: str, page: int = 1, find: str = "", space: str = "") -> ToolResult[Part]:
    """Read a stored file from a page on, or only pages with the words in find."""
    files = await store.files_of(in_space(ctx, space), ctx.db)
    file = require_file(ctx, files, name)
    code_page = code_page_for(ctx.user, file.reading)
    async with child_place(megabytes_to_read(file.name, file.size)):
        content = await store.content_of(ctx, file)
        if content is None:
            raise no_such_file(ctx, files)
        part = await in_child(read_part, file.name, content, page, find, code_page, seconds=PART_SECONDS)
    if "scanned_pages_with_no_text" in part:
        await _add_what_was_seen(ctx, file, part, find)
    title = ctx.title_of(file.space)
    return ctx.showing(PartInSpace(**part, space=title) if title else part, [file])


async def _add_what_was_seen(ctx: Context, file: StoredFile, part: Part, find: str) -> None:
    """If all of a file is a scan, add what the model read in it when it came."""
    is_whole_scan = len(part["scanned_pages_with_no_text"]) >= min(part.get("pages", 0), MOST_PAGES_NAMED)
    seen = await store.text_seen_in(ctx, file) if is_whole_scan else ""
    if seen:
        found = await in_child(read_part, "", seen.encode(), 1, find)
        part["text"] += f"\nWhat a model read in the scan, by its own pages:\n{found['text']}"


@tool(example=N_("Show me that photo of the router again."), status=N_("Reading the file"), timeout=LOOK_SECONDS)
async def open_attachment(
    ctx: Context, name: str = "", question: str = "", send: bool = False, space: str = ""
) -> ToolResult[str]:
    """Look again at a photo or a scan to answer a question, or send a photo or a file back to the chat.

    Args:
        name: "photo 12" as a quote names it, or a file's name. Omit for the latest photo.
    """
    ctx = in_space(ctx, space)
    if send:
        return await send_back(ctx, name)
    return await look_again(ctx, name, question)


@tool(example=N_("Delete packing.md."), words=())
async def delete_file(ctx: Context, name: str, space: str = "") -> ToolResult[str]:
    """Delete a stored file."""
    ctx = in_space(ctx, space)
    file = require_file(ctx, await store.files_of(ctx, ctx.db), name)
    await require_writable(ctx, file)
    async with changing(ctx.within(file.space)) as change:
        await store.remove(change, file)
        await limit_undo(change)
        return change.done("Deleted.", f"🗑 {file.name}")


@tool(example=N_("In the spreadsheet I sent, what did I spend each month?"), status=N_("Reading the file"), timeout=45)
async def query_table(
    ctx: Context, sql: str, chart: ChartKind | None = None, space: str = ""
) -> ToolResult[QueryResult]:
    """SQLite SELECT on logs, and on uploaded CSV and Excel tables. A chart draws a label column and number columns."""
    found = await query_named_tables(in_space(ctx, space), sql)
    if chart:
        return await send_chart(ctx, found, chart)
    return found


@tool(
    example=N_("In that table the month comes first."),
    status=N_("Reading the file"),
    words=(),
    timeout=REREAD_SECONDS,
    needs_stored="files",
)
async def correct_reading(
    ctx: Context,
    name: str,
    header_row: NonNegativeInt | None = None,
    leave_out: list[int] | None = None,
    keep: list[int] | None = None,
    separator: str = "",
    day_first: bool | None = None,
    decimal_mark: DecimalMark | None = None,
    code_page: CodePage | None = None,
    space: str = "",
) -> ToolResult[str]:
    """Fix a misread table or file for good. Rows go by the file's numbers; header_row 0 means none."""
    separator = separator.replace("\\t", "\t")
    rows = (tuple(leave_out or ()), tuple(keep or ()))
    correction = Correction(header_row, *rows, separator, day_first, decimal_mark, code_page)
    return await correct_by_name(in_space(ctx, space), name, correction)
