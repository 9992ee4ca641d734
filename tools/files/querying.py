"""Running the model's SQL on the tables that it names."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tools.kit.child_process import child_place, in_child
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.results import ToolResult
from tools.kit.spaces import meant_by_name
from tools.kit.tables import OfferedTable, offered_tables

from . import store
from .descriptions import without_cells
from .parsers.sql import QueryResult, TableDatabase, run_query
from .places import megabytes_to_query
from .store import StoredFile

MOST_FILES_IN_A_QUERY = 8
BESIDE_A_FILE = "_log"  # Ends the name of an offered table if a file of its space has its own.


class NamedTable(NamedTuple):
    name: str
    space: int
    holder: StoredFile | OfferedTable


async def query_named_tables(ctx: Context, sql: str) -> ToolResult[QueryResult]:
    """Run a SELECT on the files and logs whose tables it names, and add the remarks on those tables."""
    words = set(re.findall(r"\w+", sql.lower()))
    files = await store.files_of(ctx, ctx.db)
    tables = await tables_in(ctx, files)
    named: list[NamedTable] = []
    for name in sorted(words & {table.name for table in tables}):
        named += filter(None, [meant_by_name(ctx, name, [table for table in tables if table.name == name])])
    # In the order of `files`, and after the logs, since SQLite takes the first of two tables with one name.
    named_files = [file for file in files if any(table.holder is file for table in named)]
    offered = {table.name: table.holder for table in named if isinstance(table.holder, OfferedTable)}
    if not 0 < len(named_files) + len(offered) <= MOST_FILES_IN_A_QUERY:
        known = ", ".join(dict.fromkeys(table.name for table in tables)) or "none yet"
        raise ToolError(f"Name tables from 1 to {MOST_FILES_IN_A_QUERY} files or logs. The tables here: {known}.")
    holders = [table.holder for table in named]
    try:
        result = await _query(ctx, offered, named_files, sql)
    except ToolError as error:
        outside = any(map(ctx.is_outside, holders))  # It can quote a cell.
        raise ToolError(str(error), hint=f"The tables: {_described(named)}", outside=outside) from None
    remarks = [remark for table in named for remark in _remarks(ctx, table, tables)]
    if remarks:
        result["remarks"] = remarks
    read_as = {table.name: _excerpt(table) for table in named if _excerpt(table)}
    if read_as:
        result["read_as"] = read_as
    return ctx.showing(result, holders)


async def _query(
    ctx: Context, offered: Mapping[str, OfferedTable], files: Sequence[StoredFile], sql: str
) -> QueryResult:
    async with child_place(megabytes_to_query(sum(file.image_size for file in files))):
        databases = [TableDatabase(await table.load(), [name]) for name, table in offered.items()]
        databases += [await store.database_of(ctx, file) for file in files]
        return await in_child(run_query, databases, sql)


async def tables_in(ctx: Context, files: Sequence[StoredFile]) -> list[NamedTable]:
    """The tables of these files, and those that other subjects offer."""
    tables = [NamedTable(name, file.space, file) for file in files for name in file.tables]
    taken = {(table.name, table.space) for table in tables}
    for offered in await offered_tables(ctx, ctx.db):
        suffix = BESIDE_A_FILE if (offered.name, offered.space) in taken else ""
        tables.append(NamedTable(offered.name + suffix, offered.space, offered))
    return tables


def _described(tables: Sequence[NamedTable]) -> dict[str, object]:
    described: dict[str, object] = {}
    for name, _space, holder in tables:
        if isinstance(holder, OfferedTable):
            described[name] = {"columns": holder.columns}
        else:
            described |= without_cells({name: holder.tables[name]})
    return described


def _excerpt(table: NamedTable) -> list[str]:
    return table.holder.tables[table.name].excerpt if isinstance(table.holder, StoredFile) else []


def _remarks(ctx: Context, table: NamedTable, tables: Sequence[NamedTable]) -> list[str]:
    remarks = []
    if isinstance(table.holder, StoredFile):
        remarks += table.holder.tables[table.name].remarks
        if any((other.name, other.space) == (table.name + BESIDE_A_FILE, table.space) for other in tables):
            remarks.append(f"{table.name} is a file. The log of that name is {table.name}{BESIDE_A_FILE}.")
    if ctx.title_of(table.space):
        remarks.append(f"{table.name} is in the space {ctx.title_of(table.space)}.")
    return remarks
