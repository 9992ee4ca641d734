"""Running the model's SQL on the tables that it names."""

import re

from tools.kit.child_process import in_child
from tools.kit.context import Context
from tools.kit.errors import ToolError

from . import store
from .descriptions import Descriptions, to_json
from .parsers.sql import QueryResult, run_query

MOST_FILES_IN_A_QUERY = 8


async def query_named_tables(ctx: Context, sql: str) -> QueryResult:
    """Run a SELECT on the files whose tables it names, and add the remarks on those tables."""
    words = set(re.findall(r"\w+", sql.lower()))
    files = await store.files_of(ctx, ctx.db)
    named_files = [file for file in files if words & file.tables.keys()]
    if not 0 < len(named_files) <= MOST_FILES_IN_A_QUERY:
        known = ", ".join(name for file in files for name in file.tables) or "none yet"
        raise ToolError(f"Name tables from 1 to {MOST_FILES_IN_A_QUERY} files. The tables here: {known}.")
    named_tables: Descriptions = {}
    for file in named_files:
        named_tables |= {name: table for name, table in file.tables.items() if name in words}
    databases = await store.databases_of(ctx, named_files)
    try:
        result = await in_child(run_query, databases, sql)
    except ToolError as error:
        hint = f"The tables: {to_json(named_tables)}"
        raise ToolError(str(error), hint=hint, outside=True) from None  # It can quote a cell.
    remarks = [remark for table in named_tables.values() for remark in table.remarks]
    if remarks:
        result["remarks"] = remarks
    return result
