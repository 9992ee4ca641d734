"""Running the model's SQL on the tables that it names."""

import re

from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.errors import ToolError
from tools.kit.results import ToolResult
from tools.kit.spaces import meant_by_name

from . import store
from .descriptions import Descriptions, to_json
from .parsers.sql import QueryResult, run_query

MOST_FILES_IN_A_QUERY = 8


async def query_named_tables(ctx: Context, sql: str) -> ToolResult[QueryResult]:
    """Run a SELECT on the files whose tables it names, and add the remarks on those tables."""
    words = set(re.findall(r"\w+", sql.lower()))
    files = await store.files_of(ctx, ctx.db)
    named_tables: Descriptions = {}
    meant = []
    for name in sorted(words & {name for file in files for name in file.tables}):
        file = meant_by_name(ctx, name, [file for file in files if name in file.tables])
        assert file
        named_tables[name] = file.tables[name]
        meant.append(file)
    # In the order of `files`, since SQLite takes the first of two tables with one name.
    named_files = [file for file in files if file in meant]
    if not 0 < len(named_files) <= MOST_FILES_IN_A_QUERY:
        known = ", ".join(name for file in files for name in file.tables) or "none yet"
        raise ToolError(f"Name tables from 1 to {MOST_FILES_IN_A_QUERY} files. The tables here: {known}.")
    databases = await store.databases_of(ctx, named_files)
    try:
        result = await in_child(run_query, databases, sql)
    except ToolError as error:
        hint = f"The tables: {to_json(named_tables)}"
        raise ToolError(str(error), hint=hint, outside=True) from None  # It can quote a cell.
    remarks = [remark for table in named_tables.values() for remark in table.remarks]
    for name, file in zip(named_tables, meant, strict=True):
        if ctx.title_of(file.space):
            remarks.append(f"{name} is in the space {ctx.title_of(file.space)}.")
    if remarks:
        result["remarks"] = remarks
    return ctx.showing(result, named_files)
